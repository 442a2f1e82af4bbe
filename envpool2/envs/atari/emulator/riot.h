// SPDX-License-Identifier: GPL-2.0-only
// The timer and the ports of the 6532, as ALE has them.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_RIOT_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_RIOT_H_

#include <cstdint>

#include "envpool2/archive.h"

namespace ep2::atari {

struct RiotInputs {
  uint8_t joysticks, switches;
};

class Riot {
 public:
  void Reset(uint32_t random) {
    *this = Riot();
    start_ = 25 + random % 75;
    shift_ = 6;
  }

  void Rebase(uint32_t cycles) {
    set_at_ -= cycles;
    first_late_read_ -= cycles;
  }

  uint8_t Read(uint16_t address, uint32_t cycles, const RiotInputs& inputs) {
    switch (address & 7) {
      case 0:
        return inputs.joysticks;
      case 1:
        return direction_;
      case 2:
        return inputs.switches;
      case 3:
        return 0;
      case 4:
      case 6:
        return ReadTimer(cycles);
      default:
        return Timer(cycles) >= 0 || read_late_ ? 0 : 0x80;
    }
  }

  void Write(uint16_t address, uint8_t value, uint32_t cycles) {
    if ((address & 7) == 1) direction_ = value;
    if ((address & 0x14) != 0x14) return;
    static constexpr uint8_t kShifts[] = {0, 3, 6, 10};
    start_ = value;
    shift_ = kShifts[address & 3];
    set_at_ = cycles;
    read_late_ = false;
  }

  // Negative once it has run out.
  int32_t Timer(uint32_t cycles) const {
    return start_ - (Elapsed(cycles) >> shift_) - 1;
  }

  // For how many cycles from now the timer is at least `floor`, if positive.
  int64_t CyclesAtOrAbove(int floor, uint32_t cycles) const {
    return (start_ - floor) * (int64_t{1} << shift_) - Elapsed(cycles);
  }

  void Snapshot(Archive& archive) {
    archive(start_, direction_, read_late_, set_at_, first_late_read_);
    archive.Bounded(shift_, 0, 10);
  }

 private:
  uint32_t Elapsed(uint32_t cycles) const { return cycles - 1 - set_at_; }

  uint8_t ReadTimer(uint32_t cycles) {
    if (const int32_t timer = Timer(cycles); timer >= 0) return timer;
    const uint32_t length = start_ << shift_;
    const int32_t left = length - Elapsed(cycles) - 1;
    if (left <= -2 && !read_late_) {
      read_late_ = true;
      first_late_read_ = cycles;
    }
    if (!read_late_) return left;
    const uint32_t lateness = first_late_read_ - (set_at_ + length);
    return start_ - (Elapsed(cycles) >> shift_) - lateness;
  }

  uint32_t set_at_, first_late_read_;
  uint8_t start_, shift_, direction_;
  bool read_late_;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_RIOT_H_
