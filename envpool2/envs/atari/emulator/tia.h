// SPDX-License-Identifier: GPL-2.0-only
// The video chip, with the timing and the quirks of ALE's.
//
// ALE paints up to the beam at every access. Here a write only changes its
// object's plane from the beam on, and a line is painted once, when it ends.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_TIA_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_TIA_H_

#include <algorithm>
#include <cstdint>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/shapes.h"

namespace ep2::atari {

// clang-format off
enum TiaRegister {
  kVsync, kVblank, kWsync, kRsync, kNusiz0, kNusiz1, kColup0, kColup1,
  kColupf, kColubk, kCtrlpf, kRefp0, kRefp1, kPf0, kPf1, kPf2,
  kResp0, kResp1, kResm0, kResm1, kResbl, kAudc0, kAudc1, kAudf0,
  kAudf1, kAudv0, kAudv1, kGrp0, kGrp1, kEnam0, kEnam1, kEnabl,
  kHmp0, kHmp1, kHmm0, kHmm1, kHmbl, kVdelp0, kVdelp1, kVdelbl,
  kResmp0, kResmp1, kHmove, kHmclr, kCxclr, kUnusedRegister,
};
// clang-format on

// Without the mirrors, and with all that do nothing to the picture as one.
constexpr int TiaRegisterAt(int address) {
  const int at = address & 0x3f;
  const bool sound = kAudc0 <= at && at <= kAudv1;
  return sound || at == kRsync || at > kCxclr ? kUnusedRegister : at;
}

struct Television {
  int first_line;
  int rows;
  bool pal;
  bool hmove_blanks;
};

// The levels on the pins that the TIA reads.
struct TiaInputs {
  static constexpr int32_t kNever = -1, kAlways = -2;
  int32_t cycles_to_charge[4];
  bool fire[2];
};

class Tia {
 public:
  enum class Drawing : uint8_t {
    // These two are exact only if the frame gets to the end of the picture.
    kNothing,
    kLines,
    // Also what ALE paints past the beam, which shows in a frame cut short.
    kEachAccess,
  };

  struct Canvas {
    uint8_t* pixels;
    uint8_t* changed_rows;
  };

  void Reset(const Television& television);
  // Returns the cycle count that the new frame begins with.
  uint32_t StartFrame(uint32_t cycles);
  // Before and after each run of the CPU.
  void Resume(Drawing drawing, Canvas canvas);
  void Pause(uint32_t cycles);
  // Dims the rows that an unfinished frame has not reached, once.
  void GreyOut(uint32_t cycles, Canvas canvas);

  bool in_frame() const { return in_frame_; }
  bool picture_done() const { return line_start_ == kNoLine; }

  uint8_t Read(uint16_t address, uint32_t cycles, uint8_t bus,
               const TiaInputs& inputs) {
    const int at = address & 15;
    if (at < 8) return ReadCollisions(at, cycles) << 6 | (bus & 0x3f);
    if (cycles >= idle_until_) CatchUp(int64_t{cycles} * 3);
    return IsHigh(at - 8, cycles, inputs) << 7 | (bus & 0x3f);
  }

  // Both return the cycle count, which WSYNC advances.
  uint32_t Write(uint16_t address, uint8_t value, uint32_t cycles);
  template <int kRegister>
  [[gnu::noinline]] uint32_t Write(uint8_t value, uint32_t cycles);

  // Two shorter ways to write. After false, nothing has changed.
  // The first is for a write that leaves the picture as it is.
  template <int kRegister>
  [[gnu::always_inline]] bool TryIdleWrite(uint8_t value, uint32_t cycles) {
    constexpr int k = kRegister;
    if (__builtin_expect(cycles >= idle_until_, false)) return false;
    if constexpr ((kHmp0 <= k && k <= kHmbl) || k == kHmclr) {
      if (NeedsCare<k>(value, cycles, 0)) return false;
      Apply<k>(value, cycles, 0);
      return true;
    }
    return ChangesNothing<k>(value);
  }

  // The second is for a change within the line that the beam was last in.
  template <int kRegister>
  [[gnu::always_inline]] bool TryWrite(uint8_t value, uint32_t cycles) {
    const int64_t clock = EffectClock<kRegister>(cycles);
    if (clock >= deadline_) return false;
    // beam_ may stay behind: the next instruction's access is later anyway.
    const int64_t beam = std::max(beam_, clock);
    if (NeedsCare<kRegister>(value, cycles, beam)) return false;
    Apply<kRegister>(value, cycles, beam - line_start_);
    return true;
  }

  static uint32_t NextLine(uint32_t cycles) {
    return (cycles + kCyclesPerLine - 1) / kCyclesPerLine * kCyclesPerLine;
  }

