#include "envpool2/sim/mujoco/own_data.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "envpool2/sim/mujoco/model.h"

namespace ep2::physics {
namespace {

constexpr int64_t kBudgetBytes = int64_t{512} << 20;
// Linux gives a process 65,530 mappings by default.
constexpr int64_t kMostOwners = 4096;

std::atomic<int64_t> bytes_in_use{0};

bool IsLimited(int resource) {
  rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

void ReturnToBudget::operator()(mjData* data) const {
  mj_deleteData(data);
  bytes_in_use -= bytes;
}

OwnData TryOwnData(const mjModel& model, int64_t resident_bytes) {
  if (IsLimited(RLIMIT_AS) || IsLimited(RLIMIT_DATA)) return nullptr;
  const int64_t bytes = std::max(resident_bytes, kBudgetBytes / kMostOwners);
  int64_t used = bytes_in_use.load();
  do {
    if (used + bytes > kBudgetBytes) return nullptr;
  } while (!bytes_in_use.compare_exchange_weak(used, used + bytes));
  try {
    return OwnData(MakeData(model).release(), {bytes});
  } catch (const std::bad_alloc&) {
    // MuJoCo does not free a half-made mjData, so its share stays spent.
    return nullptr;
  }
}

}  // namespace ep2::physics
