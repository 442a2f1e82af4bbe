// The draws of numpy.random.Generator that use 32 bits at a time.
#ifndef ENVPOOL2_GENERATOR_H_
#define ENVPOOL2_GENERATOR_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "envpool2/abi.h"
#include "envpool2/archive.h"
#include "envpool2/bytes.h"
#include "envpool2/random.h"

namespace ep2 {

class Generator {
 public:
  // The Pcg64, the spare half (uint32), and whether it is unused (uint8).
  static constexpr size_t kStateBytes = sizeof(Pcg64) + 5;

  void Seed(const ep2_seed& seed) {
    *this = {};
    bits_.Seed(seed);
  }

  double Random() { return bits_.Random(); }
  double Uniform(double low, double high) { return bits_.Uniform(low, high); }

  // Generator.integers(low, high), for low < high; also the index that
  // Generator.choice draws. Lemire's method.
  int32_t Integers(int32_t low, int32_t high) {
    const auto count = static_cast<uint32_t>(int64_t{high} - low);
    if (count == 1) return low;
    uint64_t scaled;
    uint32_t fraction;
    do {
      scaled = uint64_t{NextHalf()} * count;
      fraction = static_cast<uint32_t>(scaled);
    } while (fraction < count && fraction < -count % count);
    return static_cast<int32_t>(low + static_cast<int64_t>(scaled >> 32));
  }

  // Generator.shuffle(items), which draws by masking, unlike integers().
  template <typename Items>
  void Shuffle(Items& items) {
    for (auto count = static_cast<uint32_t>(items.size()); count > 1; --count) {
      const uint32_t mask = UINT32_MAX >> __builtin_clz(count - 1);
      uint32_t chosen;
      do {
        chosen = NextHalf() & mask;
      } while (chosen >= count);
      std::swap(items[count - 1], items[chosen]);
    }
  }

  void Snapshot(Archive& archive) {
    bits_.Snapshot(archive);
    archive.Field("spare", spare_);
    archive.Field("has_spare", has_spare_);
  }

  // The same bytes, for an env that has Save and Load in place of Snapshot.
  void Save(ByteWriter& out) const {
    uint8_t bytes[kStateBytes];
    Generator copy = *this;
    Archive::Save(copy, bytes, kStateBytes);
    out.Put(bytes);
  }

  void Load(ByteReader& in) {
    Archive::Load(*this, in.TakeBytes(kStateBytes), kStateBytes);
  }

 private:
  // Draws of 64 bits leave the spare half where it is.
  uint32_t NextHalf() {
    if (std::exchange(has_spare_, !has_spare_)) return spare_;
    const uint64_t both = bits_.Next();
    spare_ = static_cast<uint32_t>(both >> 32);
    return static_cast<uint32_t>(both);
  }

  Pcg64 bits_;
  uint32_t spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace ep2

#endif  // ENVPOOL2_GENERATOR_H_
