// An arm with a gripper, in a vertical plane: manipulator and stacker.
#include <algorithm>
#include <cmath>
#include <string>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

constexpr double kClose = 0.01;

class Arm : public Rules {
 public:
  explicit Arm(Setup setup)
      : Rules(setup),
        sees_all_(setup.spec.BoolOption("fully_observable", true)) {
    for (const std::string& name : names_) joints_.push_back(Joint(name));
  }

  void Observe(const mjData& data, View& view) const override {
    view.Matrix("arm_pos", 2);
    for (int joint : joints_) {
      const double angle = data.qpos[model_.jnt_qposadr[joint]];
      view.Add(std::sin(angle)).Add(std::cos(angle));
    }
    view.Vector("arm_vel").Pick(data.qvel, velocities_);
    view.Vector("touch").Pick(data.sensordata, touch_, Log1p);
    if (!sees_all_) return;
    AddPose(view.Vector("hand_pos"), data, hand_);
    ObserveProps(data, view);
  }

  bool SensesForces() const override { return true; }

  ArrayNames Reads() const override {
    return {"xpos", "xquat", "site_xpos", "sensordata"};
  }

  ArrayNames Arranges() const override { return {"body_pos", "body_quat"}; }

 protected:
  virtual void ObserveProps(const mjData& data, View& view) const = 0;

  void DrawArm(Episode episode) const {
    double* qpos = episode.data.qpos;
    for (int joint : joints_) {
      qpos[model_.jnt_qposadr[joint]] = DrawJoint(joint, episode.random);
    }
    qpos[finger_] = qpos[thumb_];
  }

  static View& AddPlace(View& view, const mjData& data, int body) {
    return view.Add(data.xpos[3 * body + kX]).Add(data.xpos[3 * body + kZ]);
  }

  static void AddPose(View& view, const mjData& data, int body) {
    const double* quaternion = data.xquat + 4 * body;
    AddPlace(view, data, body).Add(quaternion[0]).Add(quaternion[2]);
  }

  static void Place(EnvModel& model, int body, const double* x_and_z) {
    double* place = model.Edit(&mjModel::body_pos) + 3 * body;
    place[kX] = x_and_z[0];
    place[kZ] = x_and_z[1];
  }

  static double Distance(const mjData& data, int site, int other) {
    return mju_dist3(data.site_xpos + 3 * site, data.site_xpos + 3 * other);
  }

  const int grasp_ = Site("grasp");

 private:
  const bool sees_all_;
  const Names names_{"arm_root", "arm_shoulder", "arm_elbow", "arm_wrist",
                     "finger",   "fingertip",    "thumb",     "thumbtip"};
  Indices joints_;
  const Indices velocities_ = Velocities(names_);
  const Indices touch_ = Readings({"palm_touch", "finger_touch", "thumb_touch",
                                   "fingertip_touch", "thumbtip_touch"});
  const int hand_ = Body("hand");
  const int finger_ = Position("finger"), thumb_ = Position("thumb");
};

// The scene is the target's x, z and angle. A receptacle shares that pose.
class Bring : public Arm {
 public:
  Bring(Setup setup, const std::string& prop, const char* receptacle)
      : Arm(setup),
        prop_site_(Site(prop)),
        target_site_(Site("target_" + prop)),
        prop_(Body(prop)),
        goals_{Body("target_" + prop)},
        positions_(Positions({prop + "_x", prop + "_z", prop + "_y"})),
        velocities_(Velocities({prop + "_x", prop + "_z", prop + "_y"})) {
    if (receptacle) goals_.push_back(Body(receptacle));
  }

  void Start(Episode episode) const override {
    const double tilt = goals_.size() > 1 ? mjPI / 3 : mjPI;
    RetryUntilClear(episode.simulation, [&] {
      DrawArm(episode);
      episode.scene[0] = episode.random.Uniform(-0.4, 0.4);
      episode.scene[1] = episode.random.Uniform(0.1, 0.4);
      episode.scene[2] = episode.random.Uniform(-tilt, tilt);
      Arrange(episode.scene, episode.simulation.model());
      DrawProp(episode);
    });
  }

  int SceneSize() const override { return 3; }

  void Arrange(const double* scene, EnvModel& model) const override {
    for (int body : goals_) {
      Place(model, body, scene);
      double* quaternion = model.Edit(&mjModel::body_quat) + 4 * body;
      quaternion[0] = std::cos(scene[2] / 2);
      quaternion[2] = std::sin(scene[2] / 2);
    }
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return Closeness(data, prop_site_, target_site_);
  }

 protected:
  static double Closeness(const mjData& data, int site, int other) {
    return Tolerance{0, kClose, 2 * kClose}(Distance(data, site, other));
  }

