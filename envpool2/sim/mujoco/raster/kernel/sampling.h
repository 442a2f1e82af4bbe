// Trilinear sampling of textures. As in OpenGL, the four pixels of a quad share
// their level of detail.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SAMPLING_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SAMPLING_H_

#include "envpool2/sim/mujoco/raster/kernel/colours.h"

namespace ep2::physics::raster::EP2_KERNEL {

// A point for each pixel, and how it changes to the next pixel in x and in y.
struct Footprint {
  Vectors point, along_x, along_y;
};

// From the differences within each quad, for points that all lanes have.
EP2_ALWAYS_INLINE Footprint QuadFootprint(const Vectors& p) {
  const Vectors first{InQuads<0, 0, 0, 0>(p.x), InQuads<0, 0, 0, 0>(p.y),
                      InQuads<0, 0, 0, 0>(p.z)};
  const Vectors right{InQuads<1, 1, 1, 1>(p.x), InQuads<1, 1, 1, 1>(p.y),
                      InQuads<1, 1, 1, 1>(p.z)};
  const Vectors above{InQuads<2, 2, 2, 2>(p.x), InQuads<2, 2, 2, 2>(p.y),
                      InQuads<2, 2, 2, 2>(p.z)};
  return {p, right - first, above - first};
}

// A place in each lane, on the face of the texture that starts at `face`.
struct TexturePoints {
  Floats u, v;  // from 0 to 1
  Ints face;
};

// Each quad has its own level.
EP2_ALWAYS_INLINE WideColours Bilinear(const Texture& texture,
                                       const TexturePoints& at,
                                       const Texture::Level& first,
                                       const Texture::Level& second) {
  // In 256ths of a texel, from the centre of the border's first one.
  const Ints x =
      ToInts(at.u * (ByQuad(first.width, second.width) * 256.0f) + 128.5f);
  const Ints y =
      ToInts(at.v * (ByQuad(first.height, second.height) * 256.0f) + 128.5f);
  int32_t index[kLanes];
  Store(at.face + ByQuad(first.corner, second.corner) +
            (y >> 8) * texture.stride + (x >> 8),
        index);
  const WordPairs above = GatherPairs(texture.texels.data(), index);
  const WordPairs below =
      GatherPairs(texture.texels.data() + texture.stride, index);
  const Weights across(x & 255), down(y & 255);
  return Mix(Mix(Widen(above.first), Widen(above.second), across),
             Mix(Widen(below.first), Widen(below.second), across), down);
}

// `squared_texels` is the square of the texels from one pixel to the next. Each
// quad takes the greatest.
EP2_NEVER_INLINE Ints Trilinear(const Texture& texture, const TexturePoints& at,
                                const Floats& squared_texels) {
  // A float's bits grow as its logarithm does, in straight pieces. Mesa uses
  // the same. The level is in 256ths.
  const Floats squared = GreatestInQuads(Clamp(squared_texels, 1.0f, 1e30f));
  const Ints level = (BitsOf(squared) - BitsOf(1.0f)) >> 16;
  const int last = texture.levels.size() - 1;
  const int first = level[0] >> 8, second = level[4] >> 8;
  const Texture::Level* levels = texture.levels.data();
  const WideColours fine = Bilinear(texture, at, levels[std::min(first, last)],
                                    levels[std::min(second, last)]);
  if ((level[0] | level[4]) == 0) return fine.Packed();
  const WideColours coarse =
      Bilinear(texture, at, levels[std::min(first + 1, last)],
               levels[std::min(second + 1, last)]);
  return Mix(fine, coarse, Weights(level & 255)).Packed();
}

EP2_ALWAYS_INLINE Ints SampleFlat(const Texture& texture, const Footprint& at,
                                  Mask wanted) {
  const Floats width = texture.levels[0].width,
               height = texture.levels[0].height;
  const Floats ux = at.along_x.x * width, vx = at.along_x.y * height;
  const Floats uy = at.along_y.x * width, vy = at.along_y.y * height;
  const TexturePoints points{Clamp(at.point.x - Floor(at.point.x), 0.0f, 1.0f),
                             Clamp(at.point.y - Floor(at.point.y), 0.0f, 1.0f),
                             0};
  return Trilinear(texture, points,
                   Only(wanted, Max(ux * ux + vx * vx, uy * uy + vy * vy)));
}

// The points are directions. Faces are chosen and turned as OpenGL specifies.
EP2_ALWAYS_INLINE Ints SampleCube(const Texture& texture, const Footprint& at,
                                  Mask wanted) {
  const Vectors& d = at.point;
  const Mask on_z = Abs(d.z) >= Max(Abs(d.x), Abs(d.y));
  const Mask on_x = ~on_z & (Abs(d.x) > Abs(d.y));
  const Mask on_y = ~(on_x | on_z);
  const Floats inverse = 1.0f / Where(on_z, d.z, Where(on_x, d.x, d.y));
  const Floats size = Abs(inverse);
  const Floats s =
      Where(on_x, -d.z * inverse, d.x * Where(on_y, size, inverse));
  const Floats t = Where(on_y, d.z * inverse, -d.y * size);
  const Ints face = (on_y & 2) + (on_z & 4) + (BitsOf(inverse) >> 31);

  // How far the point moves on the face, which is 2 wide.
  Floats squared = 0.0f;
  for (const Vectors* change : {&at.along_x, &at.along_y}) {
    const Floats outward =
        Where(on_z, change->z, Where(on_x, change->x, change->y));
    const Vectors moved = *change - d * (outward * inverse);
    squared = Max(Dot(moved, moved), squared);
  }
  const Floats texels = size * (0.5f * texture.levels[0].width);
  const TexturePoints points{Clamp(s * 0.5f + 0.5f, 0.0f, 1.0f),
                             Clamp(t * 0.5f + 0.5f, 0.0f, 1.0f),
                             face * texture.face_stride};
  return Trilinear(texture, points, Only(wanted, squared * texels * texels));
}

// The footprint is that of the map's source.
EP2_NEVER_INLINE Ints Sample(const TextureMap& map, const Footprint& source,
                             const Mask& wanted) {
  const Footprint at{Point(map.to_texture, source.point),
                     Direction(map.to_texture, source.along_x),
                     Direction(map.to_texture, source.along_y)};
  return map.texture->is_cube ? SampleCube(*map.texture, at, wanted)
                              : SampleFlat(*map.texture, at, wanted);
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SAMPLING_H_
