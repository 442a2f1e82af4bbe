// Draws a whole frame, strip by strip.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_FRAME_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_FRAME_H_

#include "envpool2/sim/mujoco/raster/kernel/layer.h"

namespace ep2::physics::raster::EP2_KERNEL {

// The lane of a block that has the pixel in this column and row.
constexpr int LaneOf(int column, int row) {
  return column / 2 * 4 + row * 2 + column % 2;
}

static void WriteColours(int strip, Background& background, Canvas& canvas,
                         const Camera& camera, uint8_t* rgb) {
  const int row_bytes = canvas.RowBytes();
  const Strip& samples = canvas.direct;
  uint8_t* const rows = canvas.rows.data();
  for (int index = 0, count = canvas.blocks_across; index < count; ++index) {
    int32_t resolved[kLanes];
    const int32_t* colours = resolved;
    if (samples.states[index] == BlockState::kDrawn) {
      Store(Resolve(samples.blocks[index]), resolved);
    } else {
      colours = background.Colours(index, strip);
    }
    for (int row = 0; row < kBlockHeight; ++row) {
      uint8_t* to = rows + row * row_bytes + 3 * kBlockWidth * index;
      for (int column = 0; column < kBlockWidth; ++column) {
        std::memcpy(to + 3 * column, &colours[LaneOf(column, row)], 4);
      }
    }
  }
  const size_t bytes = 3 * camera.width;
  for (int row = 0; row < kBlockHeight; ++row) {
    const int from_top = camera.height - 1 - (strip * kBlockHeight + row);
    if (from_top >= 0)
      std::memcpy(rgb + from_top * bytes, rows + row * row_bytes, bytes);
  }
}

// As in OpenGL, a pixel's depth is that of its first sample, and not a mean.
static void WriteDepths(int strip, const Background& background,
                        const Strip& samples, const Camera& camera, float* to) {
  for (int left = 0; left < camera.width; left += kBlockWidth) {
    const int index = left / kBlockWidth;
    const Floats found = samples.states[index] == BlockState::kDrawn
                             ? Load(samples.blocks[index].depth[0])
                             : background.Depths(Pixels(index, strip));
    float depths[kLanes];
    Store(Clamp(found, 0.0f, camera.far), depths);
    const int columns = std::min(kBlockWidth, camera.width - left);
    for (int row = 0; row < kBlockHeight; ++row) {
      const int from_top = camera.height - 1 - (strip * kBlockHeight + row);
      for (int column = 0; from_top >= 0 && column < columns; ++column) {
        to[from_top * camera.width + left + column] =
            depths[LaneOf(column, row)];
      }
    }
  }
}

void Draw(const Scene& scene, Canvas& canvas, Frame frame) {
  const Camera& camera = scene.direct.camera;
  Background background(scene, canvas);
  Layer direct(scene, scene.direct, canvas.direct, &background);
  Layer reflected(scene, scene.reflected, canvas.reflected, nullptr);
  for (int strip = 0; strip < canvas.strips; ++strip) {
    std::vector<BlockState>& states = canvas.direct.states;
    std::fill(states.begin(), states.end(), BlockState::kEmpty);
    direct.DrawStrip(strip, {0, canvas.blocks_across}, &reflected);
    WriteColours(strip, background, canvas, camera, frame.rgb);
    if (frame.depth)
      WriteDepths(strip, background, canvas.direct, camera, frame.depth);
  }
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_FRAME_H_
