// Colours packed into a word each, as textures and samples hold them.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_COLOURS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_COLOURS_H_

#include "envpool2/sim/mujoco/raster/kernel/vectors.h"

namespace ep2::physics::raster::EP2_KERNEL {

// Red and blue, or green and alpha, with 16 bits for each.
inline constexpr int32_t kEvenBytes = 0x00ff00ff;

// Alpha is left zero.
EP2_ALWAYS_INLINE Ints Pack(const Vectors& colour) {
  const Vectors scaled = Saturated(colour) * 255.0f + Vec3{0.5f, 0.5f, 0.5f};
  return ToInts(scaled.x) | ToInts(scaled.y) << 8 | ToInts(scaled.z) << 16;
}

EP2_ALWAYS_INLINE Floats Channel(Ints packed, int index) {
  return ToFloats(packed >> (8 * index) & 255) * (1 / 255.0f);
}

EP2_ALWAYS_INLINE Vectors Unpack(Ints packed) {
  return {Channel(packed, 0), Channel(packed, 1), Channel(packed, 2)};
}

// A fraction in 256ths, in both halves of each lane.
struct Weights {
  EP2_ALWAYS_INLINE explicit Weights(Ints of_256)
      : halves(of_256 | of_256 << 16) {}
  Ints halves;
};

// Colours with room for the products of a mix.
struct WideColours {
  EP2_ALWAYS_INLINE Ints Packed() const { return even | odd << 8; }

  Ints even, odd;
};

EP2_ALWAYS_INLINE WideColours Widen(Ints packed) {
  return {packed & kEvenBytes, packed >> 8 & kEvenBytes};
}

EP2_ALWAYS_INLINE Ints MixHalves(Ints a, Ints b, Weights of_b) {
  Ints mixed;
  // The sum fits 16 bits, though its terms wrap around.
  EP2_EACH_PART(
      const auto from = ShortPart(a.part[i]), to = ShortPart(b.part[i]);
      const ShortPart change = (to - from) * ShortPart(of_b.halves.part[i]);
      mixed.part[i] = IntPart(((from << 8) + change + 128) >> 8));
  return mixed;
}

EP2_ALWAYS_INLINE WideColours Mix(const WideColours& a, const WideColours& b,
                                  Weights of_b) {
  return {MixHalves(a.even, b.even, of_b), MixHalves(a.odd, b.odd, of_b)};
}

// Each channel stops at 255.
EP2_ALWAYS_INLINE Ints AddColours(Ints a, Ints b) {
  Ints sum;
  EP2_EACH_PART(const auto first = BytePart(a.part[i]), room = ~first;
                const auto second = BytePart(b.part[i]);
                sum.part[i] = IntPart(first + (second < room ? second : room)));
  return sum;
}

// The mean of each pixel's samples.
EP2_ALWAYS_INLINE Ints Resolve(const Block& block) {
  static_assert(kSamples == 4);
  WideColours sum{0x00020002, 0x00020002};
  for (const int32_t* samples : block.colour) {
    const WideColours wide = Widen(Load(samples));
    sum = {sum.even + wide.even, sum.odd + wide.odd};
  }
  return (sum.even >> 2 & kEvenBytes) | (sum.odd >> 2 & kEvenBytes) << 8;
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_COLOURS_H_