  void Snapshot(Archive& archive);

 private:
  enum Object { kP0, kP1, kM0, kM1, kBall, kField, kObjects };
  enum Colour { kPlayer0, kPlayer1, kPlayfield, kBackground };
  enum Control { kMirror = 1, kScore = 2, kPriority = 4 };
  // The starfield of Cosmic Ark widens and hides missile 0 in turns.
  enum Star : uint8_t { kPlain, kWide, kHidden };
  static constexpr int64_t kNoLine = int64_t{1} << 40;
  static constexpr int kHmoveBlankEnd = kBlankClocks + 8;

  template <int kRegister>
  static int64_t EffectClock(uint32_t cycles) {
    const int64_t clock = int64_t{cycles} * 3;
    switch (kRegister) {
      case kVblank:
      case kRefp0:
      case kRefp1:
      case kGrp0:
      case kGrp1:
        return clock + 1;
      case kNusiz0:
      case kNusiz1:
      case kResm0:
      case kResm1:
        return clock + 8;
      case kPf0:
      case kPf1:
      case kPf2:
        return (clock + 5) & ~int64_t{3};
      default:
        return clock;
    }
  }

  template <int kRegister>
  [[gnu::always_inline]] bool ChangesNothing(uint8_t value) const {
    constexpr int k = kRegister;
    if constexpr (k == kVblank) {
      return value == vblank_;
    } else if constexpr (k == kNusiz0 || k == kNusiz1) {
      return value == sizes_[k - kNusiz0] && !unsettled_;
    } else if constexpr (kColup0 <= k && k <= kColubk) {
      return (value & 0xfe) == colour_[k - kColup0];
    } else if constexpr (k == kCtrlpf) {
      return value == control_ && !unsettled_;
    } else if constexpr (k == kRefp0 || k == kRefp1) {
      return (value >> 3 & 1) == (style_[k - kRefp0] & 1);
    } else if constexpr (kPf0 <= k && k <= kPf2) {
      return value == field_[k - kPf0];
    } else if constexpr (k == kGrp0 || k == kGrp1) {
      constexpr int i = k - kGrp0;
      return ((value ^ graphics_[i][0]) |
              (graphics_[1 - i][0] ^ graphics_[1 - i][1]) |
              (i == 1 ? ball_on_[0] ^ ball_on_[1] : 0)) == 0;
    } else if constexpr (k == kEnam0 || k == kEnam1) {
      return (value >> 1 & 1) == missile_on_[k - kEnam0];
    } else if constexpr (k == kEnabl) {
      return (value >> 1 & 1) == ball_on_[0];
    } else if constexpr (k == kVdelp0 || k == kVdelp1) {
      return (value & 1) == delayed_[k - kVdelp0];
    } else {
      return k == kWsync || k == kUnusedRegister;
    }
  }

  template <int kRegister>
  [[gnu::always_inline]] bool NeedsCare(uint8_t value, uint32_t cycles,
                                        int64_t beam) const {
    switch (kRegister) {
      case kColup0:
      case kColup1:
      case kColupf:
      case kColubk:
        return beam > paints_after_ &&
               colour_[(kRegister - kColup0) & 3] != (value & 0xfe);
      case kCtrlpf:
        return ((value ^ control_) & 7) || (value & kMirror) != mirrored_;
      case kHmm0:
        return motion_[kM0] == 7 && value >> 4 == 6;
      case kHmove:
        return cycles % kCyclesPerLine > 12 || unsettled_ ||
               (motion_[0] | motion_[1] | motion_[2] | motion_[3] | motion_[4]);
      case kVsync:
      case kVblank:
      case kResp0:
      case kResp1:
      case kResm0:
      case kResm1:
      case kResbl:
      case kResmp0:
      case kResmp1:
        return true;
      default:
        return false;
    }
  }

