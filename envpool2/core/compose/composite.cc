#include "envpool2/core/compose/composite.h"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <utility>

#include "envpool2/contain.h"
#include "envpool2/core/error.h"

namespace ep2::compose {
namespace {

// No exception may cross the ABI. Returns false, with the error filled in, if
// `body` throws one.
template <typename Body>
bool Succeeds(ep2_error* error, Body body) {
  try {
    body();
    return true;
  } catch (...) {
    std::snprintf(error->message, sizeof(error->message), "%s",
                  internal::CurrentMessage());
    return false;
  }
}

template <typename Call>
void On(void* envs, const ep2_tile* tile, Call call) {
  ContainAll(*tile, [&] { call(*static_cast<Envs*>(envs)); });
}

using Tile = const ep2_tile*;

}  // namespace

SharedTask Composite::Finish(std::shared_ptr<Composite> composite) {
  Composite& self = *composite;
  self.spec_.config = &self;
  self.extension_.struct_size = sizeof(self.extension_);
  self.SetHooks();
  const ep2_task_extension optional = self.OptionalHooks();
  self.computed_.struct_size = sizeof(self.computed_);
  self.extension_.computed = &self.computed_;
  self.task_.emplace(EntryOf(&self.facts_, &optional), ep2_options{}, &self);
  return {composite, &*self.task_};
}

void Composite::Advance(void* envs, const ep2_tile& tile,
                        const ep2_advance_args& args, StepCounts steps) const {
  On(envs, &tile, [&](Envs& own) { own.Advance(tile, args, steps); });
}

void Composite::SetHooks() {
  facts_.context = this;
  facts_.configure = [](const ep2_task* task, ep2_options, ep2_error*) {
    return &static_cast<const Composite*>(task->context)->spec_;
  };
  facts_.release = [](const ep2_spec*) {};
  facts_.check_reset = [](const ep2_spec* spec, const double* options,
                          ep2_error* error) -> uint8_t {
    return Succeeds(error, [&] { Of(spec).CheckReset(options); });
  };
  facts_.create = [](const ep2_spec* spec, int32_t num_envs,
                     ep2_error* error) -> void* {
    Envs* envs = nullptr;
    Succeeds(error, [&] { envs = Of(spec).Create(num_envs).release(); });
    return envs;
  };
  facts_.destroy = [](void* envs) { delete static_cast<Envs*>(envs); };
  facts_.reset = [](void* envs, Tile tile, const ep2_reset_args* args) {
    On(envs, tile, [&](Envs& own) { own.Reset(*tile, *args); });
  };
  facts_.advance = [](void* envs, Tile tile, const ep2_advance_args*) {
    On(envs, tile, [](Envs&) {
      Throw(Fault::kRuntime, "this task steps only through Task::Advance");
    });
  };
  facts_.observe = [](void* envs, Tile tile, void* const* fields) {
    On(envs, tile,
       [&](Envs& own) { own.Observe(*tile, RowList::All(*tile), fields); });
  };
  facts_.save = [](void* envs, Tile tile, uint8_t* rows, int64_t stride) {
    On(envs, tile, [&](Envs& own) { own.Save(*tile, rows, stride); });
  };
  facts_.load = [](void* envs, Tile tile, const uint8_t* rows, int64_t stride) {
    On(envs, tile, [&](Envs& own) { own.Load(*tile, rows, stride); });
  };
  facts_.set_params = [](void* envs, Tile tile, int32_t row,
                         const double* values) {
    Contain(*tile, row,
            [&] { static_cast<Envs*>(envs)->SetParams(*tile, row, values); });
  };
}

ep2_task_extension Composite::OptionalHooks() const {
  ep2_task_extension hooks{};
  hooks.struct_size = sizeof(hooks);
  hooks.describe = [](const ep2_spec* spec) { return &Of(spec).extension_; };
  hooks.observe_rows = [](void* envs, Tile tile, const int32_t* rows,
                          int32_t count, void* const* fields) {
    On(envs, tile,
       [&](Envs& own) { own.Observe(*tile, {rows, count}, fields); });
  };
  hooks.render = [](void* envs, Tile tile, uint8_t* frames) {
    On(envs, tile, [&](Envs& own) { own.Render(*tile, frames); });
  };
  if (reseeds_) {
    hooks.reseed = [](void* envs, Tile tile, const ep2_seed* const* seeds) {
      On(envs, tile, [&](Envs& own) { own.Reseed(*tile, seeds); });
    };
  }
  hooks.refresh = [](void* envs, Tile tile) {
    On(envs, tile, [&](Envs& own) { own.Refresh(*tile); });
  };
  hooks.upgrade = [](const ep2_spec* spec, const ep2_upgrade_args* args,
                     ep2_error* error) -> uint8_t {
    return Succeeds(error, [&] { Of(spec).Upgrade(*args); });
  };
  return hooks;
}

Decorator::Decorator(SharedTask inner) : inner_(std::move(inner)) {
  facts_ = inner_->entry();
  spec_ = inner_->spec();
  extension_ = inner_->extension();
  computed_ = inner_->computed_hooks();
  reseeds_ = inner_->optional_hooks().reseed != nullptr;
}

void Decorator::CheckReset(const double* options) const {
  CheckResetOf(inner(), options);
}

void Decorator::Upgrade(const ep2_upgrade_args& args) const {
  UpgradeWith(inner(), args);
}

void Decorator::UpgradeAllBut(int64_t own_bytes, const char* contents,
                              const ep2_upgrade_args& args) const {
  if (args.stored_bytes < own_bytes) {
    Throw(Fault::kValue, "it is too short for its ", contents);
  }
  ep2_upgrade_args rest = args;
  rest.stored_bytes -= own_bytes;
  rest.upgraded_bytes -= own_bytes;
  UpgradeWith(inner(), rest);
  std::copy_n(rest.stored + rest.stored_bytes, own_bytes,
              rest.upgraded + rest.upgraded_bytes);
}

void CheckResetOf(const Task& task, const double* options) {
  const auto check = task.entry().check_reset;
  ep2_error error{};
  if (check && !check(&task.spec(), options, &error)) {
    Throw(Fault::kValue, MessageOf(error));
  }
}

void UpgradeWith(const Task& task, const ep2_upgrade_args& args) {
  const auto upgrade = task.optional_hooks().upgrade;
  if (!upgrade) Throw(Fault::kValue, "the task has no upgrade function");
  ep2_error error{};
  if (!upgrade(&task.spec(), &args, &error)) {
    Throw(Fault::kValue, MessageOf(error));
  }
}

ep2_field Unbounded(ep2_field field) {
  static constexpr double kHigh = std::numeric_limits<double>::infinity();
  static constexpr double kLow = -kHigh;
  field.low = &kLow;
  field.high = &kHigh;
  field.num_bounds = 1;
  field.discrete = false;
  return field;
}

}  // namespace ep2::compose
