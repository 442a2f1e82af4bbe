// The adapter for cheap envs: state in columns, kLanes envs to an instruction.
//
// `Rules` has:
//   struct State      only Reals; the first kObserved are the observation
//   struct Params     only Reals, one for each Spec::Param()
//   using Action      int32_t or float, one per env
//   Rules(Spec&)
//   State Reset(Pcg64&, const double* options) const    the same in all lanes
//   LaneOutcome Advance(State&, const Params&, Reals action) const
// and may have:
//   kMemberNames      an array with the name of each member of State
#ifndef ENVPOOL2_COLUMNS_H_
#define ENVPOOL2_COLUMNS_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <limits>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/archive.h"
#include "envpool2/contain.h"
#include "envpool2/detect.h"
#include "envpool2/random.h"
#include "envpool2/simd.h"
#include "envpool2/spec.h"

namespace ep2 {

struct LaneOutcome {
  Reals reward;
  Bools terminated;
};
using Outcomes = LaneOutcome;  // Its name in released plugins.

template <typename Rules>
class Columns {
  using State = typename Rules::State;
  using Params = typename Rules::Params;
  static constexpr int kColumns = sizeof(State) / sizeof(Reals);
  static constexpr int kParams = sizeof(Params) / sizeof(Reals);
  static_assert(Rules::kObserved <= kColumns,
                "kObserved counts members of State, so it cannot exceed them");

  template <typename T>
  using MemberNamesOf = decltype(T::kMemberNames);

  // One env, as it is saved.
  struct Slot {
    Pcg64 generator;
    double members[kColumns] = {};

    void Snapshot(Archive& archive) {
      archive.Field("generator", generator);
      if constexpr (internal::kHas<MemberNamesOf, Rules>) {
        static_assert(std::size(Rules::kMemberNames) == kColumns);
#pragma GCC unroll 16
        for (int c = 0; c < kColumns; ++c) {
          archive.Field(Rules::kMemberNames[c], members[c]);
        }
      } else {
        archive.Field("members", members);
      }
    }
  };
  static constexpr int kStateBytes = kColumns * sizeof(double) + sizeof(Pcg64);

 public:
  using Config = Rules;

  static void Declare(Spec& spec) {
    spec.AddBytesPerEnv(kStateBytes);
    spec.DeclareSnapshot([](Archive& archive) { Slot().Snapshot(archive); });
    spec.SteadyCost();
  }

  // The odd number of lines keeps the columns in different cache sets.
  Columns(const Rules& rules, const ep2_spec& spec, int32_t num_envs)
      : rules_(rules),
        defaults_(spec.param_defaults),
        lines_per_column_((num_envs / kPerLine + 8) | 1),
        lines_(lines_per_column_ * kColumns),
        generators_(num_envs) {}

