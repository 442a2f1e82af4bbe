// Weak motors that swing something up: acrobot, ball_in_cup, cartpole and
// pendulum.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

class Acrobot : public Rules {
 public:
  Acrobot(Setup setup, double margin) : Rules(setup), margin_(margin) {}

  void Start(Episode episode) const override { Scramble(episode); }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("orientations");
    for (int entry : {kXZ, kZZ}) {
      view.Add(data.xmat[9 * upper_ + entry])
          .Add(data.xmat[9 * lower_ + entry]);
    }
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return Tolerance{0, SiteSize(target_), margin_}(
        mju_dist3(data.site_xpos + 3 * target_, data.site_xpos + 3 * tip_));
  }

  ArrayNames Reads() const override { return {"xmat", "site_xpos"}; }

 private:
  const double margin_;
  const int upper_ = Body("upper_arm"), lower_ = Body("lower_arm");
  const int target_ = Site("target"), tip_ = Site("tip");
};

class BallInCup : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override {
    RetryUntilClear(episode.simulation, [&] {
      episode.data.qpos[ball_x_] = episode.random.Uniform(-0.2, 0.2);
      episode.data.qpos[ball_z_] = episode.random.Uniform(0.2, 0.5);
    });
  }

  void Observe(const mjData& data, View& view) const override {
    ObserveState(data, view);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const auto fits = [&](int axis) {
      const double gap =
          data.site_xpos[3 * target_ + axis] - data.xpos[3 * ball_ + axis];
      return std::abs(gap) < model_.site_size[3 * target_ + axis] - radius_;
    };
    return fits(kX) && fits(kZ);
  }

  ArrayNames Reads() const override { return {"xpos", "site_xpos"}; }

 private:
  const int ball_x_ = Position("ball_x"), ball_z_ = Position("ball_z");
  const int ball_ = Body("ball"), target_ = Site("target");
  const double radius_ = GeomSize(Geom("ball"));
};

enum Begin { kUpright, kHanging };

// Joint 0 moves the cart. The poles are the bodies from 2 on.
class Cartpole : public Rules {
 public:
  Cartpole(Setup setup, Begin begin, bool sparse)
      : Rules(setup), begin_(begin), sparse_(sparse) {}

  void Start(Episode episode) const override {
    LegacyRandom& random = episode.random;
    double* qpos = episode.data.qpos;
    if (begin_ == kHanging) {
      qpos[0] = 0.01 * random.Normal();
      qpos[1] = mjPI + 0.01 * random.Normal();
      for (int i = 2; i < model_.nq; ++i) qpos[i] = 0.1 * random.Normal();
    } else {
      qpos[0] = random.Uniform(-0.1, 0.1);
      for (int i = 1; i < model_.nq; ++i)
        qpos[i] = random.Uniform(-0.034, 0.034);
    }
    for (int i = 0; i < model_.nv; ++i) {
      episode.data.qvel[i] = 0.01 * random.Normal();
    }
  }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("position").Add(data.qpos[0]);
    for (int pole = 2; pole < model_.nbody; ++pole) {
      view.Add(data.xmat[9 * pole + kZZ]).Add(data.xmat[9 * pole + kXZ]);
    }
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const int poles = model_.nbody - 2;
    double all_up = 1, upright = 0, calm = 1;
    for (int pole = 0; pole < poles; ++pole) {
      const double cosine = data.xmat[9 * (2 + pole) + kZZ];
      all_up *= Tolerance{0.995, 1}(cosine);
      upright += (cosine + 1) / 2 / poles;
      calm = std::min(calm, Tolerance{0, 0, 5}(data.qvel[1 + pole]));
    }
    if (sparse_) return Tolerance{-0.25, 0.25}(data.qpos[0]) * all_up;
    const double centered = Tolerance{0, 0, 2}(data.qpos[0]);
    return upright * Thrift(data) * (1 + calm) / 2 * (1 + centered) / 2;
  }

  ArrayNames Reads() const override { return {"xmat"}; }

 private:
  const Begin begin_;
  const bool sparse_;
};

class Pendulum : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override { Scramble(episode); }

  void Observe(const mjData& data, View& view) const override {
    const double* pole = data.xmat + 9 * pole_;
    view.Vector("orientation").Add(pole[kZZ]).Add(pole[kXZ]);
    view.Vector("velocity").Add(data.qvel[0]);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return Tolerance{CosineOfDegrees(8), 1}(data.xmat[9 * pole_ + kZZ]);
  }

  ArrayNames Reads() const override { return {"xmat"}; }

 private:
  const int pole_ = Body("pole");
};

std::unique_ptr<Rules> ManyPoles(Setup setup) {
  const bool sparse = setup.spec.BoolOption("sparse", false);
  // Python adds the poles to the model.
  setup.spec.IntOption("num_poles", 3, 1, 100);
  return std::make_unique<Cartpole>(setup, kHanging, sparse);
}

const RegisterTasks acrobot({
    .domain = "acrobot",
    .time_limit = 10,
    .tasks = {{"swingup", Make<Acrobot>(/*margin=*/1)},
              {"swingup_sparse", Make<Acrobot>(/*margin=*/0)}},
});

const RegisterTasks ball_in_cup({
    .domain = "ball_in_cup",
    .time_limit = 20,
    .control_timestep = 0.02,
    .tasks = {{"catch", Make<BallInCup>()}},
});

const RegisterTasks cartpole({
    .domain = "cartpole",
    .time_limit = 10,
    .tasks = {{"balance", Make<Cartpole>(kUpright, /*sparse=*/false)},
              {"balance_sparse", Make<Cartpole>(kUpright, /*sparse=*/true)},
              {"swingup", Make<Cartpole>(kHanging, /*sparse=*/false)},
              {"swingup_sparse", Make<Cartpole>(kHanging, /*sparse=*/true)},
              {"two_poles", Make<Cartpole>(kHanging, /*sparse=*/false)},
              {"three_poles", ManyPoles}},
});

const RegisterTasks pendulum({
    .domain = "pendulum",
    .time_limit = 20,
    .tasks = {{"swingup", Make<Pendulum>()}},
});

}  // namespace
}  // namespace ep2::dmc
