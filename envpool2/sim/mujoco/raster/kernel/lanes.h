// Eight numbers side by side, on every CPU: one vector of AVX2, or else two.
//
// Only IEEE operations are used, with no fused multiply-add and no estimate of
// a reciprocal, so all CPUs give the same bits. Lanes are usually the pixels of
// a block: two quads of 2 by 2, each in the order lower left, lower right,
// upper left, upper right.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LANES_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LANES_H_

#include "envpool2/sim/mujoco/raster/kernel/instructions.h"

namespace ep2::physics::raster::EP2_KERNEL {

inline constexpr int kLanes = 8;
inline constexpr int kParts = EP2_KERNEL_HAS_AVX2 ? 1 : 2;
inline constexpr int kPartLanes = kLanes / kParts;

typedef float FloatPart __attribute__((vector_size(4 * kPartLanes)));
typedef int32_t IntPart __attribute__((vector_size(4 * kPartLanes)));
typedef uint32_t WordPart __attribute__((vector_size(4 * kPartLanes)));
typedef uint16_t ShortPart __attribute__((vector_size(4 * kPartLanes)));
typedef uint8_t BytePart __attribute__((vector_size(4 * kPartLanes)));
typedef uint64_t PairPart __attribute__((vector_size(4 * kPartLanes)));

// Runs a statement for each part `i`.
#define EP2_EACH_PART(...)          \
  do {                              \
    {                               \
      constexpr int i = 0;          \
      __VA_ARGS__;                  \
    }                               \
    if constexpr (kParts == 2) {    \
      constexpr int i = kParts - 1; \
      __VA_ARGS__;                  \
    }                               \
  } while (false)

// Returns a `Result` with each part `i` set to the expression.
#define EP2_RETURN_PARTS(Result, ...)            \
  Result result;                                 \
  EP2_EACH_PART(result.part[i] = (__VA_ARGS__)); \
  return result

struct Floats {
  Floats() = default;
  EP2_ALWAYS_INLINE Floats(float all) {
    EP2_EACH_PART(part[i] = all - FloatPart{});
  }
  EP2_ALWAYS_INLINE float operator[](int lane) const {
    return part[lane / kPartLanes][lane % kPartLanes];
  }

  FloatPart part[kParts];
};

struct Ints {
  Ints() = default;
  EP2_ALWAYS_INLINE Ints(int32_t all) {
    EP2_EACH_PART(part[i] = all + IntPart{});
  }
  EP2_ALWAYS_INLINE int32_t operator[](int lane) const {
    return part[lane / kPartLanes][lane % kPartLanes];
  }