  __attribute__((flatten)) void Reset(const ep2_tile& tile,
                                      const ep2_reset_args& args) {
    for (int i = 0; i < args.num_rows; ++i) {
      const int slot = tile.first + args.rows[i];
      Pcg64& generator = generators_[slot];
      if (args.seeds && args.seeds[i]) generator.Seed(*args.seeds[i]);
      Contain(tile, args.rows[i], [&] {
        const State state = rules_.Reset(generator, args.options);
        for (int c = 0; c < kColumns; ++c)
          Column(c)[slot] = Member(state, c)[0];
      });
    }
  }

  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) {
    for (int row = 0; row < tile.count; ++row) {
      if (seeds[row]) generators_[tile.first + row].Seed(*seeds[row]);
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    const double* own = own_params_.load(std::memory_order_acquire);
    const size_t stride = Stride();
    if (own) {
      AdvanceWith(tile, args,
                  [=, first = own + tile.first](int row, int count) {
                    return Gather([&](int p) {
                      return ep2::Load(first + p * stride + row, count);
                    });
                  });
    } else {
      const Params shared = Gather([&](int p) { return All(defaults_[p]); });
      AdvanceWith(tile, args, [shared](int, int) { return shared; });
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    float* __restrict observation = static_cast<float*>(fields[0]);
    const double* __restrict first = Column(0) + tile.first;
    const size_t stride = Stride();
    const size_t rows = tile.count;
    for (size_t row = 0; row < rows; ++row) {
      for (size_t c = 0; c < Rules::kObserved; ++c) {
        observation[row * Rules::kObserved + c] =
            static_cast<float>(first[c * stride + row]);
      }
    }
  }

  __attribute__((flatten)) void Save(const ep2_tile& tile, uint8_t* rows,
                                     int64_t stride) const {
    for (int row = 0; row < tile.count; ++row) {
      Slot slot{generators_[tile.first + row]};
      for (int c = 0; c < kColumns; ++c)
        slot.members[c] = Column(c)[tile.first + row];
      Archive::Save(slot, rows + row * stride, kStateBytes);
    }
  }

  __attribute__((flatten)) void Load(const ep2_tile& tile, const uint8_t* rows,
                                     int64_t stride) {
    for (int row = 0; row < tile.count; ++row) {
      Contain(tile, row, [&] {
        Slot slot;
        Archive::Load(slot, rows + row * stride, kStateBytes);
        generators_[tile.first + row] = slot.generator;
        for (int c = 0; c < kColumns; ++c)
          Column(c)[tile.first + row] = slot.members[c];
      });
    }
  }

  void SetParams(const ep2_tile& tile, int row, const double* values) try {
    double* own = OwnParams();
    for (int p = 0; p < kParams; ++p)
      own[p * Stride() + tile.first + row] = values[p];
  } catch (const std::bad_alloc&) {
    tile.fail(&tile, tile.first + row, "out of memory");
  }

  // The loops here read and write the pool's arrays as `Rules` lays them out.
  // `Envs` is this adapter, or one that derives from it and may replace them.
  template <typename Envs>
  static void CheckDeclared(Spec& spec) {
    const auto require = [](bool holds, const std::string& what) {
      if (!holds)
        throw std::logic_error("a task on Columns must declare " + what);
    };
    const auto is_only = [](ep2_fields fields, ep2_dtype dtype, size_t items) {
      return fields.count == 1 && fields.items[0].dtype == dtype &&
             RowItems(fields.items[0]) == items;
    };
    const ep2_spec& declared = spec.Declared();
    if constexpr (internal::kInherits<internal::ObserveOf, Envs, Columns>) {
      require(is_only(declared.observation, EP2_FLOAT32, Rules::kObserved),
              "one float32 observation of kObserved = " +
                  std::to_string(Rules::kObserved) + " elements");
      require(declared.info.count == 0,
              "no info, since nothing would write it");
    }
    if constexpr (internal::kInherits<internal::AdvanceOf, Envs, Columns>) {
      using Action = typename Rules::Action;
      // A discrete action arrives as int32, which any 32-bit integer can read.
      constexpr ep2_dtype kAction =
          DtypeFor<Action>() == EP2_UINT32 ? EP2_INT32 : DtypeFor<Action>();
      require(
          is_only(declared.action, kAction, 1),
          std::string("one action of one element that fits its type Action, ") +
              DtypeName(kAction));
      require(!declared.shapes_reward,
              "no ShapesReward, since it has no raw reward");
    }
    size_t params = 0;
    for (const ep2_field& field : declared.params) params += RowItems(field);
    require(params == kParams, "one Spec::Param() for each of the " +
                                   std::to_string(kParams) +
                                   " members of Params");
    require(spec.extension().tile_multiple <= 1,
            "no TileMultiple, since it reads consecutive slots");
  }

 private:
  double* OwnParams() {
    if (double* own = own_params_.load(std::memory_order_acquire)) return own;
    std::lock_guard lock(param_mutex_);
    if (param_storage_.empty()) {
      param_storage_.resize(kParams * Stride());
      for (int p = 0; p < kParams; ++p) {
        std::fill_n(&param_storage_[p * Stride()], Stride(), defaults_[p]);
      }
      own_params_.store(param_storage_.data(), std::memory_order_release);
    }
    return param_storage_.data();
  }

  template <typename ParamsAt>
  __attribute__((flatten)) void AdvanceWith(const ep2_tile& tile,
                                            const ep2_advance_args& args,
                                            ParamsAt params_at) {
    // Copies, so that the compiler knows that no store below changes them.
    const Rules rules = rules_;
    const ep2_advance_args arrays = args;
    const auto* action =
        static_cast<const typename Rules::Action*>(args.action[0]);
    double* const first = Column(0) + tile.first;
    const size_t stride = Stride();
    const int rows = tile.count;

    Bools diverged{};
    const auto advance = [&](int row, int count) {
      Reals before[kColumns];
#pragma GCC unroll 16
      for (int c = 0; c < kColumns; ++c) {
        before[c] = ep2::Load(first + c * stride + row, count);
      }
      State state;
      std::memcpy(&state, before, sizeof(state));
      const LaneOutcome outcome = rules.Advance(state, params_at(row, count),
                                                ep2::Load(action + row, count));
      const Bools live = LoadFlags(arrays.live + row, count);
#pragma GCC unroll 16
      for (int c = 0; c < kColumns; ++c) {
        Store(Where(live, Member(state, c), before[c]),
              first + c * stride + row, count);
      }
      diverged |= live & HasDiverged(state);
      Store(outcome.reward, arrays.reward + row, count);
      static_assert(EP2_TERMINATED == 1);
      StoreFlags(outcome.terminated, arrays.ending + row, count);
    };
    int row = 0;
    for (; row + kLanes <= rows; row += kLanes) advance(row, kLanes);
    if (row < rows) advance(row, (rows - row) % kLanes);
    if (Any(diverged)) ReportDiverged(tile, args.live);
  }

  // Whether a value is NaN, or too large for the observation's float32.
  static Bools HasDiverged(const State& state) {
    Reals sum = Member(state, 0);
#pragma GCC unroll 16
    for (int c = 1; c < kColumns; ++c) sum += Member(state, c);
    return ~(Abs(sum) <= std::numeric_limits<float>::max());
  }

  __attribute__((cold, noinline)) void ReportDiverged(
      const ep2_tile& tile, const uint8_t* live) const {
    for (int row = 0; row < tile.count; ++row) {
      Reals members[kColumns];
      for (int c = 0; c < kColumns; ++c)
        members[c] = All(Column(c)[tile.first + row]);
      State state;
      std::memcpy(&state, members, sizeof(state));
      if (live[row] && Any(HasDiverged(state))) {
        tile.fail(&tile, tile.first + row, "the simulation diverged");
      }
    }
  }

  static constexpr int kPerLine = 8;
  struct alignas(64) Line {
    double values[kPerLine];
  };

  static Reals Member(const State& state, int index) {
    Reals member;
    std::memcpy(&member,
                reinterpret_cast<const char*>(&state) + index * sizeof(Reals),
                sizeof(Reals));
    return member;
  }

  template <typename ValueOf>
  static Params Gather(ValueOf value_of) {
    Params params;
    if constexpr (kParams > 0) {
      Reals members[kParams];
#pragma GCC unroll 16
      for (int p = 0; p < kParams; ++p) members[p] = value_of(p);
      std::memcpy(&params, members, sizeof(params));
    }
    return params;
  }

  size_t Stride() const { return lines_per_column_ * kPerLine; }
  double* Column(int index) {
    return reinterpret_cast<double*>(lines_.data()) + index * Stride();
  }
  const double* Column(int index) const {
    return reinterpret_cast<const double*>(lines_.data()) + index * Stride();
  }

  const Rules rules_;
  const double* const defaults_;
  const size_t lines_per_column_;
  std::vector<Line> lines_;
  std::vector<Pcg64> generators_;
  // Columns of parameters, made when the first env gets its own.
  std::mutex param_mutex_;
  std::vector<double> param_storage_;
  std::atomic<double*> own_params_{nullptr};
};

}  // namespace ep2

#endif  // ENVPOOL2_COLUMNS_H_