 private:
  // In the hand, in the target, or thrown from anywhere.
  void DrawProp(Episode episode) const {
    LegacyRandom& random = episode.random;
    mjData& data = episode.data;
    double pose[3];
    if (const double choice = random.Random(); choice < 0.1) {
      episode.simulation.Settle();
      const double* frame = data.site_xmat + 9 * grasp_;
      pose[0] = data.site_xpos[3 * grasp_ + kX];
      pose[1] = data.site_xpos[3 * grasp_ + kZ];
      pose[2] = mjPI - std::atan2(frame[kZX], frame[kXX]);
    } else if (choice < 0.2) {
      std::copy_n(episode.scene, 3, pose);
    } else {
      pose[0] = random.Uniform(-0.5, 0.5);
      pose[1] = random.Uniform(0, 0.7);
      pose[2] = random.Uniform(0, 2 * mjPI);
      data.qvel[velocities_[0]] = random.Uniform(-5, 5);
    }
    for (int i = 0; i < 3; ++i) data.qpos[positions_[i]] = pose[i];
  }

  void ObserveProps(const mjData& data, View& view) const override {
    AddPose(view.Vector("object_pos"), data, prop_);
    view.Vector("object_vel").Pick(data.qvel, velocities_);
    AddPose(view.Vector("target_pos"), data, goals_[0]);
  }

  const int prop_site_, target_site_, prop_;
  Indices goals_;
  const Indices positions_, velocities_;
};

class BringPeg : public Bring {
 public:
  BringPeg(Setup setup, const char* receptacle)
      : Bring(setup, "peg", receptacle) {}

  double Reward(const mjModel& model, const mjData& data) const override {
    const double holding = (Closeness(data, peg_grasp_, grasp_) +
                            Closeness(data, peg_pinch_, pinch_)) /
                           2;
    const double placed =
        (Bring::Reward(model, data) + Closeness(data, tip_, target_tip_)) / 2;
    return std::max(placed, holding / 3);
  }

 private:
  const int peg_grasp_ = Site("peg_grasp"), peg_pinch_ = Site("peg_pinch");
  const int pinch_ = Site("pinch");
  const int tip_ = Site("peg_tip"), target_tip_ = Site("target_peg_tip");
};

// The scene is the target's x and z.
class Stack : public Arm {
 public:
  Stack(Setup setup, int count) : Arm(setup) {
    for (int i = 0; i < count; ++i) {
      const std::string name = "box" + std::to_string(i);
      const Names joints{name + "_x", name + "_y", name + "_z"};
      boxes_.push_back(
          {Body(name), Site(name), Positions(joints), Velocities(joints)});
    }
  }

  void Start(Episode episode) const override {
    LegacyRandom& random = episode.random;
    RetryUntilClear(episode.simulation, [&] {
      DrawArm(episode);
      episode.scene[1] = half_side_ * (2 * random.Below(boxes_.size()) + 1);
      episode.scene[0] = random.Uniform(-0.37, 0.37);
      for (const Crate& box : boxes_) {
        episode.data.qpos[box.positions[kX]] = random.Uniform(0.1, 0.3);
        episode.data.qpos[box.positions[kZ]] = random.Uniform(0, 0.7);
        episode.data.qpos[box.positions[kY]] = random.Uniform(0, 2 * mjPI);
      }
    });
  }

  int SceneSize() const override { return 2; }

  void Arrange(const double* scene, EnvModel& model) const override {
    Place(model, target_, scene);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    double nearest = kInfinity;
    for (const Crate& box : boxes_) {
      nearest = std::min(nearest, Distance(data, box.site, target_site_));
    }
    const double hand = Distance(data, grasp_, target_site_);
    return Tolerance{0, 0, 2 * half_side_}(nearest)*Tolerance{0.1, kInfinity,
                                                              kClose}(hand);
  }

 private:
  struct Crate {
    int body, site;
    Indices positions, velocities;
  };

  void ObserveProps(const mjData& data, View& view) const override {
    view.Matrix("box_pos", 4);
    for (const Crate& box : boxes_) AddPose(view, data, box.body);
    view.Vector("box_vel");
    for (const Crate& box : boxes_) view.Pick(data.qvel, box.velocities);
    AddPlace(view.Vector("target_pos"), data, target_);
  }

  std::vector<Crate> boxes_;
  const int target_ = Body("target"), target_site_ = Site("target");
  const double half_side_ = GeomSize(Geom("target"));
};

constexpr const char* kNoReceptacle = nullptr;

const RegisterTasks manipulator({
    .domain = "manipulator",
    .time_limit = 10,
    .control_timestep = 0.01,
    .tasks = {{"bring_ball", Make<Bring>("ball", kNoReceptacle)},
              {"bring_peg", Make<BringPeg>(kNoReceptacle)},
              {"insert_ball", Make<Bring>("ball", "cup")},
              {"insert_peg", Make<BringPeg>("slot")}},
});

const RegisterTasks stacker({
    .domain = "stacker",
    .time_limit = 10,
    .control_timestep = 0.01,
    .tasks = {{"stack_2", Make<Stack>(/*count=*/2)},
              {"stack_4", Make<Stack>(/*count=*/4)}},
});

}  // namespace
}  // namespace ep2::dmc