  // What a write does that needs no care; `x` is the beam's clock in its line.
  template <int kRegister>
  [[gnu::always_inline]] void Apply(uint8_t value, uint32_t cycles, int64_t x) {
    constexpr int k = kRegister;
    if constexpr (k == kNusiz0 || k == kNusiz1) {
      constexpr int i = k - kNusiz0;
      sizes_[i] = value;
      skips_first_[i] = false;
      if (i == 0) star_ = kPlain;
      Place(kP0 + i, x);
      Place(kM0 + i, x);
    } else if constexpr (kColup0 <= k && k <= kColubk) {
      colour_[k - kColup0] = value & 0xfe;
      last_change_ = x;
    } else if constexpr (k == kCtrlpf) {
      control_ = value;
      Place(kBall, x);
    } else if constexpr (k == kRefp0 || k == kRefp1) {
      constexpr int i = k - kRefp0;
      style_[i] = (style_[i] & ~1) | (value >> 3 & 1);
      Show(kP0 + i, x);
    } else if constexpr (kPf0 <= k && k <= kPf2) {
      field_[k - kPf0] = value;
      Show(kField, x);
    } else if constexpr (k == kGrp0 || k == kGrp1) {
      constexpr int i = k - kGrp0;
      graphics_[i][0] = value;
      graphics_[1 - i][1] = graphics_[1 - i][0];
      if (!delayed_[i]) Show(kP0 + i, x);
      if (delayed_[1 - i]) Show(kP1 - i, x);
      if (i == 1) ball_on_[1] = ball_on_[0];
      if (i == 1 && ball_delayed_) Show(kBall, x);
    } else if constexpr (k == kEnam0 || k == kEnam1) {
      missile_on_[k - kEnam0] = value & 2;
      Show(kM0 + k - kEnam0, x);
    } else if constexpr (k == kEnabl) {
      ball_on_[0] = value & 2;
      Show(kBall, x);
    } else if constexpr (kHmp0 <= k && k <= kHmbl) {
      motion_[k - kHmp0] = value >> 4;
    } else if constexpr (k == kVdelp0 || k == kVdelp1) {
      delayed_[k - kVdelp0] = value & 1;
      Show(kP0 + k - kVdelp0, x);
    } else if constexpr (k == kVdelbl) {
      ball_delayed_ = value & 1;
      Show(kBall, x);
    } else if constexpr (k == kHmove) {
      hmove_blank_ |= television_.hmove_blanks;
      last_hmove_ = StockClock(cycles);
    } else if constexpr (k == kHmclr) {
      std::fill_n(motion_, kField, 0);
    } else if constexpr (k == kCxclr) {
      collisions_ = 0;
      last_change_ = x;
      counted_ = std::max<int64_t>(x, kBlankClocks);
    }
  }

  // After a change of the object's position or size.
  [[gnu::always_inline]] void Place(int object, int64_t x) {
    const int at = position_[object], i = object & 1;
    if (object <= kP1) {
      const int copies = sizes_[i] & 7;
      const int stretch = copies == 5 ? 1 : copies == 7 ? 2 : 0;
      reach_[object] = shapes.player[skips_first_[i]][copies][at];
      style_[i] = 2 * stretch + (style_[i] & 1);
      turn_[i] = (at + (stretch != 0)) & 31;
    } else if (object == kBall) {
      reach_[object] = shapes.missile[0][control_ >> 4 & 3][at];
    } else if (object == kM0 && star_ == kHidden) {
      reach_[object] = Plane{};
    } else {
      const int width = (sizes_[i] >> 4 & 3) | (i == 0 && star_ == kWide);
      reach_[object] = shapes.missile[sizes_[i] & 7][width][at];
    }
    Show(object, x);
  }

  // After a change of the object's graphics.
  [[gnu::always_inline]] void Show(int object, int64_t x) {
    const int i = object & 1;
    Plane plane;
    if (object <= kP1) {
      const uint32_t bits =
          shapes.pattern[style_[i]][graphics_[i][delayed_[i]]];
      plane = reach_[object] & (bits << turn_[i] | bits >> (-turn_[i] & 31));
    } else if (object == kField) {
      const auto& parts = shapes.playfield[mirrored_];
      plane = parts[0][field_[0]] | parts[1][field_[1]] | parts[2][field_[2]];
    } else {
      plane = reach_[object] & -uint32_t{IsOn(object)};
    }
    last_change_ = x;
    now_[object] = plane;
    line_[object] ^= (line_[object] ^ plane) & shapes.from[x];
  }

  [[gnu::always_inline]] bool IsOn(int object) const {
    const int i = object & 1;
    if (object <= kP1) return graphics_[i][delayed_[i]] != 0;
    if (object == kBall) return ball_on_[ball_delayed_];
    if (object == kField) return (field_[0] >> 4 | field_[1] | field_[2]) != 0;
    return missile_on_[i] & !missile_locked_[i];
  }

  void Shift(int object, int pixels) {
    position_[object] =
        static_cast<unsigned>(position_[object] + pixels + kScreenWidth) %
        kScreenWidth;
  }

  // ALE counts from the frame's first instruction, and this class from the
  // start of that instruction's line.
  uint32_t StockClock(uint32_t cycles) const {
    return 3 * (cycles - first_cycle_);
  }

  bool IsHigh(int pin, uint32_t cycles, const TiaInputs& inputs) const {
    if (pin >= 4) return pin < 6 && !inputs.fire[pin - 4];
    const int32_t needed = inputs.cycles_to_charge[pin];
    return needed == TiaInputs::kAlways ||
           (needed != TiaInputs::kNever && !(vblank_ & 0x80) &&
            cycles - first_cycle_ > dump_end_cycle_ + needed);
  }

