// Prints a line for each task of a family, with a digest of a random rollout,
// so that the bits of two builds can be compared: digest LIBRARY ROM_FOLDER
#include <cinttypes>
#include <cstdio>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "envpool2/core/compose/compose.h"
#include "envpool2/core/state/checksum.h"
#include "envpool2/field.h"
#include "tests/native/pools.h"

namespace ep2 {
namespace {

struct Length {
  int32_t envs, steps, episode_steps;
};
// Nine envs fill the widest vector and leave a tail.
constexpr Length kCheapTask{9, 1000, 100}, kAtariGame{1, 300, 250};
constexpr int kStepsBetweenStates = 20;

class Digest {
 public:
  void Add(const void* data, size_t bytes) {
    value_ = (value_ ^ Crc32(data, bytes)) * 0x100000001b3;
  }
  void Add(const std::vector<uint8_t>& bytes) {
    Add(bytes.data(), bytes.size());
  }
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

// From all of a task's space, which must be one bounded field. Later envs hold
// an action for longer, and so get further from where they start.
class RandomActions {
 public:
  explicit RandomActions(const Pool& pool)
      : pool_(pool),
        field_(pool.task().spec().action.items[0]),
        whole_(pool.num_envs() * RowItems(field_)),
        real_(whole_.size()),
        array_(field_.discrete ? ActionArray{whole_.data(), EP2_INT32}
                               : ActionArray{real_.data(), EP2_FLOAT64}) {}

  ActionBatch Next() {
    for (size_t i = 0; i < whole_.size(); ++i) {
      if (random_() % (1 + 4 * (i / RowItems(field_))) != 0) continue;
      const size_t bound = i % field_.num_bounds;
      const double low = field_.low[bound], range = field_.high[bound] - low;
      // The library's distributions are not the same everywhere.
      const double fraction = random_() * 0x1p-32;
      whole_[i] = low + fraction * (range + 1);
      real_[i] = low + fraction * range;
    }
    return {&pool_.all(), pool_.num_envs(), &array_};
  }

 private:
  const Pool& pool_;
  const ep2_field& field_;
  std::mt19937 random_;
  std::vector<int32_t> whole_;
  std::vector<double> real_;
  const ActionArray array_;
};

std::vector<uint8_t> FirstFrameOf(Pool& pool) {
  std::vector<uint8_t> frame(pool.task().frame_bytes());
  if (!frame.empty()) pool.Render(Selection::All(1), frame.data(), nullptr);
  return frame;
}

void PrintRollout(const char* id, SharedTask task, Length length) {
  PoolSettings settings;
  settings.num_envs = settings.batch_size = length.envs;
  settings.max_episode_steps = length.episode_steps;
  const ep2_seed seed{};
  Pool pool(task->num_agents() ? JoinAgents(task) : task, settings,
            Seeds{&seed, nullptr, true, true});
  const Outputs outputs(pool, length.envs);
  const Results results = outputs;
  const std::vector<ResultColumn>& columns = pool.layout().columns();
  RandomActions actions(pool);
  Digest digest;
  int rewarded = 0, terminated = 0;
  const auto add_results = [&] {
    for (size_t i = 0; i < columns.size(); ++i) {
      digest.Add(results.arrays[i], length.envs * columns[i].wide_bytes);
    }
  };

  pool.Reset(pool.all(), {}, results, nullptr);
  add_results();
  for (int step = 1; step <= length.steps; ++step) {
    pool.Step(actions.Next(), nullptr, results, nullptr);
    add_results();
    for (size_t i = 0; i < length.envs * columns[kReward].items; ++i) {
      rewarded += static_cast<double*>(results.arrays[kReward])[i] != 0;
      terminated += static_cast<uint8_t*>(results.arrays[kTerminated])[i];
    }
    if (step % kStepsBetweenStates == 0) digest.Add(StatesOf(pool));
  }
  digest.Add(FirstFrameOf(pool));
  std::printf("%s %016" PRIx64 " rewarded=%d terminated=%d\n", id,
              digest.value(), rewarded, terminated);
}

// Null unless the task is an Atari game.
const char* GameOf(const TaskEntry& entry) {
  const ep2_options attributes = entry.extension.attributes;
  for (int32_t i = 0; i < attributes.count; ++i) {
    const ep2_option& attribute = attributes.items[i];
    if (attribute.name == std::string("game")) return attribute.text;
  }
  return nullptr;
}

void PrintTask(const TaskEntry& entry, const std::string& rom_folder) {
  const char* game = GameOf(entry);
  const std::string path = game ? rom_folder + "/" + game + ".bin" : "";
  const ep2_option rom{"rom_path", EP2_OPTION_TEXT, 0, 0, path.c_str()};
  PrintRollout(entry.task->id,
               std::make_shared<Task>(entry, ep2_options{&rom, game ? 1 : 0}),
               game ? kAtariGame : kCheapTask);
}

}  // namespace
}  // namespace ep2

int main(int count, char** arguments) {
  if (count != 3) return 2;
  for (const ep2::TaskEntry& entry : ep2::LoadFamily(arguments[1])) {
    ep2::PrintTask(entry, arguments[2]);
  }
}
