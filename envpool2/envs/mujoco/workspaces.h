// The mjData of a pool: one for each thread that is at work, not one per env.
#ifndef ENVPOOL2_ENVS_MUJOCO_WORKSPACES_H_
#define ENVPOOL2_ENVS_MUJOCO_WORKSPACES_H_

#include <array>
#include <atomic>
#include <memory>

#include "envpool2/sim/mujoco/model.h"

namespace ep2::mujoco {

class Workspaces {
 public:
  struct alignas(64) Workspace {
    std::atomic<bool> taken{false};
    physics::Data data;
  };
  struct GiveBack {
    void operator()(Workspace* workspace) const {
      workspace->taken.store(false, std::memory_order_release);
    }
  };
  using Loan = std::unique_ptr<Workspace, GiveBack>;

  // Prefers the one that this thread had last, which is still in its cache.
  Loan Borrow(const mjModel& model) {
    static thread_local size_t last = 0;
    while (all_[last].taken.exchange(true, std::memory_order_acquire)) {
      last = (last + 1) % all_.size();
    }
    Loan loan(&all_[last]);
    if (!loan->data) loan->data = physics::MakeData(model);
    return loan;
  }

 private:
  // As many as a pool can have threads.
  std::array<Workspace, 1024> all_;
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_WORKSPACES_H_
