// Draws a MuJoCo model on the CPU, as MuJoCo's OpenGL renderer does by default.
// docs/internals/renderer.md explains the design.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_RENDERER_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_RENDERER_H_

#include <mujoco/mujoco.h>

#include <cstdint>
#include <memory>

namespace ep2::physics::raster {

// The longest side of a frame.
inline constexpr int kLongestSide = 4096;

// All that a frame shows of a state. Null stands for the model's own values.
struct Posture {
  const double* qpos = nullptr;
  const double* mocap_pos = nullptr;
  const double* mocap_quat = nullptr;
};

// Any number of threads may draw at once. A frame depends on the arguments of
// Draw alone, and nothing is kept for an env.
class Renderer {
 public:
  struct Settings {
    int width, height;
    mjvCamera camera;  // fixed or free
    bool may_use_avx2;
  };

  // The model must outlive it.
  Renderer(const mjModel& model, const Settings& settings);
  ~Renderer();

  // `model` is the first one, or a copy with other values but the same meshes
  // and textures. Fills (height, width, 3) bytes and, unless it is null,
  // (height, width) depths.
  void Draw(const mjModel& model, const Posture& posture, uint8_t* rgb,
            float* depth) const;

 private:
  struct Shared;
  const Settings settings_;
  const std::unique_ptr<Shared> shared_;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_RENDERER_H_
