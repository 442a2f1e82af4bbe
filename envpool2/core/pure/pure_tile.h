// One thread's work on a call of a pure env.
//
// A tile is first tried as a whole. If anything in it is at fault, its states
// are still as they came, so each row is done again alone, and only those that
// fail then are marked. No row's result depends on its neighbours.
#ifndef ENVPOOL2_CORE_PURE_PURE_TILE_H_
#define ENVPOOL2_CORE_PURE_PURE_TILE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "envpool2/core/pure/pure_task.h"
#include "envpool2/core/pure/slots.h"

namespace ep2 {

class PureTile {
 public:
  // `slots` are this thread's. They are made or replaced as needed.
  PureTile(const PureTask& pure, const PureCall& call,
           std::unique_ptr<Slots>& slots)
      : pure_(pure), call_(call), slots_(slots) {}

  // At most pure.tile_rows rows.
  void Run(int32_t row, int32_t count);

 private:
  Slots& SlotsFor(int32_t row, int32_t count);
  bool Try(int32_t row, int32_t count);
  bool TryReset(int32_t row, int32_t count);
  bool TryChange(int32_t row, int32_t count);
  void Fail(int32_t row);
  void FailStep(int32_t row);
  void ClearResults(int32_t row) const;
  void Fill(size_t column, int32_t row, uint8_t byte) const;
  // Sets all flags of this key, if the task has agents.
  void FillAgentInfo(std::string_view key, int32_t row) const;
  void KeepEndings(int32_t row, int32_t count) const;

  const PureTask& pure_;
  const PureCall& call_;
  std::unique_ptr<Slots>& slots_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_PURE_TILE_H_
