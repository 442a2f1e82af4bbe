// The options of a pool, as opposed to those of its task.
#ifndef ENVPOOL2_CORE_TASK_SETTINGS_H_
#define ENVPOOL2_CORE_TASK_SETTINGS_H_

#include <cstdint>
#include <vector>

namespace ep2 {

// The values are stored in saved states.
enum class Autoreset : uint8_t { kNextStep, kSameStep, kDisabled };

// What an env's failure or invalid action does: fail the call, or end its
// episode.
enum class OnError : uint8_t { kRaise, kTruncate };

struct PoolSettings {
  int32_t num_envs = 1;
  int32_t batch_size = 1;
  int num_threads = 1;
  std::vector<int> cpus;          // to pin the workers to
  int32_t max_episode_steps = 0;  // 0: no limit
  Autoreset autoreset = Autoreset::kNextStep;
  // Of the task's options that differ from their defaults, for saved states.
  uint64_t options_digest = 0;
  // Digests of all options, as format 1 had them, which stand for the same
  // choice.
  std::vector<uint64_t> format_1_digests;
  OnError on_error = OnError::kRaise;
  // A reward that is not finite fails its env, as it always does with
  // kTruncate.
  bool checks_rewards = false;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_SETTINGS_H_