  // tia_registers.cc
  int ReadCollisions(int index, uint32_t cycles);
  void Sync(uint8_t value, uint32_t cycles);
  void Blank(uint8_t value, uint32_t cycles, int x);
  void SetControl(uint8_t value, uint32_t cycles, int x);
  void ResetPlayer(int player, uint32_t cycles, int x);
  void ResetMissileOrBall(int object, uint32_t cycles, int x);
  void LockMissile(int missile, bool locked, int x);
  void Move(uint32_t cycles, int x);

  // tia_beam.cc
  // Brings the picture up to `clock`. Returns the beam's clock in its line.
  int CatchUp(int64_t clock) {
    if (clock >= deadline_) return CatchUpLines(clock);
    beam_ = std::max(beam_, clock);
    return beam_ - line_start_;
  }
  int CatchUpLines(int64_t clock);
  void FinishLine();
  void Settle();
  void StartLine(int64_t clock);
  void ShowAllAsNow();
  void Schedule();
  void PlaceAll();
  void CountCollisionsTo(int x);
  void CountSpan(int x);  // The same, inline.
  void PaintTo(int x);
  template <bool kWholeLine>
  void Paint(int from, int to);
  void RepeatRow();
  void PaintPastBeam(int from, int to);
  int ObjectsOn() const;
  int64_t OverflowClock() const {
    return ((television_.pal ? 342 : 290) + 1) * kClocksPerLine;
  }

  // Each object as it is now, and as the present line has shown it so far.
  Plane now_[kObjects], line_[kObjects];
  Plane reach_[kField];

  // Accesses from this clock on cannot take the short way.
  int64_t deadline_;
  // A change of colour after this clock first paints the line so far.
  int64_t paints_after_;
  // Up to this cycle, an access that changes no pixel need not catch up.
  uint32_t idle_until_;
  int64_t line_start_, beam_;
  // The clock of the last change to the picture, from the start of the line.
  int32_t last_change_;
  // The line's clocks up to which it is painted, and its collisions are known.
  int32_t painted_, counted_;
  int32_t row_;
  Canvas canvas_;
  Drawing drawing_;
  Television television_;

  uint8_t colour_[4], field_[3], sizes_[2], control_, vblank_;
  // [player][the copy that shows when delayed]
  uint8_t graphics_[2][2];
  uint8_t position_[kField], motion_[kField];
  uint8_t style_[2], turn_[2];
  bool delayed_[2], skips_first_[2], missile_on_[2], missile_locked_[2];
  bool ball_on_[2], ball_delayed_, mirrored_, hmove_blank_;
  bool blanked_above_, starfield_;
  uint8_t star_, star_phase_;
  // The end of the line has something to change.
  bool unsettled_;
  uint16_t collisions_;

  bool in_frame_, greyed_, colour_lost_;
  uint32_t first_cycle_;
  // These three count as StockClock does.
  uint32_t vsync_end_, last_hmove_, dump_end_cycle_;
};

template <int kRegister>
uint32_t Tia::Write(uint8_t value, uint32_t cycles) {
  constexpr int k = kRegister;
  if (k != kWsync && TryIdleWrite<k>(value, cycles)) return cycles;
  const int x = CatchUp(EffectClock<k>(cycles));
  if (int64_t{cycles} * 3 >= OverflowClock()) in_frame_ = false;
  if constexpr (k == kWsync) {
    return NextLine(cycles);
  } else if constexpr (k == kVsync) {
    Sync(value, cycles);
  } else if constexpr (k == kVblank) {
    Blank(value, cycles, x);
  } else if constexpr (k == kCtrlpf) {
    SetControl(value, cycles, x);
  } else if constexpr (k == kResp0 || k == kResp1) {
    ResetPlayer(k - kResp0, cycles, x);
  } else if constexpr (kResm0 <= k && k <= kResbl) {
    ResetMissileOrBall(k - kResp0, cycles, x);
  } else if constexpr (k == kResmp0 || k == kResmp1) {
    LockMissile(k - kResmp0, value & 2, x);
  } else if constexpr (k == kHmove) {
    Move(cycles, x);
  } else {
    if (NeedsCare<k>(value, cycles, beam_)) {
      if (k != kHmm0) {
        PaintTo(x);
      } else if (StockClock(cycles) - last_hmove_ == 21 * 3) {
        starfield_ = unsettled_ = true;
        star_phase_ = 0;
      }
    }
    Apply<k>(value, cycles, x);
  }
  return cycles;
}

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_TIA_H_
