#include "envpool2/envs/metaworld/env.h"

#include <algorithm>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::metaworld {
namespace {

using physics::kStateParts;

// The arm gets this many steps to reach its start.
constexpr int kSettlingSteps = 50;

// A step's observation clips the hand to this, and a reset's clips nothing.
constexpr Range kSeenInSteps{{-0.525, 0.348, -0.0525}, {0.525, 1.025, 0.7}};
constexpr Range kEverywhere{{-kInfinity, -kInfinity, -kInfinity},
                            {kInfinity, kInfinity, kInfinity}};

// In metres. The reference scales the action as float32.
double Stride(float action) { return std::clamp(action, -1.0f, 1.0f) * 0.01f; }

// libmujoco's collisions can crash on a body that is far enough away.
void SnapshotPoint(Archive& archive, const char* name, Vec3& point,
                   Archive::Access access = Archive::kHidden,
                   std::initializer_list<int64_t> shape = {3}) {
  double values[3];
  point.CopyTo(values);
  archive.Array(name, values, shape, access);
  archive.Limit(-mjMAXVAL, mjMAXVAL);
  if (!archive.loading()) return;
  archive.Require(std::none_of(values, values + 3, mju_isBad), name);
  point = Vec3::From(values);
}

}  // namespace

Env::Env(const Config& config) : config_(config), model_(*config.model) {
  now_.physics.resize(mj_stateSize(config.model.get(), kStateParts));
}

void Env::Reset(const Start& start) {
  if (start.seed) Reseed(*start.seed);
  const int goal = generator_.Integers(0, config_.goals.size());
  if (!has_usual_params_) return Begin(config_.goals[goal]);
  if (const Situation* known = config_.KnownStart(goal)) {
    now_ = *known;
  } else {
    Begin(config_.goals[goal]);
    config_.KeepStart(goal, now_);
  }
}

void Env::Begin(const Draw& draw) {
  const Task& task = config_.task;
  now_.mocap = task.hand;
  now_.fixture = task.fixture.Place(draw);
  const mjModel& model = ArrangedModel();
  const auto data = config_.BorrowData();
  physics::Guard([&] { mj_resetData(&model, data.get()); });
  World world(model, *data);
  world.Steer(task.hand, -1);
  world.Run(kSettlingSteps * kSubsteps);

  now_.episode = {.target = draw.goal,
                  .grip = world.Grip(),
                  .object = draw.object,
                  .tool = {}};
  task.start(world, now_.episode);
  mj_getState(&model, data.get(), now_.physics.data(), kStateParts);
  now_.marker = now_.episode.target + task.marker.offset;
  now_.info = {};
  Look(world, 0, kEverywhere);
  double* frame = now_.observation.data();
  std::copy_n(frame, kFrameSize, frame + kFrameSize);
  ShowTarget(now_.episode.target);
}

Outcome Env::Advance(const Row& row) {
  const Task& task = config_.task;
  const float* action = row.Field<float>(0);
  const Vec3 mocap =
      task.reach.Clip(now_.mocap + Vec3{Stride(action[0]), Stride(action[1]),
                                        Stride(action[2])});
  const auto data = config_.BorrowData();
  World world = Enter(*data);
  world.Steer(mocap, action[3]);
  if (config_.stepper) {
    config_.stepper->Run(model_.get(), *data, kSubsteps);
  } else {
    world.Run(kSubsteps);
  }
  world.Update();
  now_.mocap = mocap;
  mj_getState(&model_.get(), data.get(), now_.physics.data(), kStateParts);

  double* frame = now_.observation.data();
  kSeenInSteps.Clip(Vec3::From(frame)).CopyTo(frame);
  std::copy_n(frame, kFrameSize, frame + kFrameSize);
  const Range shown = task.shown.value_or(task.goals.value_or(task.reach));
  ShowTarget(shown.Clip(now_.episode.target));
  const Score score = task.score(Look(world, action[3], kSeenInSteps));
  const double reward = score.reward.value();
  now_.info = {static_cast<double>(score.success),
               score.near_object.value(),
               static_cast<double>(score.grasp_success),
               score.grasp_reward.value(),
               score.in_place_reward,
               score.obj_to_target,
               reward};
  Outcome outcome{.reward = reward};
  if (score.success && config_.ends_at_success) outcome.ending = EP2_TERMINATED;
  return outcome;
}

