// frame_stack: the latest observations of a task, side by side.
//
// Reset and Advance only note what the next frame does to a slot's stack. It
// takes effect in Observe, which the core calls after each of the two before it
// does anything else with the slot. So a step observes the task once, however
// often it repeats the action. Observing again rewrites the newest frame.
//
// A snapshot is the task's, then each field's stack, then a byte that is 1
// before the episode's first step.
#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/compose/composite.h"
#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace compose {
namespace {

// What the next frame does. kFill lasts until the episode's first step, so that
// a start state that the user sets by hand fills the stack too.
enum Effect : uint8_t { kReplaceNewest, kPush, kFill };

// One field of the slots of a call.
struct StackCall {
  const ep2_tile& tile;
  RowList rows;
  const uint8_t* effects;  // by slot
  size_t depth, frame_bytes;
  size_t stacks_per_env;  // one, or one for each agent
  const uint8_t* frames;  // by row
  uint8_t* stacks;        // by slot
  uint8_t* shown;         // by row
};

// For frames of a few words, which the compiler moves without a call or a
// branch.
template <size_t kBytes>
void StackSmall(const StackCall& given) {
  // Copies, so that the compiler knows that no store below changes them.
  const StackCall call = given;
  const ep2_tile tile = given.tile;
  const size_t last = (call.depth - 1) * kBytes;
  for (int32_t i = 0; i < call.rows.count; ++i) {
    const size_t row = call.rows[i], slot = ep2_slot_of(&tile, row);
    const uint8_t* frame = call.frames + row * kBytes;
    uint8_t* stack = call.stacks + slot * (last + kBytes);
    uint8_t* shown = call.shown + row * (last + kBytes);
    const auto move = [&](const uint8_t* from, size_t to) {
      uint8_t value[kBytes];
      std::memcpy(value, from, kBytes);
      std::memcpy(stack + to, value, kBytes);
      std::memcpy(shown + to, value, kBytes);
    };
    const uint8_t effect = call.effects[slot];
    const uint8_t* older = effect == kFill ? frame : stack + effect * kBytes;
    const size_t stride = effect == kFill ? 0 : kBytes;
    for (size_t to = 0; to < last; to += kBytes, older += stride) {
      move(older, to);
    }
    move(frame, last);
  }
}

void StackLarge(const StackCall& call) {
  const size_t bytes = call.frame_bytes, last = (call.depth - 1) * bytes;
  for (int32_t i = 0; i < call.rows.count; ++i) {
    const size_t row = call.rows[i], slot = ep2_slot_of(&call.tile, row);
    const uint8_t effect = call.effects[slot];
    for (size_t part = 0; part < call.stacks_per_env; ++part) {
      const size_t shown = row * call.stacks_per_env + part;
      const uint8_t* frame = call.frames + shown * bytes;
      uint8_t* stack =
          call.stacks + (slot * call.stacks_per_env + part) * (last + bytes);
      if (effect == kPush) std::memmove(stack, stack + bytes, last);
      for (size_t to = effect == kFill ? 0 : last; to <= last; to += bytes) {
        std::memcpy(stack + to, frame, bytes);
      }
      std::memcpy(call.shown + shown * (last + bytes), stack, last + bytes);
    }
  }
}

void Stack(const StackCall& call) {
  if (call.frame_bytes == 0) return;
  if (call.stacks_per_env > 1) return StackLarge(call);
  switch (call.frame_bytes) {
    case 4:
      return StackSmall<4>(call);
    case 8:
      return StackSmall<8>(call);
    case 12:
      return StackSmall<12>(call);
    case 16:
      return StackSmall<16>(call);
    case 24:
      return StackSmall<24>(call);
    case 32:
      return StackSmall<32>(call);
    default:
      return StackLarge(call);
  }
}

class StackingEnvs final : public TaskEnvs {
 public:
  StackingEnvs(const Task& task, const ep2_spec& stacked, int32_t num_envs,
               int32_t depth)
      : TaskEnvs(task, num_envs),
        stacked_(stacked),
        depth_(depth),
        stacks_per_env_(std::max(task.num_agents(), 1)),
        effects_(num_envs) {
    for (const ep2_field& field : stacked.observation) {
      const size_t bytes = RowBytes(field);
      stacks_.push_back({bytes, Array<uint8_t>(bytes * num_envs)});
    }
  }

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) override {
    for (int32_t i = 0; i < args.num_rows; ++i) {
      effects_[ep2_slot_of(&tile, args.rows[i])] = kFill;
    }
    TaskEnvs::Reset(tile, args);
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) override {
    const uint8_t* live = args.live;
    ChangeEffects(tile, RowList::All(tile), [live](int row, uint8_t effect) {
      return live[row] ? uint8_t{kPush} : effect;
    });
    TaskEnvs::Advance(tile, args, steps);
  }

