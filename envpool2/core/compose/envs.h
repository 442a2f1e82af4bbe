// The slots of a task, as an object. The members are the hooks of abi.h and
// extension.h, and one that the task does not offer is never called.
#ifndef ENVPOOL2_CORE_COMPOSE_ENVS_H_
#define ENVPOOL2_CORE_COMPOSE_ENVS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/core/task/task.h"

namespace ep2::compose {

// Some rows of a tile, in ascending order, or all of them if `rows` is null.
struct RowList {
  const int32_t* rows;
  int32_t count;

  static RowList All(const ep2_tile& tile) { return {nullptr, tile.count}; }
  int32_t operator[](int32_t i) const { return rows ? rows[i] : i; }
};

class Envs {
 public:
  virtual ~Envs() = default;

  virtual void Reset(const ep2_tile& tile, const ep2_reset_args& args) = 0;
  virtual void Advance(const ep2_tile& tile, const ep2_advance_args& args,
                       StepCounts steps) = 0;
  // It may also write the rows that are not listed, with what they show.
  virtual void Observe(const ep2_tile& tile, RowList rows,
                       void* const* fields) = 0;
  virtual void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) = 0;
  virtual void Load(const ep2_tile& tile, const uint8_t* rows,
                    int64_t stride) = 0;
  virtual void SetParams(const ep2_tile& tile, int32_t row,
                         const double* values) = 0;
  virtual void Render(const ep2_tile& tile, uint8_t* frames) = 0;
  virtual void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) = 0;
  // This one may always be called.
  virtual void Refresh(const ep2_tile& tile) = 0;
  // Null unless the task has agents.
  virtual AgentTable* agents() { return nullptr; }
};

// Passes each call on to new slots of `task`, which must outlive it.
class TaskEnvs : public Envs {
 public:
  TaskEnvs(const Task& task, int32_t num_envs)
      : task_(task), envs_(task.Create(num_envs)) {}

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) override;
  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) override;
  void Observe(const ep2_tile& tile, RowList rows,
               void* const* fields) override;
  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) override;
  void Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) override;
  void SetParams(const ep2_tile& tile, int32_t row,
                 const double* values) override;
  void Render(const ep2_tile& tile, uint8_t* frames) override;
  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) override;
  void Refresh(const ep2_tile& tile) override;
  AgentTable* agents() override { return task_.AgentsOf(envs_.get()); }

  const Task& task() const { return task_; }

 private:
  const Task& task_;
  const Task::Envs envs_;
};

// The arrays that a task's observe writes to. Those that the caller does not
// supply lie in memory that grows to the largest size yet needed.
class FieldRoom {
 public:
  // With null `info`, the info goes to this memory too.
  void* const* For(const ep2_spec& spec, int32_t rows, void* const* info);

 private:
  std::vector<void*> arrays_;
  std::vector<uint64_t> words_;
};

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_ENVS_H_
