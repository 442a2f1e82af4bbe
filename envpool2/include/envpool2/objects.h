// The adapter for heavy simulators: one plain object per slot.
//
// `Env` has:
//   struct Config     built from a Spec&, shared by all slots
//   Env(const Config&)    with Snapshot, `make` builds one to learn its layout
//   void Reset(const Start&)
//   Outcome Advance(const Row& action)
//   void Observe(const Row& fields) const     observation fields, then info
// and may have:
//   void Snapshot(Archive&)                   for saved states; see archive.h
//   void Refresh()                            after the user has set fields
//   void Reseed(const ep2_seed&)              a new random stream, and no more
//   void SetParams(const double* values)      with Spec::Param()
//   void Render(uint8_t* rgb) const           with Spec::Frame()
// In place of Snapshot it may have Save(uint8_t*) const and
// Load(const uint8_t*), with Spec::StateBytes(); its fields then have no names.
// An exception fails that slot alone.
#ifndef ENVPOOL2_OBJECTS_H_
#define ENVPOOL2_OBJECTS_H_

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/archive.h"
#include "envpool2/contain.h"
#include "envpool2/detect.h"
#include "envpool2/field.h"
#include "envpool2/row.h"
#include "envpool2/spec.h"

namespace ep2 {

struct Start {
  const ep2_seed* seed;  // null: continue the stream
  const double* options;
  bool automatic;
};

struct Outcome {
  double reward = 0;
  uint8_t ending = 0;     // EP2_TERMINATED and the like
  double raw_reward = 0;  // read only after Spec::ShapesReward()
};

template <typename Env>
class Objects {
  template <typename T>
  using SaveOf = decltype(&T::Save);
  template <typename T>
  using SetParamsOf = decltype(&T::SetParams);
  static constexpr bool kHasSave = internal::kHas<SaveOf, Env>;
  static constexpr bool kHasSnapshot = internal::kHas<Archive::SnapshotOf, Env>;

 public:
  using Config = typename Env::Config;

  static void Declare(Spec& spec) {
    spec.AddBytesPerEnv(sizeof(Env) + sizeof(void*));
  }

  static void DeclareState(Spec& spec, const Config& config) {
    if constexpr (kHasSnapshot) {
      spec.DeclareSnapshot([&](Archive& archive) {
        std::make_unique<Env>(config)->Snapshot(archive);
      });
    }
  }

  Objects(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : config_(config),
        envs_(num_envs),
        started_(num_envs),
        action_format_{spec.action},
        observed_format_{spec.observation, spec.info},
        state_bytes_(spec.state_bytes) {}

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) {
    for (int i = 0; i < args.num_rows; ++i) {
      const int slot = ep2_slot_of(&tile, args.rows[i]);
      started_[slot] = Contain(tile, args.rows[i], [&] {
        Built(slot).Reset({args.seeds ? args.seeds[i] : nullptr, args.options,
                           args.automatic != 0});
      });
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    for (int row = 0; row < tile.count; ++row) {
      Outcome outcome;
      if (args.live[row]) {
        Contain(tile, row, [&] {
          outcome =
              At(tile, row).Advance(Row(args.action, action_format_, row));
        });
      }
      args.reward[row] = outcome.reward;
      args.raw_reward[row] = outcome.raw_reward;
      args.ending[row] = outcome.ending;
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    for (int row = 0; row < tile.count; ++row) ObserveRow(tile, row, fields);
  }

  void ObserveRow(const ep2_tile& tile, int row, void* const* fields) const {
    const Row to(fields, observed_format_, row);
    const auto observe = [&] {
      to.Fill([&](const Row& watched) {
        std::as_const(At(tile, row)).Observe(watched);
      });
    };
    if (!IsStarted(tile, row) || !Contain(tile, row, observe)) {
      to.Clear();
    }
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) const {
    ForEachRow(tile, [&](int row) {
      if constexpr (kHasSnapshot) {
        Archive::Save(At(tile, row), rows + row * stride, state_bytes_);
      } else if constexpr (kHasSave) {
        At(tile, row).Save(rows + row * stride);
      } else {
        throw std::logic_error("the task declares a state, but has no Save");
      }
    });
  }

  void Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) {
    for (int row = 0; row < tile.count; ++row) {
      const int slot = ep2_slot_of(&tile, row);
      started_[slot] = Contain(tile, row, [&] {
        if constexpr (kHasSnapshot) {
          Archive::Load(Built(slot), rows + row * stride, state_bytes_);
        } else if constexpr (kHasSave) {
          Built(slot).Load(rows + row * stride);
        } else {
          throw std::logic_error("the task declares a state, but has no Save");
        }
      });
    }
  }

  void SetParams(const ep2_tile& tile, int row, const double* values) {
    Contain(tile, row, [&] {
      if constexpr (internal::kHas<SetParamsOf, Env>) {
        Built(ep2_slot_of(&tile, row)).SetParams(values);
      } else {
        throw std::logic_error(
            "the task declares parameters, but has no SetParams");
      }
    });
  }

  // Each of the rest exists only if Env has its member of that name.

  template <typename E = Env>
  auto Refresh(const ep2_tile& tile)
      -> decltype(void(std::declval<E&>().Refresh())) {
    ForEachStarted(tile, [&](int row) { At(tile, row).Refresh(); });
  }

  template <typename E = Env>
  auto Reseed(const ep2_tile& tile, const ep2_seed* const* seeds)
      -> decltype(void(std::declval<E&>().Reseed(**seeds))) {
    ForEachStarted(tile, [&](int row) {
      if (seeds[row]) At(tile, row).Reseed(*seeds[row]);
    });
  }

  template <typename E = Env>
  auto Render(const ep2_tile& tile, uint8_t* frames, size_t frame_bytes) const
      -> decltype(void(std::declval<const E&>().Render(frames))) {
    ForEachStarted(tile, [&](int row) {
      std::as_const(At(tile, row)).Render(frames + row * frame_bytes);
    });
  }

 protected:
  // Whether the row's last Reset or Load succeeded, so that it has a state.
  bool IsStarted(const ep2_tile& tile, int row) const {
    return started_[ep2_slot_of(&tile, row)];
  }

  // Of a row that has been reset or loaded.
  Env& At(const ep2_tile& tile, int row) const {
    return *envs_[ep2_slot_of(&tile, row)];
  }

 private:
  // Built on first use, usually by the first reset, which runs on all threads.
  Env& Built(int slot) {
    if (!envs_[slot]) envs_[slot] = std::make_unique<Env>(config_);
    return *envs_[slot];
  }

  template <typename Body>
  static void ForEachRow(const ep2_tile& tile, Body body) {
    for (int row = 0; row < tile.count; ++row) {
      Contain(tile, row, [&] { body(row); });
    }
  }

  template <typename Body>
  void ForEachStarted(const ep2_tile& tile, Body body) const {
    ForEachRow(tile, [&](int row) {
      if (IsStarted(tile, row)) body(row);
    });
  }

  const Config& config_;
  std::vector<std::unique_ptr<Env>> envs_;
  std::vector<uint8_t> started_;
  const RowFormat action_format_, observed_format_;
  const size_t state_bytes_;
};

}  // namespace ep2

#endif  // ENVPOOL2_OBJECTS_H_
