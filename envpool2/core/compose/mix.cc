// Several tasks in one pool, as the one task that the core sees.
#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "envpool2/core/compose/composite.h"
#include "envpool2/core/compose/mix_plan.h"
#include "envpool2/core/compose/mixed_envs.h"
#include "envpool2/core/compose/mixed_fields.h"
#include "envpool2/core/error.h"

namespace ep2 {
namespace compose {
namespace {

template <typename T>
int32_t CountOf(const std::vector<T>& items) {
  return static_cast<int32_t>(items.size());
}

class Mix final : public Composite {
 public:
  Mix(std::vector<ListedTask> tasks, int32_t num_envs)
      : plan_(std::move(tasks), num_envs), fields_(plan_) {
    DeclareFields();
    DeclareFacts();
  }

  const MixPlan& plan() const { return plan_; }

  std::vector<int32_t> TaskEnds() const override {
    std::vector<int32_t> ends;
    for (const MixedTask& own : plan_.tasks) ends.push_back(own.end_env);
    return ends;
  }

  const double* ParamDefaults(int32_t env) const override {
    if (plan_.params.empty()) return nullptr;
    return plan_.tasks[plan_.IndexOf(env)].param_defaults.data();
  }

  void CheckSnapshot(int32_t env, int32_t row,
                     const uint8_t* snapshot) const override {
    const int32_t index = plan_.TaskIndexIn(snapshot);
    if (index == plan_.IndexOf(env)) return;
    Throw(Fault::kValue, "state row ", row, " is of ",
          HasTask(index) ? plan_.Name(index) : "no task of this pool",
          ", and env ", env, " runs ", plan_.Name(plan_.IndexOf(env)));
  }

 private:
  void DeclareFields() {
    const int observed = plan_.num_observed;
    spec_.observation = {plan_.columns.data(), observed};
    spec_.info = {plan_.columns.data() + observed,
                  CountOf(plan_.columns) - observed};
    spec_.action = {plan_.actions.data(), CountOf(plan_.actions)};
    spec_.params = {plan_.params.data(), CountOf(plan_.params)};
    spec_.param_defaults = plan_.tasks[0].param_defaults.data();
    spec_.reset_options = {plan_.reset_options.data(),
                           CountOf(plan_.reset_options)};
    spec_.state_bytes = plan_.state_bytes;
    extension_.state = {plan_.named_fields.data(), CountOf(plan_.named_fields),
                        sizeof(ep2_state_field)};
    computed_ = fields_.Hooks();
    extension_.frame_height = plan_.frame_height;
    extension_.frame_width = plan_.frame_width;
  }

  void DeclareFacts() {
    facts_.id = "SeveralTasks";  // Saved states hold a digest of it.
    facts_.render_fps = plan_.tasks[0].task->render_fps();
    spec_.steady_cost = reseeds_ = true;
    double bytes = 0;
    for (const MixedTask& own : plan_.tasks) {
      const Task& task = *own.task;
      bytes += 1.0 * task.spec().bytes_per_env * (own.end_env - own.first_env);
      spec_.shapes_reward |= task.spec().shapes_reward;
      spec_.steady_cost &= task.spec().steady_cost;
      reseeds_ &= task.optional_hooks().reseed != nullptr;
      extension_.tile_multiple =
          std::max(extension_.tile_multiple, task.tile_multiple());
      // The sum grows whenever one task's version does.
      extension_.state_version += task.extension().state_version;
    }
    // The pool and the slots each keep the parameters of every env.
    spec_.bytes_per_env =
        static_cast<int64_t>(bytes / plan_.num_envs) +
        2 * sizeof(double) * plan_.tasks[0].param_defaults.size();
  }

  bool HasTask(int32_t index) const {
    return index >= 0 && index < CountOf(plan_.tasks);
  }

  std::unique_ptr<Envs> Create(int32_t num_envs) const override {
    if (num_envs != plan_.num_envs) {
      Throw(Fault::kValue, "the tasks were spread over ", plan_.num_envs,
            " envs, not ", num_envs);
    }
    return MakeMixedEnvs(plan_);
  }

  void CheckReset(const double* options) const override {
    for (const MixedTask& own : plan_.tasks) {
      CheckResetOf(*own.task, plan_.OwnResetOptions(own, options).data());
    }
  }

  // The row's own state is upgraded by its task, and the rest follows from it.
  void Upgrade(const ep2_upgrade_args& args) const override {
    const auto require = [](bool holds) {
      if (!holds) Throw(Fault::kValue, "it holds no state of a listed task");
    };
    const int64_t before_trailer =
        args.stored_bytes - int64_t{sizeof(StateTrailer)};
    require(before_trailer >= 0);
    const StateTrailer old =
        StateTrailer::Before(args.stored + args.stored_bytes);
    require(HasTask(old.task_index) && old.bytes >= 0 &&
            old.distance >= old.bytes && old.distance <= before_trailer);
    const MixedTask& own = plan_.tasks[old.task_index];
    uint8_t* snapshot = args.upgraded + args.upgraded_bytes - plan_.state_bytes;
    const ep2_upgrade_args inner{
        .version = old.state_version,
        .stored = args.stored + before_trailer - old.distance,
        .stored_bytes = old.bytes,
        .upgraded = snapshot + plan_.own_state_offset,
        .upgraded_bytes =
            static_cast<int64_t>(own.param_width * sizeof(double)) +
            own.task->spec().state_bytes};
    const int32_t present = own.task->extension().state_version;
    require(old.state_version >= 0 && old.state_version <= present);
    if (old.state_version < present) {
      UpgradeWith(*own.task, inner);
    } else {
      require(inner.stored_bytes == inner.upgraded_bytes);
      std::memcpy(inner.upgraded, inner.stored, inner.stored_bytes);
    }
    for (const auto [in_pool, in_task, size] : own.params) {
      std::memcpy(args.upgraded + in_pool * sizeof(double),
                  inner.upgraded + in_task * sizeof(double),
                  size * sizeof(double));
    }
    plan_.CompleteSnapshot(old.task_index, snapshot);
  }

  const MixPlan plan_;
  const MixedFields fields_;
};

}  // namespace
}  // namespace compose

MixedTasks MixTasks(std::vector<ListedTask> tasks, int32_t num_envs) {
  auto mix = std::make_shared<compose::Mix>(std::move(tasks), num_envs);
  return {compose::Composite::Finish(mix), mix->plan().own_state_offset};
}

}  // namespace ep2
