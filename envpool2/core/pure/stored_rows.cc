#include "envpool2/core/pure/stored_rows.h"

#include <algorithm>
#include <vector>

#include "envpool2/core/error.h"
#include "envpool2/core/pure/pure_state.h"

namespace ep2 {

void WriteStoredRow(const PureTask& pure, const PureCall& call, int32_t row) {
  const StateFormat& format = pure.format;
  const uint8_t* body = call.bodies + row * pure.body_bytes;
  uint8_t* stored = call.next_stored + row * format.row_bytes();
  const StateHead head = StateHead::Of(body);
  if (!head.IsPossible()) {
    std::fill_n(stored, format.row_bytes(), 0);
    return;
  }
  std::copy_n(call.params + row * pure.params_bytes, pure.params_bytes,
              stored + StateFormat::kHeaderBytes);
  std::copy_n(body + sizeof(head), pure.task->spec().state_bytes,
              stored + format.snapshot_offset());
  format.Seal({head.phase, head.elapsed_step, head.episode_return}, stored);
}

void ReadStoredRow(const PureTask& pure, const PureCall& call, int32_t row) {
  uint8_t* body = call.next_bodies + row * pure.body_bytes;
  uint8_t* params = call.next_params + row * pure.params_bytes;
  std::fill_n(body, pure.body_bytes, 0);
  std::fill_n(params, pure.params_bytes, 0);
  std::vector<uint8_t> upgraded;
  const uint8_t* stored;
  try {
    stored = pure.format.Accept(call.stored + row * call.stored_bytes,
                                call.stored_bytes, 1, upgraded);
  } catch (const Error&) {
    return;
  }
  const Progress progress = StateFormat::ProgressOf(stored);
  StateHead head{};
  head.episode_return = progress.episode_return;
  head.elapsed_step = progress.elapsed_step;
  head.phase = progress.phase;
  // A stored row does not say how its episode ended, but its length does.
  if (head.phase & kEnded && pure.settings.autoreset == Autoreset::kDisabled) {
    const int32_t limit = pure.settings.max_episode_steps;
    head.truncated = limit > 0 && head.elapsed_step >= limit;
    head.terminated = !head.truncated;
  }
  head.WriteTo(body);
  std::copy_n(stored + StateFormat::kHeaderBytes, pure.params_bytes, params);
  std::copy_n(stored + pure.format.snapshot_offset(),
              pure.task->spec().state_bytes, body + sizeof(head));
}

}  // namespace ep2
