// Where a kernel draws: its memory between frames, and the frame itself.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_CANVAS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_CANVAS_H_

#include <cstdint>
#include <vector>

#include "envpool2/sim/mujoco/raster/outline.h"
#include "envpool2/sim/mujoco/raster/scene.h"

namespace ep2::physics::raster {

inline constexpr int kBlockPixels = kBlockWidth * kBlockHeight;

// Colours are packed as a Texture's are.
struct alignas(32) Block {
  float depth[kSamples][kBlockPixels];
  int32_t colour[kSamples][kBlockPixels];
};

enum class BlockState : uint8_t {
  // It shows the background, and its samples are not initialised. In a
  // reflection, its depths already keep out the samples that do not show the
  // mirror.
  kEmpty,
  kDrawn,
  kMasked,  // no sample shows the mirror
};

// The image is finished strip by strip, so the samples stay in the CPU's cache.
struct Strip {
  explicit Strip(int count) : blocks(count), states(count) {}

  std::vector<Block> blocks;
  std::vector<BlockState> states;
};

// The sky's colours depend on nothing but the directions of the rays, and most
// cameras never turn. So they are kept, a block at a time, until one does.
struct SkyImage {
  struct alignas(32) Colours {
    int32_t pixels[kBlockPixels];
  };

  Affine directions;
  std::vector<Colours> blocks;
  std::vector<uint8_t> is_known;
};

struct Canvas {
  Canvas(int width, int height)
      : blocks_across((width + kBlockWidth - 1) / kBlockWidth),
        strips((height + kBlockHeight - 1) / kBlockHeight),
        direct(blocks_across),
        reflected(blocks_across),
        rows(kBlockHeight * RowBytes()) {
    sky.blocks.resize(strips * blocks_across);
    sky.is_known.resize(strips * blocks_across);
  }

  // Pixels are stored as words, so the last one needs a byte more.
  int RowBytes() const { return 3 * kBlockWidth * blocks_across + 1; }

  const int blocks_across, strips;
  Strip direct, reflected;
  SkyImage sky;
  std::vector<uint8_t> rows;  // of the finished strip, as RGB
};

// Rows go from the top down.
struct Frame {
  uint8_t* rgb;
  float* depth;  // in metres along the camera's axis; may be null
};

// The kernel, compiled once for each kind of vector. They give the same bits.
namespace baseline {
void Draw(const Scene& scene, Canvas& canvas, Frame frame);
}
#ifdef __x86_64__
namespace avx2 {
void Draw(const Scene& scene, Canvas& canvas, Frame frame);
}
#endif

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_CANVAS_H_
