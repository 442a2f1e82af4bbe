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
// With an Advance that is noexcept, on_error="truncate" costs less.
#ifndef ENVPOOL2_COLUMNS_H_
#define ENVPOOL2_COLUMNS_H_

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <limits>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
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

  template <typename T>
  using NoexceptAdvanceOf =
      std::enable_if_t<noexcept(std::declval<const T&>().Advance(
          std::declval<State&>(), std::declval<const Params&>(), Reals{}))>;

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
    AdvanceRows(tile, args, /*checks_rewards=*/false);
  }

  // These two give extension.h's advance_or_keep.
  bool AdvanceOrKeep(const ep2_tile& tile, const ep2_advance_args& args) {
    return AdvanceRows(tile, args, /*checks_rewards=*/true);
  }
  template <typename Envs>
  static constexpr bool KeepsFailedSlots() {
    return internal::kInherits<internal::ResetOf, Envs, Columns> &&
           internal::kInherits<internal::AdvanceOf, Envs, Columns> &&
           internal::kInherits<internal::ObserveOf, Envs, Columns> &&
           internal::kHas<NoexceptAdvanceOf, Rules>;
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

  // A slot that diverges stays as it was. With `checks_rewards` so does one
  // whose reward does not fit a float32, and the result tells if there is any.
  __attribute__((noinline)) bool AdvanceRows(const ep2_tile& tile,
                                             const ep2_advance_args& args,
                                             bool checks_rewards) {
    const double* own = own_params_.load(std::memory_order_acquire);
    const size_t stride = Stride();
    if (own) {
      return AdvanceWith(tile, args, checks_rewards,
                         [=, first = own + tile.first](int row, int count) {
                           return Gather([&](int p) {
                             return ep2::Load(first + p * stride + row, count);
                           });
                         });
    }
    const Params shared = Gather([&](int p) { return All(defaults_[p]); });
    return AdvanceWith(tile, args, checks_rewards,
                       [shared](int, int) { return shared; });
  }

  template <typename ParamsAt>
  __attribute__((flatten)) bool AdvanceWith(const ep2_tile& tile,
                                            const ep2_advance_args& args,
                                            bool checks_rewards,
                                            ParamsAt params_at) {
    // Copies, so that the compiler knows that no store below changes them.
    const Rules rules = rules_;
    const ep2_advance_args arrays = args;
    const auto* action =
        static_cast<const typename Rules::Action*>(args.action[0]);
    double* const first = Column(0) + tile.first;
    const size_t stride = Stride();
    const int rows = tile.count;

    const auto advance = [&](int row, int count, Reals(&before)[kColumns]) {
#pragma GCC unroll 16
      for (int c = 0; c < kColumns; ++c) {
        before[c] = ep2::Load(first + c * stride + row, count);
      }
      State state;
      std::memcpy(&state, before, sizeof(state));
      const State old = state;
      const LaneOutcome outcome = rules.Advance(state, params_at(row, count),
                                                ep2::Load(action + row, count));
      const Bools live = LoadFlags(arrays.live + row, count);
#pragma GCC unroll 16
      for (int c = 0; c < kColumns; ++c) {
        Store(Where(live, Member(state, c), Member(old, c)),
              first + c * stride + row, count);
      }
      Store(outcome.reward, arrays.reward + row, count);
      static_assert(EP2_TERMINATED == 1);
      StoreFlags(outcome.terminated, arrays.ending + row, count);
    };
    const auto size_at = [&](int row, int count) {
      Reals sum = Abs(ep2::Load(arrays.reward + row, count));
#pragma GCC unroll 16
      for (int c = 0; c < kColumns; ++c)
        sum += Abs(ep2::Load(first + c * stride + row, count));
      return sum;
    };

    // The check has a loop of its own. At the end of each step's long chain of
    // arithmetic it would keep the CPU from starting on the next.
    bool any_unfit_reward = false;
    for (int begin = 0; begin < rows; begin += kBlockRows) {
      const int size = std::min(rows - begin, kBlockRows);
      const int whole = size / kLanes, rest = size % kLanes;
      Block before;
      for (int i = 0; i < whole; ++i)
        advance(begin + i * kLanes, kLanes, before[i]);
      Reals total{};
      if (rest > 0) {
        advance(begin + whole * kLanes, rest, before[whole]);
        total = size_at(begin + whole * kLanes, rest);
      }
      for (int i = 0; i < whole; ++i)
        total += size_at(begin + i * kLanes, kLanes);
      if (Any(~(total <= kLargest))) {
        any_unfit_reward |=
            UndoFaults(tile, args, checks_rewards, begin, before);
      }
    }
    return any_unfit_reward;
  }

  // Results must fit a float32.
  static constexpr double kLargest = std::numeric_limits<float>::max();
  static constexpr int kBlockRows = 64;
  // The states of that many rows.
  using Block = Reals[kBlockRows / kLanes][kColumns];

  // Does as AdvanceRows says for the block that starts at row `begin`.
  __attribute__((cold, noinline)) bool UndoFaults(const ep2_tile& tile,
                                                  const ep2_advance_args& args,
                                                  bool checks_rewards,
                                                  int begin,
                                                  const Block& before) {
    const auto fits = [](double value) { return std::abs(value) <= kLargest; };
    bool any_unfit_reward = false;
    for (int i = 0; i < std::min(tile.count - begin, kBlockRows); ++i) {
      const int row = begin + i, slot = tile.first + row;
      if (!args.live[row]) continue;
      bool diverged = false;
      for (int c = 0; c < kColumns; ++c) diverged |= !fits(Column(c)[slot]);
      const bool unfit_reward = checks_rewards && !fits(args.reward[row]);
      if (!diverged && !unfit_reward) continue;
      for (int c = 0; c < kColumns; ++c)
        Column(c)[slot] = before[i / kLanes][c][i % kLanes];
      if (diverged) tile.fail(&tile, slot, "the simulation diverged");
      any_unfit_reward |= unfit_reward;
    }
    return any_unfit_reward;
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
