// The adapter for games whose state is a few integers: all slots in one array.
//
// `Rules` has:
//   struct State
//   Rules(Spec&, ...)
//   State Reset(Generator&) const
//   Outcome Advance(State&, Generator&, int action) const
//   void Observe(const State&, void* const* fields, int row) const
//   void Snapshot(State&, Archive&) const      the only one that may throw
#ifndef ENVPOOL2_ENVS_TOY_TEXT_GAMES_H_
#define ENVPOOL2_ENVS_TOY_TEXT_GAMES_H_

#include <algorithm>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/contain.h"
#include "envpool2/generator.h"
#include "envpool2/objects.h"
#include "envpool2/spec.h"

namespace ep2::toy_text {

inline constexpr int kFramesPerSecond = 4;

template <typename Rules>
class Games {
 public:
  using Config = Rules;

  static void Declare(Spec& spec) {
    spec.AddBytesPerEnv(sizeof(Slot));
    spec.SteadyCost();
  }

  static void DeclareState(Spec& spec, const Rules& rules) {
    spec.DeclareSnapshot(
        [&](Archive& archive) { Saved{rules}.Snapshot(archive); });
  }

  Games(const Rules& rules, const ep2_spec& spec, int32_t num_envs)
      : rules_(rules), state_bytes_(spec.state_bytes), slots_(num_envs) {}

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) {
    for (int i = 0; i < args.num_rows; ++i) {
      Slot& slot = slots_[tile.first + args.rows[i]];
      if (args.seeds && args.seeds[i]) slot.generator.Seed(*args.seeds[i]);
      slot.state = rules_.Reset(slot.generator);
    }
  }

  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) {
    for (int row = 0; row < tile.count; ++row) {
      if (seeds[row]) slots_[tile.first + row].generator.Seed(*seeds[row]);
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    // Episodes are short, so a branch on `live` would often be mispredicted.
    int live_rows[EP2_MAX_TILE];
    int num_live = 0;
    for (int row = 0; row < tile.count; ++row) {
      live_rows[num_live] = row;
      num_live += args.live[row];
    }
    double* const rewards = args.reward;
    uint8_t* const endings = args.ending;
    std::fill_n(rewards, tile.count, 0);
    std::fill_n(endings, tile.count, 0);
    const auto* actions = static_cast<const int32_t*>(args.action[0]);
    Slot* const slots = &slots_[tile.first];
    for (int i = 0; i < num_live; ++i) {
      const int row = live_rows[i];
      const Outcome outcome =
          rules_.Advance(slots[row].state, slots[row].generator, actions[row]);
      rewards[row] = outcome.reward;
      endings[row] = outcome.ending;
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    const Slot* slots = &slots_[tile.first];
    for (int row = 0; row < tile.count; ++row) {
      rules_.Observe(slots[row].state, fields, row);
    }
  }

  __attribute__((flatten)) void Save(const ep2_tile& tile, uint8_t* rows,
                                     int64_t stride) const {
    for (int row = 0; row < tile.count; ++row) {
      Saved saved{rules_, slots_[tile.first + row]};
      Archive::Save(saved, rows + row * stride, state_bytes_);
    }
  }

  __attribute__((flatten)) void Load(const ep2_tile& tile, const uint8_t* rows,
                                     int64_t stride) {
    for (int row = 0; row < tile.count; ++row) {
      Contain(tile, row, [&] {
        Saved saved{rules_};
        Archive::Load(saved, rows + row * stride, state_bytes_);
        slots_[tile.first + row].generator = saved.slot.generator;
        slots_[tile.first + row].state = saved.slot.state;
      });
    }
  }

  void SetParams(const ep2_tile&, int, const double*) {}  // There are none.

 private:
  struct alignas(64) Slot {
    Generator generator;
    typename Rules::State state{};
  };

  // A copy of a slot, so that a row that is refused leaves the slot as it was.
  struct Saved {
    void Snapshot(Archive& archive) {
      archive.Field("generator", slot.generator);
      rules.Snapshot(slot.state, archive);
    }
    const Rules& rules;
    Slot slot{};
  };

  const Rules& rules_;
  const size_t state_bytes_;
  std::vector<Slot> slots_;
};

}  // namespace ep2::toy_text

#endif  // ENVPOOL2_ENVS_TOY_TEXT_GAMES_H_
