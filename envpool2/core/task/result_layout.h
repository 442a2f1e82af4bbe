// The arrays that a reset or a step gives back, in one fixed order. This is the
// one statement of them: the bindings and Python go by `columns()`.
#ifndef ENVPOOL2_CORE_TASK_RESULT_LAYOUT_H_
#define ENVPOOL2_CORE_TASK_RESULT_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/core/task/settings.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

// The first columns of every layout.
enum : int { kReward, kTerminated, kTruncated, kEnvId, kFirstViewColumn };

// A view is the columns that show an env as it is: these two, then the
// observation fields, then the info fields, then `failed` if faults end
// episodes. Same-step mode has a second view, of the episode that ended.
enum : int { kElapsedStep, kEpisodeReturn, kFirstFieldInView };

// What JAX makes of a dtype with x64 off.
ep2_dtype Narrowed(ep2_dtype dtype);

// Converts `items` values of `dtype` to Narrowed(dtype).
void CopyNarrowed(ep2_dtype dtype, const void* from, void* to, size_t items);
// Whether an integer has not fitted since the last time that any thread asked.
bool TakeIntegersWrapped();

// Where a column belongs in (obs, reward, terminated, truncated, info).
enum class ResultPart {
  kObservation,
  kReward,
  kTerminated,
  kTruncated,
  kInfo,
  kFinalObservation,
  kFinalInfo,
};

struct ResultColumn {
  ResultPart part;
  ep2_field field;
  size_t items;  // in a row
  size_t wide_bytes, narrow_bytes;

  size_t RowBytes(bool narrow) const {
    return narrow ? narrow_bytes : wide_bytes;
  }
};

class ResultLayout {
 public:
  ResultLayout(const Task& task, Autoreset autoreset,
               OnError on_error = OnError::kRaise);

  const std::vector<ResultColumn>& columns() const { return columns_; }
  Autoreset autoreset() const { return autoreset_; }
  int view_size() const { return view_size_; }
  // The task's own: observation and info.
  int num_fields() const { return num_fields_; }
  int final_view() const { return kFirstViewColumn + view_size_; }
  size_t RowBytes() const;

  // Equal for two pools when one compiled function can serve both.
  uint64_t signature() const { return signature_; }

 private:
  std::vector<ResultColumn> columns_;
  Autoreset autoreset_;
  int view_size_, num_fields_;
  uint64_t signature_;
};

// Where a call writes: one array per column of the layout.
struct Results {
  void* const* arrays;
  bool narrow;  // 64-bit columns hold 32-bit values
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_RESULT_LAYOUT_H_
