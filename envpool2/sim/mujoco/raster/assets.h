// A model's textures and meshes in the renderer's form, for all its threads.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_ASSETS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_ASSETS_H_

#include <mujoco/mujoco.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "envpool2/sim/mujoco/raster/texture.h"
#include "envpool2/sim/mujoco/raster/triangles.h"

namespace ep2::physics::raster {

// Each is made when it is first drawn, since many never are.
class Assets {
 public:
  explicit Assets(const mjModel& model)
      : model_(model), textures_(model.ntex), meshes_(model.nmesh) {}

  // Null for -1, and for a texture that cannot be drawn.
  const Texture* texture(int id) const {
    if (id < 0 || !Texture::IsDrawable(model_, id)) return nullptr;
    return &Get(textures_[id], id);
  }

  const Mesh& mesh(int id) const { return Get(meshes_[id], id); }

 private:
  template <typename Asset>
  struct Slot {
    std::atomic<bool> is_made{false};
    std::unique_ptr<Asset> asset;
  };

  template <typename Asset>
  const Asset& Get(Slot<Asset>& slot, int id) const {
    if (!slot.is_made.load(std::memory_order_acquire)) {
      const std::lock_guard lock(making_);
      if (!slot.asset) slot.asset = std::make_unique<Asset>(model_, id);
      slot.is_made.store(true, std::memory_order_release);
    }
    return *slot.asset;
  }

  const mjModel& model_;
  mutable std::mutex making_;
  mutable std::vector<Slot<Texture>> textures_;
  mutable std::vector<Slot<Mesh>> meshes_;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_ASSETS_H_
