// Two humanoids that stand, walk and run.
#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

struct Anatomy {
  const char* torso;
  const char* left;
  const char* right;
  int upright;  // the entry of the torso's matrix that is 1 when it stands
};
constexpr Anatomy kSimple{"torso", "left_", "right_", kZZ};
constexpr Anatomy kCmu{"thorax", "l", "r", kZY};

class Humanoid : public Rules {
 public:
  Humanoid(Setup setup, Anatomy anatomy, double speed)
      : Rules(setup),
        speed_(speed),
        torso_(Body(anatomy.torso)),
        upright_(9 * torso_ + anatomy.upright),
        velocity_(Reading(std::string(anatomy.torso) + "_subtreelinvel")) {
    for (const std::string side : {anatomy.left, anatomy.right}) {
      limbs_.push_back(Body(side + "hand"));
      limbs_.push_back(Body(side + "foot"));
    }
  }

  void Start(Episode episode) const override { ScrambleUntilClear(episode); }

  void Observe(const mjData& data, View& view) const override {
    const double* frame = data.xmat + 9 * torso_;
    view.Vector("joint_angles").Add(data.qpos + 7, model_.nq - 7);
    view.Scalar("head_height", data.xpos[3 * head_ + kZ]);
    view.Vector("extremities");
    for (int limb : limbs_) {
      AddOffset(view, frame, data.xpos + 3 * torso_, data.xpos + 3 * limb);
    }
    view.Vector("torso_vertical").Add(frame + kZX, 3);
    view.Vector("com_velocity").Add(data.sensordata + velocity_, 3);
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double* velocity = data.sensordata + velocity_;
    const double tall =
        Tolerance{1.4, kInfinity, 0.35}(data.xpos[3 * head_ + kZ]);
    const double motion =
        speed_ == 0 ? Tolerance{0, 0, 2}.Mean(velocity, 2)
                    : (5 * Ramp(speed_, speed_)(Norm(velocity, 2)) + 1) / 6;
    return Thrift(data) * tall * Ramp(0.9, 1.9)(data.xmat[upright_]) * motion;
  }

  ArrayNames Reads() const override { return {"xpos", "xmat", "sensordata"}; }

 private:
  const double speed_;
  const int torso_, upright_, velocity_, head_ = Body("head");
  Indices limbs_;
};

class PureStateHumanoid : public Humanoid {
 public:
  using Humanoid::Humanoid;

  void Observe(const mjData& data, View& view) const override {
    ObserveState(data, view);
  }
};

const RegisterTasks humanoid({
    .domain = "humanoid",
    .time_limit = 25,
    .control_timestep = 0.025,
    .tasks = {{"stand", Make<Humanoid>(kSimple, /*speed=*/0)},
              {"walk", Make<Humanoid>(kSimple, /*speed=*/1)},
              {"run", Make<Humanoid>(kSimple, /*speed=*/10)},
              {"run_pure_state",
               Make<PureStateHumanoid>(kSimple, /*speed=*/10)}},
});

const RegisterTasks humanoid_cmu({
    .domain = "humanoid_CMU",
    .time_limit = 20,
    .control_timestep = 0.02,
    .tasks = {{"stand", Make<Humanoid>(kCmu, /*speed=*/0)},
              {"walk", Make<Humanoid>(kCmu, /*speed=*/1)},
              {"run", Make<Humanoid>(kCmu, /*speed=*/10)}},
});

}  // namespace
}  // namespace ep2::dmc
