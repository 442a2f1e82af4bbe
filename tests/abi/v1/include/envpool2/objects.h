// The adapter for heavy simulators: one plain object per slot.
//
// `Env` has:
//   struct Config     built from a Spec&, shared by all slots
//   Env(const Config&)
//   void Reset(const Start&)
//   Outcome Advance(const Row& action)
//   void Observe(const Row& fields) const     observation fields, then info
// and, after Spec::StateBytes() and Spec::Param():
//   void Save(uint8_t* bytes) const, void Load(const uint8_t* bytes)
//   void SetParams(const double* values)
// An exception fails that slot alone.
#ifndef ENVPOOL2_OBJECTS_H_
#define ENVPOOL2_OBJECTS_H_

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/detect.h"
#include "envpool2/field.h"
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

// One slot's part of several arrays, numbered in the order of declaration.
class Row {
 public:
  Row(const void* const* arrays, const std::vector<size_t>& bytes, int row)
      : arrays_(arrays), bytes_(bytes.data()), row_(row) {}

  template <typename T>
  T* Field(int index) const {
    auto* array = static_cast<char*>(const_cast<void*>(arrays_[index]));
    return reinterpret_cast<T*>(array + row_ * bytes_[index]);
  }

 private:
  const void* const* arrays_;
  const size_t* bytes_;
  size_t row_;
};

template <typename Env>
class Objects {
 public:
  using Config = typename Env::Config;

  static void Declare(Spec& spec) {
    spec.AddBytesPerEnv(sizeof(Env) + sizeof(void*));
  }

  Objects(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : config_(config), envs_(num_envs), started_(num_envs) {
    for (const ep2_field& field : spec.action) {
      action_bytes_.push_back(RowBytes(field));
    }
    for (const ep2_fields& fields : {spec.observation, spec.info}) {
      for (const ep2_field& field : fields) {
        observed_bytes_.push_back(RowBytes(field));
      }
    }
  }

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) {
    for (int i = 0; i < args.num_rows; ++i) {
      started_[tile.first + args.rows[i]] = Contain(tile, args.rows[i], [&] {
        Built(tile.first + args.rows[i])
            .Reset({args.seeds ? args.seeds[i] : nullptr, args.options,
                    args.automatic != 0});
      });
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    for (int row = 0; row < tile.count; ++row) {
      Outcome outcome;
      if (args.live[row]) {
        Contain(tile, row, [&] {
          outcome = envs_[tile.first + row]->Advance(
              Row(args.action, action_bytes_, row));
        });
      }
      args.reward[row] = outcome.reward;
      args.raw_reward[row] = outcome.raw_reward;
      args.ending[row] = outcome.ending;
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    for (int row = 0; row < tile.count; ++row) {
      const Env* env = envs_[tile.first + row].get();
      const Row to(fields, observed_bytes_, row);
      if (started_[tile.first + row] &&
          Contain(tile, row, [&] { env->Observe(to); })) {
        continue;
      }
      for (size_t i = 0; i < observed_bytes_.size(); ++i) {
        std::fill_n(to.Field<char>(i), observed_bytes_[i], 0);
      }
    }
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) const {
    for (int row = 0; row < tile.count; ++row) {
      Contain(tile, row, [&] {
        if constexpr (internal::kHas<SaveOf, Env>) {
          envs_[tile.first + row]->Save(rows + row * stride);
        } else {
          throw std::logic_error("the task declares a state, but has no Save");
        }
      });
    }
  }

  void Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) {
    for (int row = 0; row < tile.count; ++row) {
      started_[tile.first + row] = Contain(tile, row, [&] {
        if constexpr (internal::kHas<SaveOf, Env>) {
          Built(tile.first + row).Load(rows + row * stride);
        } else {
          throw std::logic_error("the task declares a state, but has no Save");
        }
      });
    }
  }

  void SetParams(const ep2_tile& tile, int row, const double* values) {
    Contain(tile, row, [&] {
      if constexpr (internal::kHas<SetParamsOf, Env>) {
        Built(tile.first + row).SetParams(values);
      } else {
        throw std::logic_error(
            "the task declares parameters, but has no SetParams");
      }
    });
  }

 private:
  template <typename T>
  using SaveOf = decltype(&T::Save);
  template <typename T>
  using SetParamsOf = decltype(&T::SetParams);

  // Built on first use, usually by the first reset, which runs on all threads.
  Env& Built(int slot) {
    if (!envs_[slot]) envs_[slot] = std::make_unique<Env>(config_);
    return *envs_[slot];
  }

  template <typename Body>
  static bool Contain(const ep2_tile& tile, int row, Body body) {
    try {
      body();
      return true;
    } catch (const std::exception& thrown) {
      tile.fail(&tile, tile.first + row, thrown.what());
    } catch (...) {
      tile.fail(&tile, tile.first + row, "unknown exception");
    }
    return false;
  }

  const Config& config_;
  std::vector<std::unique_ptr<Env>> envs_;
  // Whether the last Reset or Load succeeded, so that there is a state to show.
  std::vector<uint8_t> started_;
  std::vector<size_t> action_bytes_, observed_bytes_;
};

}  // namespace ep2

#endif  // ENVPOOL2_OBJECTS_H_
