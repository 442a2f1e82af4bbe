// SPDX-License-Identifier: GPL-2.0-only
// The coprocessor in the cartridge of Pitfall II, as ALE has it.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_DPC_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_DPC_H_

#include <cstdint>

#include "envpool2/archive.h"

namespace ep2::atari {

class Dpc {
 public:
  void Reset() {
    music_cycle_ = 0;
    music_fraction_ = 0;
  }

  void Rebase(uint32_t cycles) { music_cycle_ -= cycles; }

  void Tick() { random_ = random_ << 1 | !__builtin_parity(random_ & 0xb8); }

  // `address` is below 0x40, and `graphics` is the chip's 2 KB.
  uint8_t Read(int address, uint32_t cycles, const uint8_t* graphics) {
    const int index = address & 7;
    Fetcher& fetcher = fetchers_[index];
    if ((fetcher.counter & 255) == fetcher.top) {
      fetcher.flag = 255;
    } else if ((fetcher.counter & 255) == fetcher.bottom) {
      fetcher.flag = 0;
    }
    const int function = address >> 3;
    const uint8_t data = graphics[2047 - fetcher.counter];
    uint8_t value = 0;
    if (function == 0) value = index < 4 ? random_ : Amplitude(cycles);
    if (function == 1) value = data;
    if (function == 2) value = data & fetcher.flag;
    if (function == 7) value = fetcher.flag;
    if (!fetcher.plays) fetcher.counter = (fetcher.counter - 1) & 2047;
    return value;
  }

  // `address` is from 0x40 to 0x7f.
  void Write(int address, uint8_t value) {
    const int index = address & 7;
    Fetcher& fetcher = fetchers_[index];
    switch (address >> 3 & 7) {
      case 0:
        fetcher.top = value;
        fetcher.flag = 0;
        break;
      case 1:
        fetcher.bottom = value;
        break;
      case 2:
        fetcher.SetLow(fetcher.plays ? fetcher.top : value);
        break;
      case 3:
        fetcher.counter = (value & 7) << 8 | (fetcher.counter & 255);
        fetcher.plays = index >= kFirstVoice && (value & 0x10);
        break;
      case 6:
        random_ = 1;
    }
  }

  void Snapshot(Archive& archive) {
    for (Fetcher& fetcher : fetchers_) {
      archive.Bounded(fetcher.counter, 0, 2047);
      archive(fetcher.top, fetcher.bottom, fetcher.flag, fetcher.plays);
    }
    archive(random_, music_cycle_);
    double fraction = music_fraction_;
    archive(fraction);
    archive.Require(-1 < fraction && fraction < 1, "music clock");
    music_fraction_ = fraction;
  }

 private:
  static constexpr int kFirstVoice = 5;

  struct Fetcher {
    void SetLow(uint8_t low) { counter = (counter & 0x700) | low; }
    uint16_t counter;
    uint8_t top, bottom, flag;
    bool plays;
  };

  uint8_t Amplitude(uint32_t cycles) {
    const int32_t elapsed = cycles - music_cycle_;
    music_cycle_ = cycles;
    const double ticks = 15750.0 * elapsed / 1193191.66666667 + music_fraction_;
    const int whole = static_cast<int>(ticks);
    music_fraction_ = ticks - whole;
    int amplitude = 0;
    for (int index = kFirstVoice; index < 8; ++index) {
      Fetcher& voice = fetchers_[index];
      if (!voice.plays) continue;
      if (whole > 0) {
        const int period = voice.top + 1;
        int low = voice.top ? (voice.counter & 255) - whole % period : 0;
        if (low < 0) low += period;
        if (low <= voice.bottom) {
          voice.flag = 0;
        } else if (low <= voice.top) {
          voice.flag = 255;
        }
        voice.SetLow(low);
      }
      if (voice.flag) amplitude += index - 1;  // The voices weigh 4, 5 and 6.
    }
    return amplitude;
  }

  Fetcher fetchers_[8] = {};
  uint8_t random_ = 1;
  uint32_t music_cycle_ = 0;
  double music_fraction_ = 0;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_DPC_H_
