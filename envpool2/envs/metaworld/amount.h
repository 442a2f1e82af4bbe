// A part of a reward, with the reference's rounding.
//
// NumPy gives float32 for a float32 and a Python float. So whatever the
// reference computes from the gripper's action is rounded to float32 at each
// operation, which can move a reward by more than 1e-6.
#ifndef ENVPOOL2_ENVS_METAWORLD_AMOUNT_H_
#define ENVPOOL2_ENVS_METAWORLD_AMOUNT_H_

#include <functional>

namespace ep2::metaworld {

class Amount {
 public:
  Amount(double value = 0) : value_(value) {}

  static Amount Float32(float value) {
    Amount amount(value);
    amount.is_float32_ = true;
    return amount;
  }

  double value() const { return value_; }

  friend Amount operator+(Amount a, Amount b) { return Of<std::plus>(a, b); }
  friend Amount operator-(Amount a, Amount b) { return Of<std::minus>(a, b); }
  friend Amount operator/(Amount a, Amount b) { return Of<std::divides>(a, b); }
  friend Amount operator*(Amount a, Amount b) {
    return Of<std::multiplies>(a, b);
  }
  Amount& operator+=(Amount other) { return *this = *this + other; }

 private:
  template <template <typename> typename Operation>
  static Amount Of(Amount a, Amount b) {
    if (!a.is_float32_ && !b.is_float32_) {
      return Operation<double>()(a.value_, b.value_);
    }
    return Float32(Operation<float>()(a.value_, b.value_));
  }

  double value_;
  bool is_float32_ = false;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_AMOUNT_H_
