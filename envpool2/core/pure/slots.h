// Envs that hold pure states for the length of one tile, and nothing between
// tiles. Row `row + i` of a call goes through slot i.
//
// A member that returns false has met a state, an action or a simulator that is
// at fault, in any of its rows. Only Save changes the call's states.
#ifndef ENVPOOL2_CORE_PURE_SLOTS_H_
#define ENVPOOL2_CORE_PURE_SLOTS_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/episode/episodes.h"
#include "envpool2/core/pure/pure_task.h"
#include "envpool2/core/selection.h"

namespace ep2 {

class Slots {
 public:
  Slots(const PureTask& pure, const ResultLayout& layout, int32_t capacity);

  // Chooses the rows for the members below.
  void Select(const PureCall& call, int32_t row, int32_t count);

  bool Load();
  // A row that cannot be saved gets a state that fails from then on.
  void Save();
  void SaveParams();

  bool Reset();
  bool Step();
  bool Observe(int view = kFirstViewColumn);
  bool Reseed();
  bool SetParams();
  bool GetFields();
  bool SetFields();
  // Ends the episodes as a failed step does, and writes its flags.
  void End();
  // Starts the next ones.
  bool Restart();

  // After a simulator's failure these slots may hold anything.
  bool spoiled() const { return spoiled_; }

 private:
  TileRows tile() const { return {0, 0, count_}; }
  bool Succeeded(const Failures& failures);
  Results ResultsHere();
  bool LoadProgress();
  bool StageActions();
  void RepeatEndings();

  const PureTask& pure_;
  const ResultLayout& layout_;
  FailureLog unused_log_;  // The episodes return their failures.
  Episodes episodes_;
  bool spoiled_ = false;
  // What the slots have now, to tell with one comparison that nothing changed.
  std::vector<uint8_t> params_;

  const PureCall* call_ = nullptr;
  int32_t row_ = 0, count_ = 0;
  Selection selection_;
  std::vector<void*> columns_;
  std::vector<ActionArray> actions_;
  bool all_running_ = true;
  uint8_t running_[EP2_MAX_TILE];
  std::vector<double> unwanted_;  // takes the columns that the call leaves out
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_SLOTS_H_
