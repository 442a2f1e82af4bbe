#include "envpool2/core/compose/mixed_envs.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/compose/convert.h"
#include "envpool2/core/compose/inner_tile.h"
#include "envpool2/field.h"

namespace ep2::compose {
namespace {

// Consecutive rows of a tile that one task takes in one call.
struct Part {
  int32_t index;  // of the task
  const MixedTask& plan;
  TaskEnvs& envs;
  const ep2_tile& tile;  // with the task's own slots
  int32_t row;           // where they start in the pool's tile
};

// Those of `all` that are in the part, as rows of its own tile.
class RowsOfPart {
 public:
  RowsOfPart(const Part& part, RowList all) : list_(RowList::All(part.tile)) {
    if (!all.rows) return;
    const int32_t* end = all.rows + all.count;
    const int32_t* row = std::lower_bound(all.rows, end, part.row);
    skipped_ = static_cast<int32_t>(row - all.rows);
    list_ = {rows_, 0};
    for (; row != end && *row < part.row + part.tile.count; ++row) {
      rows_[list_.count++] = *row - part.row;
    }
  }
  RowsOfPart(const RowsOfPart&) = delete;

  RowList list() const { return list_; }
  // How many of `all` come before the part.
  int32_t skipped() const { return skipped_; }

 private:
  int32_t rows_[EP2_MAX_TILE];
  RowList list_;
  int32_t skipped_ = 0;
};

class MixedEnvs final : public Envs {
 public:
  explicit MixedEnvs(const MixPlan& plan)
      : plan_(plan), width_(plan.tasks[0].param_defaults.size()) {
    for (const MixedTask& own : plan.tasks) {
      envs_.emplace_back(*own.task, own.end_env - own.first_env);
      for (int32_t env = own.first_env; env < own.end_env; ++env) {
        params_.insert(params_.end(), own.param_defaults.begin(),
                       own.param_defaults.end());
      }
    }
  }

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) override {
    ForEachPart(tile, [&](const Part& part) {
      const RowsOfPart rows(part, {args.rows, args.num_rows});
      if (rows.list().count == 0) return;
      const std::vector<double> options =
          plan_.OwnResetOptions(part.plan, args.options);
      part.envs.Reset(
          part.tile,
          {.rows = rows.list().rows,
           .num_rows = rows.list().count,
           .seeds = args.seeds ? args.seeds + rows.skipped() : nullptr,
           .options = options.data(),
           .automatic = args.automatic});
    });
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) override {
    Borrowed<std::vector<const void*>, MixedEnvs> room;
    std::vector<const void*>& actions = *room;
    ForEachPart(tile, [&](const Part& part) {
      const int32_t row = part.row, count = part.tile.count;
      actions.clear();
      for (const int field : part.plan.action_fields) {
        actions.push_back(static_cast<const uint8_t*>(args.action[field]) +
                          row * RowBytes(plan_.actions[field]));
      }
      const ep2_advance_args own{.live = args.live + row,
                                 .action = actions.data(),
                                 .reward = args.reward + row,
                                 .raw_reward = args.raw_reward + row,
                                 .ending = args.ending + row};
      const int32_t own_limit = part.plan.max_episode_steps;
      const StepCounts own_steps{steps.elapsed + row,
                                 own_limit > 0 ? own_limit : steps.limit};
      part.envs.Advance(part.tile, own, own_steps);
      if (!part.plan.task->spec().shapes_reward) {
        std::copy_n(own.reward, count, own.raw_reward);
      }
      for (int32_t i = 0; i < count; ++i) {
        const bool is_last = own_steps.elapsed[i] >= own_steps.limit - 1;
        own.ending[i] |= is_last * EP2_TRUNCATED;
      }
    });
  }

  void Observe(const ep2_tile& tile, RowList rows,
               void* const* fields) override {
    ForEachPart(tile, [&](const Part& part) {
      const RowsOfPart own(part, rows);
      if (own.list().count > 0) ObservePart(part, own.list(), fields);
    });
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) override {
    ForEachPart(tile, [&](const Part& part) {
      uint8_t* snapshot = rows + part.row * stride;
      part.envs.Save(part.tile, snapshot + plan_.OwnSnapshotOffset(part.plan),
                     stride);
      for (int32_t i = 0; i < part.tile.count; ++i, snapshot += stride) {
        plan_.OwnParams(part.plan, ParamsOf(ep2_slot_of(&tile, part.row + i)),
                        snapshot + plan_.own_state_offset);
        plan_.CompleteSnapshot(part.index, snapshot);
      }
    });
  }

  void Load(const ep2_tile& tile, const uint8_t* rows,
            int64_t stride) override {
    Borrowed<std::vector<uint8_t>, MixedEnvs> room;
    std::vector<uint8_t>& patched = *room;
    ForEachPart(tile, [&](const Part& part) {
      const uint8_t* snapshot = rows + part.row * stride;
      if (part.plan.writable_fields.empty()) {
        return part.envs.Load(
            part.tile, snapshot + plan_.OwnSnapshotOffset(part.plan), stride);
      }
      const size_t bytes = part.plan.task->spec().state_bytes;
      patched.resize(std::max(patched.size(), part.tile.count * bytes));
      for (int32_t i = 0; i < part.tile.count; ++i, snapshot += stride) {
        plan_.CopyOwnSnapshot(part.plan, snapshot, patched.data() + i * bytes);
      }
      part.envs.Load(part.tile, patched.data(), bytes);
    });
  }