  IntPart part[kParts];
};

// All ones in the lanes where something holds.
using Mask = Ints;

#define EP2_OPERATOR(Result, op, Operand)                      \
  EP2_ALWAYS_INLINE Result operator op(Operand a, Operand b) { \
    EP2_RETURN_PARTS(Result, a.part[i] op b.part[i]);          \
  }
EP2_OPERATOR(Floats, +, Floats)
EP2_OPERATOR(Floats, -, Floats)
EP2_OPERATOR(Floats, *, Floats)
EP2_OPERATOR(Floats, /, Floats)
EP2_OPERATOR(Mask, <, Floats)
EP2_OPERATOR(Mask, <=, Floats)
EP2_OPERATOR(Mask, >, Floats)
EP2_OPERATOR(Mask, >=, Floats)
EP2_OPERATOR(Mask, ==, Floats)
EP2_OPERATOR(Ints, +, Ints)
EP2_OPERATOR(Ints, -, Ints)
EP2_OPERATOR(Ints, *, Ints)
EP2_OPERATOR(Ints, &, Ints)
EP2_OPERATOR(Ints, |, Ints)
EP2_OPERATOR(Ints, ^, Ints)
EP2_OPERATOR(Mask, ==, Ints)
#undef EP2_OPERATOR

EP2_ALWAYS_INLINE Floats operator-(Floats a) {
  EP2_RETURN_PARTS(Floats, -a.part[i]);
}
EP2_ALWAYS_INLINE Ints operator~(Ints a) { EP2_RETURN_PARTS(Ints, ~a.part[i]); }

// Shifts treat the lanes as unsigned.
EP2_ALWAYS_INLINE Ints operator<<(Ints a, int bits) {
  EP2_RETURN_PARTS(Ints, IntPart(WordPart(a.part[i]) << bits));
}
EP2_ALWAYS_INLINE Ints operator>>(Ints a, int bits) {
  EP2_RETURN_PARTS(Ints, IntPart(WordPart(a.part[i]) >> bits));
}

EP2_ALWAYS_INLINE Ints BitsOf(Floats a) {
  EP2_RETURN_PARTS(Ints, IntPart(a.part[i]));
}
EP2_ALWAYS_INLINE Floats FromBits(Ints a) {
  EP2_RETURN_PARTS(Floats, FloatPart(a.part[i]));
}

// Rounds towards zero. CPUs differ on what does not fit, so clamp first.
EP2_ALWAYS_INLINE Ints ToInts(Floats a) {
  EP2_RETURN_PARTS(Ints, __builtin_convertvector(a.part[i], IntPart));
}
EP2_ALWAYS_INLINE Floats ToFloats(Ints a) {
  EP2_RETURN_PARTS(Floats, __builtin_convertvector(a.part[i], FloatPart));
}

// Both give `b` if either is NaN.
EP2_ALWAYS_INLINE Floats Min(Floats a, Floats b) {
  EP2_RETURN_PARTS(Floats, EP2_MIN(a.part[i], b.part[i]));
}
EP2_ALWAYS_INLINE Floats Max(Floats a, Floats b) {
  EP2_RETURN_PARTS(Floats, EP2_MAX(a.part[i], b.part[i]));
}

EP2_ALWAYS_INLINE Floats Sqrt(Floats a) {
  EP2_RETURN_PARTS(Floats, EP2_SQRT(a.part[i]));
}

EP2_ALWAYS_INLINE Floats Where(Mask mask, Floats yes, Floats no) {
  EP2_RETURN_PARTS(Floats, EP2_BLEND(mask.part[i], yes.part[i], no.part[i]));
}

// Gives lane k of each quad the value of the quad's lane that is named k-th.
template <int k0, int k1, int k2, int k3>
EP2_ALWAYS_INLINE Floats InQuads(Floats a) {
  EP2_RETURN_PARTS(Floats, EP2_SHUFFLE(a.part[i], a.part[i], k0, k1, k2, k3));
}

// Bit i is set if the mask holds in lane i.
EP2_ALWAYS_INLINE int LaneBits(Mask mask) {
  int bits = 0;
  EP2_EACH_PART(bits |= EP2_SIGN_BITS(mask.part[i]) << (i * kPartLanes));
  return bits;
}

EP2_ALWAYS_INLINE bool Any(Mask mask) { return LaneBits(mask) != 0; }

EP2_ALWAYS_INLINE Ints Where(Mask mask, Ints yes, Ints no) {
  return BitsOf(Where(mask, FromBits(yes), FromBits(no)));
}

// Zero in the other lanes.
EP2_ALWAYS_INLINE Floats Only(Mask mask, Floats a) {
  return FromBits(mask & BitsOf(a));
}

EP2_ALWAYS_INLINE Floats Abs(Floats a) { return Only(INT32_MAX, a); }

// NaN gives `low`.
EP2_ALWAYS_INLINE Floats Clamp(Floats a, Floats low, Floats high) {
  return Min(Max(a, low), high);
}

// Beyond a few million, where floats have hardly a fraction, it clamps.
EP2_ALWAYS_INLINE Floats Floor(Floats a) {
  a = Clamp(a, -0x1p22f, 0x1p22f);
  const Floats whole = ToFloats(ToInts(a));
  return whole - Only(a < whole, 1.0f);
}

EP2_ALWAYS_INLINE Floats Mix(Floats a, Floats b, Floats weight_of_b) {
  return a + (b - a) * weight_of_b;
}

EP2_ALWAYS_INLINE Floats GreatestInQuads(Floats a) {
  a = Max(a, InQuads<1, 0, 3, 2>(a));
  return Max(a, InQuads<2, 3, 0, 1>(a));
}

// Of the lanes in the mask.
EP2_ALWAYS_INLINE float Greatest(Mask mask, Floats a) {
  a = GreatestInQuads(Where(mask, a, -kFar));
  return std::max(a[0], a[4]);
}
EP2_ALWAYS_INLINE float Least(Mask mask, Floats a) {
  return -Greatest(mask, -a);
}

EP2_ALWAYS_INLINE Floats Load(const float* from) {
  Floats lanes;
  EP2_EACH_PART(
      std::memcpy(&lanes.part[i], from + i * kPartLanes, 4 * kPartLanes));
  return lanes;
}
EP2_ALWAYS_INLINE Ints Load(const int32_t* from) {
  Ints lanes;
  EP2_EACH_PART(
      std::memcpy(&lanes.part[i], from + i * kPartLanes, 4 * kPartLanes));
  return lanes;
}
template <typename Lanes, typename Number>
EP2_ALWAYS_INLINE void Store(Lanes lanes, Number* to) {
  static_assert(sizeof(Number) == 4);
  EP2_EACH_PART(
      std::memcpy(to + i * kPartLanes, &lanes.part[i], 4 * kPartLanes));
}

// Gives the lanes of a mask in the order of their values, without a branch.
// Each value has its lane in its last bits, so it is rounded a little.
class Ranking {
 public:
  struct Entry {
    float value;  // positive, and kFar once no lane is left
    int lane;
  };