  void Observe(const ep2_tile& tile, RowList rows,
               void* const* fields) override {
    Borrowed<FieldRoom, StackingEnvs> room;
    void* const* frames =
        room->For(task().spec(), tile.count, fields + stacks_.size());
    TaskEnvs::Observe(tile, rows, frames);
    for (size_t i = 0; i < stacks_.size(); ++i) {
      Stack({.tile = tile,
             .rows = rows,
             .effects = effects_.data(),
             .depth = depth_,
             .frame_bytes = stacks_[i].bytes / depth_ / stacks_per_env_,
             .stacks_per_env = stacks_per_env_,
             .frames = static_cast<const uint8_t*>(frames[i]),
             .stacks = stacks_[i].of_slots.data(),
             .shown = static_cast<uint8_t*>(fields[i])});
    }
    ChangeEffects(tile, rows, [](int, uint8_t effect) -> uint8_t {
      return effect & ~kPush;
    });
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) override {
    TaskEnvs::Save(tile, rows, stride);
    for (int32_t row = 0; row < tile.count; ++row) {
      const size_t slot = ep2_slot_of(&tile, row);
      uint8_t* to = rows + row * stride + task().spec().state_bytes;
      for (const auto& [bytes, of_slots] : stacks_) {
        to = std::copy_n(of_slots.data() + slot * bytes, bytes, to);
      }
      *to = effects_[slot] == kFill;
    }
  }

  void Load(const ep2_tile& tile, const uint8_t* rows,
            int64_t stride) override {
    TaskEnvs::Load(tile, rows, stride);
    for (int32_t row = 0; row < tile.count; ++row) {
      const size_t slot = ep2_slot_of(&tile, row);
      const uint8_t* from = rows + row * stride + task().spec().state_bytes;
      for (const auto& [bytes, of_slots] : stacks_) {
        std::copy_n(from, bytes, of_slots.data() + slot * bytes);
        from += bytes;
      }
      effects_[slot] = *from ? kFill : kReplaceNewest;
    }
  }

  // The stacks take the changed frame now, whether or not the caller observes.
  void Refresh(const ep2_tile& tile) override {
    TaskEnvs::Refresh(tile);
    Borrowed<FieldRoom> unseen;
    Observe(tile, RowList::All(tile),
            unseen->For(stacked_, tile.count, nullptr));
  }

 private:
  struct Stacks {
    size_t bytes;  // of one slot's
    Array<uint8_t> of_slots;
  };

  template <typename Change>
  void ChangeEffects(const ep2_tile& tile, RowList rows, Change change) {
    if (!tile.slots && !rows.rows) {  // This loop is vectorised.
      uint8_t* __restrict effects = effects_.data() + tile.first;
      for (int row = 0; row < rows.count; ++row) {
        effects[row] = change(row, effects[row]);
      }
      return;
    }
    for (int32_t i = 0; i < rows.count; ++i) {
      uint8_t& effect = effects_[ep2_slot_of(&tile, rows[i])];
      effect = change(rows[i], effect);
    }
  }

  const ep2_spec& stacked_;
  const size_t depth_, stacks_per_env_;
  Array<uint8_t> effects_;
  std::vector<Stacks> stacks_;
};

class FrameStack final : public Decorator {
 public:
  FrameStack(SharedTask task, int32_t depth)
      : Decorator(std::move(task)), depth_(depth) {
    for (const ep2_field& frame : spec_.observation) {
      if (frame.rank == EP2_MAX_RANK) {
        Throw(Fault::kValue, facts_.id, ": frame_stack adds an axis, and the ",
              "observation already has the most, ", +EP2_MAX_RANK);
      }
      ep2_field& stack = fields_.emplace_back(Unbounded(frame));
      const int axis = inner().num_agents() > 0 ? 1 : 0;
      std::copy_n(frame.shape + axis, stack.rank++ - axis,
                  stack.shape + axis + 1);
      stack.shape[axis] = depth;
      added_bytes_ += RowBytes(stack);
    }
    spec_.observation.items = fields_.data();
    spec_.bytes_per_env += added_bytes_;
    if (spec_.state_bytes > 0) spec_.state_bytes += added_bytes_;
  }

 private:
  std::unique_ptr<Envs> Create(int32_t num_envs) const override {
    return std::make_unique<StackingEnvs>(inner(), spec_, num_envs, depth_);
  }

  void Upgrade(const ep2_upgrade_args& args) const override {
    UpgradeAllBut(added_bytes_, "stacked frames", args);
  }

  const int32_t depth_;
  std::vector<ep2_field> fields_;
  int64_t added_bytes_ = 1;  // to a snapshot
};

}  // namespace
}  // namespace compose

SharedTask StackFrames(SharedTask task, int32_t depth) {
  return compose::Composite::Finish(
      std::make_shared<compose::FrameStack>(std::move(task), depth));
}

}  // namespace ep2
