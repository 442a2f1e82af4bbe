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

class PureEnv::Pieces final : public Work {
 public:
  Pieces(PureEnv& env, const PureCall& call, CostMeter& cost,
         int32_t rows_per_piece)
      : env_(env), call_(call), cost_(cost), rows_per_piece_(rows_per_piece) {}

  int32_t count() const { return (call_.rows - 1) / rows_per_piece_ + 1; }

  void Do(int32_t piece) noexcept override try {
    const int32_t begin = piece * rows_per_piece_;
    const int32_t rows = std::min(rows_per_piece_, call_.rows - begin);
    // The first piece pays for cold caches, so the second is the sample.
    const bool timed =
        piece == std::min(1, count() - 1) && cost_.WantsSample(call_.rows);
    const Clock::time_point start = timed ? Clock::now() : Clock::time_point{};
    env_.RunRows(call_, begin, begin + rows);
    if (timed) cost_.Record(Clock::now() - start, rows);
  } catch (...) {
    if (!has_thrown_.exchange(true)) thrown_ = std::current_exception();
  }

  void Rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  PureEnv& env_;
  const PureCall& call_;
  CostMeter& cost_;
  const int32_t rows_per_piece_;
  std::atomic<bool> has_thrown_{false};
  std::exception_ptr thrown_;
};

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

void PureEnv::Run(const PureCall& call) {
  if (call.rows == 0) return;
  CostMeter& cost = costs_[static_cast<size_t>(call.operation)];
  const bool share = cost.WorthSharing(call.rows);
  const int32_t rows_per_piece =
      share ? RoundUp(cost.RowsPerPiece(call.rows, scheduler_.num_threads()),
                      pure_.task->tile_multiple())
            : EP2_MAX_TILE;
  Pieces pieces(*this, call, cost, rows_per_piece);
  scheduler_.Run(pieces, pieces.count(), share, nullptr);
  pieces.Rethrow();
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