void Env::Observe(const Row& fields) const {
  const physics::Pixels& pixels = *config_.pixels;
  if (const int place = pixels.PlaceOf(0); place >= 0) {
    double* to = std::copy(now_.observation.begin(), now_.observation.end(),
                           fields.Field<double>(place));
    std::copy(config_.one_hot.begin(), config_.one_hot.end(), to);
  }
  for (size_t i = 0; i < now_.info.size(); ++i) {
    *fields.Field<double>(pixels.PlaceOf(1 + i)) = now_.info[i];
  }
  if (pixels.are_observed()) pixels.Observe(fields, ArrangedModel(), Posture());
}

void Env::Render(uint8_t* rgb) const {
  config_.pixels->Render(rgb, ArrangedModel(), Posture());
}

void Env::Snapshot(Archive& archive) {
  archive.Field("generator", generator_);
  physics::StateArrays(*config_.model, now_.physics.data()).Snapshot(archive);
  SnapshotPoint(archive, "mocap_pos", now_.mocap, archive.kWritable, {1, 3});
  SnapshotPoint(archive, "fixture", now_.fixture);
  SnapshotPoint(archive, "marker", now_.marker);
  Episode& episode = now_.episode;
  SnapshotPoint(archive, "goal", episode.target, archive.kReadable);
  SnapshotPoint(archive, "first_grip", episode.grip);
  SnapshotPoint(archive, "first_object", episode.object);
  SnapshotPoint(archive, "first_tool", episode.tool);
  archive.Field("first_gap", episode.first_gap);
  archive.Require(!mju_isBad(episode.first_gap), "first_gap");
  archive.Field("observation", now_.observation);
  archive.Field("info", now_.info);
}

void Env::SetParams(const double* values) {
  has_usual_params_ =
      physics::EnvModel(*config_.model).HasParams(config_.params, values);
  if (model_.HasParams(config_.params, values)) return;
  model_.SetParams(config_.params, values, *config_.BorrowData());
}

// The last step's frame and the info stay as they are.
void Env::Refresh() {
  const auto data = config_.BorrowData();
  World world = Enter(*data);
  world.Update();
  Look(world, 0, kSeenInSteps);
}

void Env::Inspect(const physics::Inspector& inspect) {
  const auto data = config_.BorrowData();
  Enter(*data);
  inspect(model_.get(), *data);
}

const mjModel& Env::ArrangedModel() const {
  if (config_.fixture >= 0) {
    now_.fixture.CopyTo(model_.Edit(&mjModel::body_pos) + 3 * config_.fixture);
  }
  if (config_.marker >= 0) {
    now_.marker.CopyTo(model_.Edit(&mjModel::site_pos) + 3 * config_.marker);
  }
  return model_.get();
}

// Gives `data` the env's state.
World Env::Enter(mjData& data) const {
  const mjModel& model = ArrangedModel();
  mj_setState(&model, &data, now_.physics.data(), kStateParts);
  World world(model, data);
  world.Steer(now_.mocap, 0);
  return world;
}

// Also writes the observation's first frame.
Moment Env::Look(const World& world, float squeeze, const Range& seen) {
  const double width =
      Distance(world.Body("rightclaw"), world.Body("leftclaw"));
  const Moment moment{config_.task.look(world),
                      world,
                      now_.episode,
                      seen.Clip(world.Body("hand")),
                      world.Grip(),
                      std::min(width / 0.1, 1.0),
                      squeeze};
  double* to = moment.hand.CopyTo(now_.observation.data());
  *to++ = moment.opening;
  to = std::copy_n(moment.quat.data(), 4, moment.object.CopyTo(to));
  std::copy_n(moment.second_quat.data(), 4, moment.second.CopyTo(to));
  return moment;
}

void Env::ShowTarget(Vec3 target) {
  if (config_.hides_goal) target = {};
  target.CopyTo(now_.observation.data() + 2 * kFrameSize);
}

physics::Posture Env::Posture() const {
  return {.qpos = physics::QposIn(now_.physics.data())};
}

}  // namespace ep2::metaworld
