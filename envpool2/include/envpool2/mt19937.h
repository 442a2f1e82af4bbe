// The Mersenne Twister of std::mt19937 and numpy.random.RandomState, with a
// state that a snapshot can hold: that of std::mt19937 is only given as text.
#ifndef ENVPOOL2_MT19937_H_
#define ENVPOOL2_MT19937_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "envpool2/archive.h"

namespace ep2 {

// When the words of the state are renewed. The stream is the same either way,
// but the snapshots differ, so a task must keep to its choice.
enum class Renewal {
  kAllWords,  // every 624 draws, as in NumPy
  kOneWord,   // at each draw
};

template <Renewal kRenewal>
class Mt19937 {
 public:
  static constexpr uint32_t kWords = 624;
  using Words = std::array<uint32_t, kWords>;

  explicit Mt19937(uint32_t seed = 0) {
    words_[0] = seed;
    for (uint32_t i = 1; i < kWords; ++i) {
      words_[i] = 1812433253 * Folded(words_[i - 1]) + i;
    }
  }

  // Starts from these words, which are renewed before they are drawn.
  explicit Mt19937(const Words& words) : words_(words) {}

  // RandomState(key), for an array.
  template <size_t kLength>
  static Mt19937 FromKey(const uint32_t (&key)[kLength]) {
    static_assert(kLength <= kWords);
    Mt19937 twister(19650218);
    Words& words = twister.words_;
    uint32_t at = 1;
    const auto mix = [&](uint32_t multiplier, uint32_t addend) {
      words[at] = (words[at] ^ (Folded(words[at - 1]) * multiplier)) + addend;
      if (++at < kWords) return;
      words[0] = words[kWords - 1];
      at = 1;
    };
    for (uint32_t i = 0; i < kWords; ++i) {
      mix(1664525, key[i % kLength] + i % kLength);
    }
    for (uint32_t i = 1; i < kWords; ++i) mix(1566083941, -at);
    words[0] = kTopBit;
    return twister;
  }

  uint32_t Next() {
    if constexpr (kRenewal == Renewal::kAllWords) {
      if (next_ == kWords) RenewAll();
      return Tempered(words_[next_++]);
    } else {
      const uint32_t at = next_;
      next_ = (at + 1) % kWords;
      return Tempered(Renew(at));
    }
  }

  // random_sample() and uniform() of RandomState.
  double Random() {
    const uint64_t high = Next() >> 5;
    const uint64_t low = Next() >> 6;
    return static_cast<double>(high << 26 | low) * 0x1p-53;
  }
  double Uniform(double low, double high) {
    return low + (high - low) * Random();
  }

  // True of every seeded generator. Loaded words may be zeros, which stay so.
  bool HasFullPeriod() const {
    return std::any_of(words_.begin() + 1, words_.end(),
                       [](uint32_t word) { return word != 0; });
  }

  void Snapshot(Archive& archive) {
    archive.Field("words", words_);
    archive.Bounded("next", next_, 0, kAllAtOnce ? kWords : kWords - 1);
  }

 private:
  static constexpr bool kAllAtOnce = kRenewal == Renewal::kAllWords;
  static constexpr uint32_t kTopBit = 1u << 31, kLag = 397;

  static uint32_t Folded(uint32_t word) { return word ^ (word >> 30); }

  static uint32_t Tempered(uint32_t word) {
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ (word >> 18);
  }

  uint32_t Renew(uint32_t at) {
    const uint32_t joined =
        (words_[at] & kTopBit) | (words_[(at + 1) % kWords] & ~kTopBit);
    return words_[at] = words_[(at + kLag) % kWords] ^ (joined >> 1) ^
                        (joined & 1) * 0x9908b0df;
  }

  __attribute__((noinline)) void RenewAll() {
    for (uint32_t at = 0; at < kWords; ++at) Renew(at);
    next_ = 0;
  }

  Words words_;
  uint32_t next_ = kAllAtOnce ? kWords : 0;
};

}  // namespace ep2

#endif  // ENVPOOL2_MT19937_H_
