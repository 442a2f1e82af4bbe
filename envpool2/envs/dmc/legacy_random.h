// The stream of numpy.random.RandomState(seed): a Mersenne Twister.
#ifndef ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_
#define ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_

#include <cstdint>

#include "envpool2/abi.h"
#include "envpool2/archive.h"
#include "envpool2/mt19937.h"

namespace ep2::dmc {

class LegacyRandom {
 public:
  // RandomState takes no integer from 2**32 on. Such a seed counts as the
  // array of its four words.
  void Seed(const ep2_seed& seed);

  // After a load that throws, the generator must not be used.
  void Snapshot(Archive& archive);

  double Random() { return twister_.Random(); }
  double Uniform(double low, double high) {
    return twister_.Uniform(low, high);
  }
  double Normal();
  // randint(count)
  uint32_t Below(uint32_t count);
  // randn(count), divided by its norm.
  void Direction(double* vector, int count);

 private:
  using Twister = Mt19937<Renewal::kAllWords>;

  Twister twister_;
  uint32_t has_spare_normal_ = 0;
  double spare_normal_ = 0;
};

// With the roundings that np.linalg.norm has on x86-64 without AVX-512, which
// those of mju_norm differ from.
double Norm(const double* vector, int count);
void Normalize(double* vector, int count);

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_LEGACY_RANDOM_H_
