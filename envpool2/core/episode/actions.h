// Checks the caller's actions and keeps a copy, one row per env.
#ifndef ENVPOOL2_CORE_EPISODE_ACTIONS_H_
#define ENVPOOL2_CORE_EPISODE_ACTIONS_H_

#include <cstdint>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/episode/recovery.h"
#include "envpool2/core/selection.h"

namespace ep2 {

class AgentTable;

// One action field of a call: contiguous, with a row per selected env.
// INT32 or INT64 for a discrete field, else FLOAT32 or FLOAT64.
struct ActionArray {
  const void* data;
  ep2_dtype dtype;
};

class ActionTable {
 public:
  // With `agents`, a value that the next step does not read is never invalid.
  ActionTable(ep2_fields fields, int32_t num_envs, const AgentTable* agents);

  // Throws on an invalid value in a row that `mask` (null: all) lets through,
  // or lists it in `invalid` if that is not null.
  // Envs read only the checked copy, whatever happens to the caller's array.
  void Stage(const Selection& selection, const ActionArray* arrays,
             const uint8_t* mask, InvalidActions* invalid = nullptr);

  int num_fields() const { return fields_.count; }
  const void* Row(int field, int32_t env) const {
    return columns_[field].data() + env * row_bytes_[field];
  }

  // Copies the actions of a tile's envs into `storage`, which has room for
  // WordsToGather, and points `arrays` at each field's rows.
  size_t WordsToGather(int32_t rows) const;
  void Gather(const TileRows& rows, uint64_t* storage,
              const void** arrays) const;

 private:
  size_t WordsOf(int field, int32_t rows) const {
    return (rows * row_bytes_[field] + 7) / 8;
  }

  ep2_fields fields_;
  const AgentTable* agents_;
  std::vector<size_t> row_bytes_;
  std::vector<Block> columns_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_ACTIONS_H_
