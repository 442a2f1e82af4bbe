// Scratch memory of a pool: one for each thread that is at work, not one per
// env.
#ifndef ENVPOOL2_SIM_MUJOCO_WORKSPACES_H_
#define ENVPOOL2_SIM_MUJOCO_WORKSPACES_H_

#include <array>
#include <atomic>
#include <memory>

namespace ep2::physics {

// `Owner` is a unique_ptr to one workspace.
template <typename Owner>
class Workspaces {
 public:
  struct GiveBack {
    std::atomic<bool>* taken;
    void operator()(const void*) const {
      taken->store(false, std::memory_order_release);
    }
  };
  using Loan = std::unique_ptr<typename Owner::element_type, GiveBack>;

  // Prefers the one that this thread had last, which is still in its cache.
  // Calls make() if that has never been used.
  template <typename Make>
  Loan Borrow(Make make) {
    static thread_local size_t last = 0;
    while (all_[last].taken.exchange(true, std::memory_order_acquire)) {
      last = (last + 1) % all_.size();
    }
    Slot& slot = all_[last];
    const GiveBack give_back{&slot.taken};
    try {
      if (!slot.workspace) slot.workspace = make();
    } catch (...) {
      give_back(nullptr);
      throw;
    }
    return Loan(slot.workspace.get(), give_back);
  }

 private:
  struct alignas(64) Slot {
    std::atomic<bool> taken{false};
    Owner workspace;
  };

  // As many as a pool can have threads.
  std::array<Slot, 1024> all_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_WORKSPACES_H_
