// The stream of numpy.random.RandomState(seed): a Mersenne Twister.
#ifndef ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_
#define ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_

#include <cstdint>

#include "envpool2/abi.h"

namespace ep2::dmc {

// Its 2,512 bytes are part of saved states, which rules out std::mt19937.
class LegacyRandom {
 public:
  // RandomState takes no integer from 2**32 on. Such a seed counts as the
  // array of its four words.
  void Seed(const ep2_seed& seed);

  // Whether loaded bytes are a state that Seed can lead to.
  bool IsValid() const;

  double Random();
  double Uniform(double low, double high) {
    return low + (high - low) * Random();
  }
  double Normal();
  // randint(count)
  uint32_t Below(uint32_t count);
  // randn(count), divided by its norm.
  void Direction(double* vector, int count);

 private:
  static constexpr uint32_t kWords = 624;

  void FillFrom(uint32_t word);
  void Absorb(const ep2_seed& seed);
  void Twist();
  uint32_t Next();

  uint32_t words_[kWords] = {};
  uint32_t next_word_ = 0;
  uint32_t has_spare_normal_ = 0;
  uint64_t spare_normal_bits_ = 0;
};

// With the roundings of np.linalg.norm, which those of mju_norm differ from.
double Norm(const double* vector, int count);
void Normalize(double* vector, int count);

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_