  void SetParams(const ep2_tile& tile, int32_t row,
                 const double* values) override {
    const int32_t env = ep2_slot_of(&tile, row), index = plan_.IndexOf(env);
    const MixedTask& own = plan_.tasks[index];
    std::copy_n(values, width_, ParamsOf(env));
    std::vector<double> own_values(own.param_width);
    plan_.OwnParams(own, values, own_values.data());
    const InnerTile inner(tile, {env - own.first_env, row, 1});
    envs_[index].SetParams(inner.get(), 0, own_values.data());
  }

  // A smaller frame lies at the start of its row. Python draws for the tasks
  // that do not.
  void Render(const ep2_tile& tile, uint8_t* frames) override {
    const size_t stride = size_t{3} * plan_.frame_height * plan_.frame_width;
    for (int32_t row = 0; row < tile.count; ++row) {
      const int32_t env = ep2_slot_of(&tile, row), index = plan_.IndexOf(env);
      const MixedTask& own = plan_.tasks[index];
      if (own.task->frame_bytes() == 0) continue;
      const InnerTile inner(tile, {env - own.first_env, row, 1});
      envs_[index].Render(inner.get(), frames + row * stride);
    }
  }

  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) override {
    ForEachPart(tile, [&](const Part& part) {
      part.envs.Reseed(part.tile, seeds + part.row);
    });
  }

  void Refresh(const ep2_tile& tile) override {
    ForEachPart(tile, [](const Part& part) { part.envs.Refresh(part.tile); });
  }

 private:
  template <typename Visit>
  void ForEachPart(const ep2_tile& tile, Visit visit) {
    int32_t slots[EP2_MAX_TILE];
    for (int32_t row = 0; row < tile.count;) {
      const int32_t env = ep2_slot_of(&tile, row), index = plan_.IndexOf(env);
      const MixedTask& own = plan_.tasks[index];
      TileRows rows{env - own.first_env, row,
                    std::min(tile.count - row, own.end_env - env)};
      if (tile.slots) {
        // Only a task with a tile multiple takes slots that are not
        // consecutive.
        const bool gathers = own.task->tile_multiple() > 1;
        rows.envs = gathers ? slots : nullptr;
        for (rows.count = 0; row + rows.count < tile.count; ++rows.count) {
          const int32_t next = tile.slots[row + rows.count];
          if (next < own.first_env || next >= own.end_env) break;
          if (!gathers && next != env + rows.count) break;
          slots[rows.count] = next - own.first_env;
        }
      }
      const InnerTile inner(tile, rows);
      visit(Part{index, own, envs_[index], inner.get(), row});
      row += rows.count;
    }
  }

  void ObservePart(const Part& part, RowList rows, void* const* fields) {
    struct Room {
      std::vector<void*> arrays;
      std::vector<std::vector<uint64_t>> unconverted;
    };
    Borrowed<Room> room;
    std::vector<void*>& arrays = room->arrays;
    std::vector<std::vector<uint64_t>>& unconverted = room->unconverted;
    const ep2_spec& spec = part.plan.task->spec();
    const std::vector<int>& columns = part.plan.columns;
    const int32_t count = part.tile.count;
    const auto start = [&](int column) {
      return static_cast<uint8_t*>(fields[column]) +
             part.row * RowBytes(plan_.columns[column]);
    };

    // Info whose dtype differs between the tasks passes through other memory.
    const int observed = spec.observation.count;
    const auto is_converted = [&](int i) {
      return i >= observed && spec.info.items[i - observed].dtype !=
                                  plan_.columns[columns[i]].dtype;
    };
    const int num_fields = static_cast<int>(columns.size());
    arrays.resize(num_fields);
    unconverted.resize(std::max(unconverted.size(), columns.size()));
    for (int i = 0; i < num_fields; ++i) {
      arrays[i] = start(columns[i]);
      if (!is_converted(i)) continue;
      unconverted[i].resize(count * RowItems(plan_.columns[columns[i]]) + 1);
      arrays[i] = unconverted[i].data();
    }
    part.envs.Observe(part.tile, rows, arrays.data());
    for (int i = observed; i < num_fields; ++i) {
      if (!is_converted(i)) continue;
      const ep2_field& from = spec.info.items[i - observed];
      const ep2_field& to = plan_.columns[columns[i]];
      for (int32_t j = 0; j < rows.count; ++j) {
        Convert(from.dtype,
                static_cast<uint8_t*>(arrays[i]) + rows[j] * RowBytes(from),
                to.dtype, start(columns[i]) + rows[j] * RowBytes(to),
                RowItems(to));
      }
    }

    for (const auto [column, value] : part.plan.constants) {
      const ep2_field& field = plan_.columns[column];
      if (field.dtype == EP2_INT32) {
        std::fill_n(reinterpret_cast<int32_t*>(start(column)),
                    count * RowItems(field), value);
      } else {
        std::fill_n(start(column), count * RowBytes(field), value);
      }
    }
  }

  double* ParamsOf(int32_t env) { return params_.data() + env * width_; }

  const MixPlan& plan_;
  std::deque<TaskEnvs> envs_;
  const size_t width_;
  std::vector<double> params_;  // the pool's row for each env, to save it
};

}  // namespace

std::unique_ptr<Envs> MakeMixedEnvs(const MixPlan& plan) {
  return std::make_unique<MixedEnvs>(plan);
}

}  // namespace ep2::compose
