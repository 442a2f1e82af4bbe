#include "envpool2/core/pure/pure_env.h"

#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "envpool2/core/error.h"
#include "envpool2/core/pure/pure_tile.h"
#include "envpool2/core/threads/float_mode.h"
#include "envpool2/core/threads/pieces.h"

namespace ep2 {
namespace {

// Never destroyed, because XLA's threads may outlive static destructors.
struct Registry {
  static Registry& Get() {
    static auto* registry = new Registry;
    return *registry;
  }

  // All envs with the same number of threads share those threads.
  Scheduler& SchedulerWith(int num_threads) {
    std::unique_ptr<Scheduler>& scheduler = schedulers[num_threads];
    if (!scheduler) {
      scheduler = std::make_unique<Scheduler>(num_threads, std::vector<int>{},
                                              [] { return false; });
    }
    return *scheduler;
  }

  std::mutex mutex;
  std::map<uint64_t, std::unique_ptr<PureEnv>> envs;
  std::map<int, std::unique_ptr<Scheduler>> schedulers;
};

// Counts the threads that are alive, so that a new one takes over the number,
// and with it the slots, of one that has ended.
class ThreadNumber {
 public:
  static int OfThisThread() {
    thread_local const ThreadNumber own;
    return own.number_;
  }

 private:
  ThreadNumber() {
    std::lock_guard lock(Registry::Get().mutex);
    number_ =
        std::find(Taken().begin(), Taken().end(), false) - Taken().begin();
    if (number_ == static_cast<int>(Taken().size())) Taken().emplace_back();
    Taken()[number_] = true;
  }
  ~ThreadNumber() {
    std::lock_guard lock(Registry::Get().mutex);
    Taken()[number_] = false;
  }
  static std::vector<bool>& Taken() {
    static auto* taken = new std::vector<bool>;
    return *taken;
  }

  int number_;
};

}  // namespace

PureEnv::PureEnv(std::shared_ptr<const Task> task, const PoolSettings& settings,
                 Scheduler& scheduler)
    : pure_(std::move(task), settings), scheduler_(scheduler) {}

PureEnv& PureEnv::Make(uint64_t key, std::shared_ptr<const Task> task,
                       const PoolSettings& settings) {
  Registry& registry = Registry::Get();
  std::lock_guard lock(registry.mutex);
  if (const auto found = registry.envs.find(key);
      found != registry.envs.end()) {
    return *found->second;
  }
  std::unique_ptr<PureEnv> env(new PureEnv(
      std::move(task), settings, registry.SchedulerWith(settings.num_threads)));
  return *(registry.envs[key] = std::move(env));
}

PureEnv& PureEnv::Find(uint64_t key) {
  thread_local std::pair<uint64_t, PureEnv*> last;
  if (last.second && last.first == key) return *last.second;
  Registry& registry = Registry::Get();
  std::lock_guard lock(registry.mutex);
  const auto found = registry.envs.find(key);
  if (found == registry.envs.end()) {
    Throw(Fault::kRuntime,
          "this program was compiled for a pure env that this process has not "
          "made: call make_pure with the same task and options first");
  }
  last = {key, found->second.get()};
  return *last.second;
}

void PureEnv::Run(const PureCall& call, InterruptCheck interrupted) {
  if (call.rows == 0) return;
  CostMeter& cost = costs_[static_cast<size_t>(call.operation)];
  std::atomic<bool> has_thrown{false};
  std::exception_ptr thrown;
  Pieces pieces(call.rows, cost, [&](int32_t begin, int32_t end) {
    try {
      RunRows(call, begin, end);
    } catch (...) {
      if (!has_thrown.exchange(true)) thrown = std::current_exception();
    }
  });
  if (!pieces.Run(scheduler_, pure_.task->tile_multiple(), /*may_share=*/true,
                  interrupted))
    ThrowInterrupted();
  if (thrown) std::rethrow_exception(thrown);
}

void PureEnv::RunRows(const PureCall& call, int32_t begin, int32_t end) {
  const StandardFloats floats;  // for converting actions and parameters
  std::atomic<Slots*>& shelf =
      shelves_[ThreadNumber::OfThisThread() % kShelves].slots;
  std::unique_ptr<Slots> slots(shelf.exchange(nullptr));
  PureTile tile(pure_, call, slots);
  for (int32_t count; begin < end; begin += count) {
    count = std::min(end - begin, pure_.tile_rows);
    tile.Run(begin, count);
  }
  slots.reset(shelf.exchange(slots.release()));
}

}  // namespace ep2
