// A taxi that carries a passenger between four stands on a 5x5 grid.
#include <array>
#include <cstring>

#include "envpool2/envs/toy_text/table.h"
#include "envpool2/family.h"

namespace ep2::toy_text {
namespace {

enum Action { kSouth, kNorth, kEast, kWest, kPickUp, kDropOff, kNumActions };

constexpr int kSide = 5;
constexpr int kNumStands = 4;
constexpr int kAboard = kNumStands;
constexpr int kNumStates = kSide * kSide * (kNumStands + 1) * kNumStands;
constexpr int kStands[kNumStands] = {0, 4, 20, 23};  // red, green, yellow, blue
// A bit for each cell with a wall on its east side.
constexpr uint32_t kWalls =
    1 << 1 | 1 << 6 | 1 << 15 | 1 << 17 | 1 << 20 | 1 << 22;
// Where rain may send the taxi instead: to its left, or to its right.
constexpr int kSkids[4][2] = {
    {kEast, kWest}, {kWest, kEast}, {kNorth, kSouth}, {kSouth, kNorth}};

struct Scene {
  static Scene Of(int index) { return {index / 20, index / 4 % 5, index % 4}; }
  int Index() const { return cell * 20 + passenger * 4 + destination; }
  int cell, passenger, destination;
};

int Drive(int cell, int direction) {
  const int row = cell / kSide, column = cell % kSide;
  switch (direction) {
    case kSouth:
      return row < kSide - 1 ? cell + kSide : cell;
    case kNorth:
      return row > 0 ? cell - kSide : cell;
    case kEast:
      return column < kSide - 1 && !(kWalls >> cell & 1) ? cell + 1 : cell;
    default:
      return column > 0 && !(kWalls >> (cell - 1) & 1) ? cell - 1 : cell;
  }
}

class Taxi : Table {
 public:
  struct State {
    Table::State place;
    bool will_change_mind;
    uint8_t heading;  // only for drawing
  };

  explicit Taxi(Spec& spec) {
    const bool rainy = spec.BoolOption("is_rainy", false);
    fickle_ = spec.BoolOption("fickle_passenger", false);
    const double grip = ProbabilityOption(spec, "rainy_probability", 0.8);
    fickleness_ = ProbabilityOption(spec, "fickle_probability", 0.3);
    const double skid = (1 - grip) / 2;
    Declare(spec, kNumStates, kNumActions, {grip, skid, skid});
    spec.Info("action_mask", EP2_INT8, {kNumActions});

    std::vector<uint32_t> starts;
    for (int index = 0; index < kNumStates; ++index) {
      const Scene scene = Scene::Of(index);
      if (scene.passenger != kAboard && scene.passenger != scene.destination) {
        starts.push_back(index);
      }
      for (int action = 0; action < kNumActions; ++action) {
        const Move move = Act(scene, action);
        const bool has_effect = move.next != index;
        masks_[index][action] = has_effect;
        if (!rainy || action >= kPickUp) {
          SetCertain(index, action, move);
        } else if (has_effect) {
          SetUncertain(index, action,
                       {move, Act(scene, kSkids[action][0]),
                        Act(scene, kSkids[action][1])});
        } else {
          SetUncertain(index, action, {move, move, move});
        }
      }
    }
    SetStarts(starts);
  }

  State Reset(Generator& generator) const {
    return {Table::Reset(generator),
            fickle_ && generator.Random() < fickleness_, kSouth};
  }

  Outcome Advance(State& state, Generator& generator, int action) const {
    const uint32_t index_before = state.place.index;
    const Outcome outcome = Table::Advance(state.place, generator, action);
    state.heading = action < kPickUp ? action : state.heading;
    if (!state.will_change_mind) return outcome;
    const Scene before = Scene::Of(index_before);
    Scene now = Scene::Of(state.place.index);
    if (before.passenger == kAboard && now.cell != before.cell) {
      const int other = generator.Integers(0, kNumStands - 1);
      now.destination = other + (other >= now.destination);
      state.place.index = now.Index();
      state.will_change_mind = false;
    }
    return outcome;
  }

  void Observe(const State& state, void* const* fields, int row) const {
    Table::Observe(state.place, fields, row);
    std::memcpy(static_cast<int8_t*>(fields[2]) + row * kNumActions,
                masks_[state.place.index], kNumActions);
  }

  void Snapshot(State& state, Archive& archive) const {
    Table::Snapshot(state.place, archive);
    archive.Field("will_change_mind", state.will_change_mind);
    archive.Bounded("heading", state.heading, kSouth, kWest);
  }

 private:
  static Move Act(Scene scene, int action) {
    const int stand =
        std::find(kStands, kStands + kNumStands, scene.cell) - kStands;
    const bool at_stand = stand < kNumStands;
    if (action < kPickUp) {
      scene.cell = Drive(scene.cell, action);
    } else if (action == kPickUp && at_stand && scene.passenger == stand) {
      scene.passenger = kAboard;
    } else if (action == kDropOff && at_stand && scene.passenger == kAboard) {
      scene.passenger = stand;
      if (stand == scene.destination) return {scene.Index(), 20, true};
    } else {
      return {scene.Index(), -10, false};
    }
    return {scene.Index(), -1, false};
  }

  bool fickle_;
  double fickleness_;
  int8_t masks_[kNumStates][kNumActions];
};

const Register<Games<Taxi>> taxi({.id = "Taxi-v4",
                                  .max_episode_steps = 200,
                                  .reward_threshold = 8,
                                  .render_fps = kFramesPerSecond});

}  // namespace
}  // namespace ep2::toy_text
