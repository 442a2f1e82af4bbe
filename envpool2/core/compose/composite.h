// Puts a task that is written in the core behind the ABI, so that the rest of
// the core checks and runs it as it does a family's.
#ifndef ENVPOOL2_CORE_COMPOSE_COMPOSITE_H_
#define ENVPOOL2_CORE_COMPOSE_COMPOSITE_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "envpool2/core/compose/compose.h"
#include "envpool2/core/compose/envs.h"
#include "envpool2/core/task/composition.h"
#include "envpool2/core/task/task.h"

namespace ep2::compose {

class Composite : public Composition {
 public:
  Composite(const Composite&) = delete;
  Composite& operator=(const Composite&) = delete;
  virtual ~Composite() = default;

  // Checks the declarations. The result owns the composite.
  static SharedTask Finish(std::shared_ptr<Composite> composite);

  void Advance(void* envs, const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) const final;
  AgentTable* AgentsOf(void* envs) const final {
    return static_cast<Envs*>(envs)->agents();
  }

 protected:
  Composite() = default;

  // Each throws the cause if it fails.
  virtual std::unique_ptr<Envs> Create(int32_t num_envs) const = 0;
  virtual void CheckReset(const double* options) const = 0;
  virtual void Upgrade(const ep2_upgrade_args& args) const = 0;

  // A subclass fills these in when it is constructed. Of `facts_`, the hooks
  // are not read.
  ep2_task facts_{};
  ep2_spec spec_{};
  ep2_spec_extension extension_{};
  ep2_computed_fields computed_{};
  bool reseeds_ = false;

 private:
  static const Composite& Of(const ep2_spec* spec) {
    return *static_cast<const Composite*>(spec->config);
  }
  void SetHooks();
  ep2_task_extension OptionalHooks() const;

  std::optional<Task> task_;
};

// A task that changes something about one other task. It starts with all of
// that one's declarations, and its snapshot starts with that one's.
class Decorator : public Composite {
 protected:
  explicit Decorator(SharedTask inner);

  const Task& inner() const { return *inner_; }
  void CheckReset(const double* options) const override;
  void Upgrade(const ep2_upgrade_args& args) const override;
  // For a snapshot that ends with bytes of the decorator's own, its `contents`.
  void UpgradeAllBut(int64_t own_bytes, const char* contents,
                     const ep2_upgrade_args& args) const;

 private:
  const SharedTask inner_;
};

// Each calls that hook of the task, and throws its error.
void CheckResetOf(const Task& task, const double* options);
void UpgradeWith(const Task& task, const ep2_upgrade_args& args);

// The same array, with any value allowed.
ep2_field Unbounded(ep2_field field);

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_COMPOSITE_H_