  Ranking() = default;
  EP2_ALWAYS_INLINE Ranking(Mask mask, Floats values) {
    static constexpr int32_t kNumbers[kLanes] = {0, 1, 2, 3, 4, 5, 6, 7};
    const Ints bits = BitsOf(Clamp(values, 1e-30f, 1e30f)) & -kLanes;
    keys_ = Where(mask, FromBits(bits | Load(kNumbers)), kFar);
  }

  EP2_ALWAYS_INLINE Entry First() const {
    Floats least = Min(keys_, InQuads<1, 0, 3, 2>(keys_));
    least = Min(least, InQuads<2, 3, 0, 1>(least));
    const float key = std::min(least[0], least[4]);
    int32_t bits;
    std::memcpy(&bits, &key, sizeof(bits));
    return {key, bits & (kLanes - 1)};
  }

  EP2_ALWAYS_INLINE void Remove(Entry entry) {
    keys_ = Where(keys_ == entry.value, kFar, keys_);
  }

 private:
  Floats keys_;
};

// One value for each quad.
EP2_ALWAYS_INLINE Floats ByQuad(float first, float second) {
  static constexpr int32_t kFirstQuad[kLanes] = {-1, -1, -1, -1, 0, 0, 0, 0};
  return Where(Load(kFirstQuad), Floats(first), Floats(second));
}
EP2_ALWAYS_INLINE Ints ByQuad(int32_t first, int32_t second) {
  static constexpr int32_t kFirstQuad[kLanes] = {-1, -1, -1, -1, 0, 0, 0, 0};
  return Where(Load(kFirstQuad), Ints(first), Ints(second));
}

// Reads words[at[lane]] and the word after it.
struct WordPairs {
  Ints first, second;
};
EP2_ALWAYS_INLINE WordPairs GatherPairs(const uint32_t* words,
                                        const int32_t* at) {
  uint64_t pairs[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    std::memcpy(&pairs[lane], words + at[lane], sizeof(uint64_t));
  }
#if EP2_KERNEL_HAS_AVX2
  const PairPart low[] = {{pairs[0], pairs[1], pairs[4], pairs[5]}};
  const PairPart high[] = {{pairs[2], pairs[3], pairs[6], pairs[7]}};
#else
  const PairPart low[] = {{pairs[0], pairs[1]}, {pairs[4], pairs[5]}};
  const PairPart high[] = {{pairs[2], pairs[3]}, {pairs[6], pairs[7]}};
#endif
  WordPairs result;
  EP2_EACH_PART(
      const auto a = FloatPart(low[i]), b = FloatPart(high[i]);
      result.first.part[i] =
          IntPart(EP2_SHUFFLE(a, b, 0, 2, kPartLanes, kPartLanes + 2));
      result.second.part[i] =
          IntPart(EP2_SHUFFLE(a, b, 1, 3, kPartLanes + 1, kPartLanes + 3)));
  return result;
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LANES_H_
