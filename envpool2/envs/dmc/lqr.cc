// A chain of masses on springs, to be brought to rest.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

// The scene is the stiffness of each spring. The reference draws it when the
// env is built, so it changes with the seed and not with the episode.
class Lqr : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override {
    for (int joint = 0; episode.seeded && joint < model_.njnt; ++joint) {
      episode.scene[joint] = episode.random.Uniform(15, 25);
      episode.random.Random();  // A damping, from 0 to 0.
    }
    double* qpos = episode.data.qpos;
    std::generate_n(qpos, model_.nq, [&] { return episode.random.Normal(); });
    const double norm = Norm(qpos, model_.nq);
    for (int i = 0; i < model_.nq; ++i)
      qpos[i] = std::sqrt(2.0) * qpos[i] / norm;
  }

  int SceneSize() const override { return model_.njnt; }

  void Arrange(const double* scene, EnvModel& model) const override {
    std::copy_n(scene, model_.njnt, model.Edit(&mjModel::jnt_stiffness));
  }

  void Observe(const mjData& data, View& view) const override {
    ObserveState(data, view);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return 1 - 0.5 * mju_dot(data.qpos, data.qpos, model_.nq) -
           0.05 * mju_dot(data.ctrl, data.ctrl, model_.nu);
  }

  bool Ends(const mjData& data) const override {
    return std::hypot(Norm(data.qpos, model_.nq), Norm(data.qvel, model_.nv)) <
           1e-6;
  }

  ArrayNames Arranges() const override { return {"jnt_stiffness"}; }
};

const RegisterTasks lqr({
    .domain = "lqr",
    .time_limit = kInfinity,
    .tasks = {{"lqr_2_1", Make<Lqr>()}, {"lqr_6_2", Make<Lqr>()}},
});

}  // namespace
}  // namespace ep2::dmc
