// A model's texture with its mipmaps, laid out for sampling.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_TEXTURE_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_TEXTURE_H_

#include <mujoco/mujoco.h>

#include <cstdint>
#include <vector>

namespace ep2::physics::raster {

// A texel has red in its lowest byte, then green, blue and alpha.
//
// All levels lie in one image: the first on the left, and the others in a
// column to its right. Each has a border of one texel, which repeats the
// opposite edge, or the same edge for a cube. So the four texels of a bilinear
// sample are always two pairs, `stride` apart.
struct Texture {
  struct Level {
    int32_t corner;  // the index of the border's first texel
    float width, height;
  };

  // False for a texture whose pixels the model lacks, or OpenGL would not take.
  static bool IsDrawable(const mjModel& model, int id);

  Texture(const mjModel& model, int id);

  bool is_cube;
  std::vector<Level> levels;
  int32_t stride;
  // From one face of a cube to the next, in the order +x, -x, +y, -y, +z, -z.
  // It is 0 if all faces are alike.
  int32_t face_stride;
  std::vector<uint32_t> texels;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_TEXTURE_H_
