// SPDX-License-Identifier: GPL-2.0-only
// What reads and writes do to the TIA, beyond the short ways in tia.h.
#include <array>
#include <utility>

#include "envpool2/envs/atari/emulator/stock_tables.h"
#include "envpool2/envs/atari/emulator/tia.h"

namespace ep2::atari {
namespace {

using ale::stella::TIA;

constexpr uint32_t kNoSync = 0x7fffffff;

template <int kRegister>
uint32_t WriteTo(Tia& tia, uint8_t value, uint32_t cycles) {
  return tia.Write<kRegister>(value, cycles);
}

template <int... kAddress>
constexpr auto WriterAtEach(std::integer_sequence<int, kAddress...>) {
  return std::array{WriteTo<TiaRegisterAt(kAddress)>...};
}

}  // namespace

void Tia::Reset(const Television& television) {
  // ALE leaves a frame open, which then goes on from line 0.
  const bool in_frame = in_frame_, greyed = greyed_;
  *this = Tia();
  in_frame_ = in_frame;
  greyed_ = greyed;
  television_ = television;
  vsync_end_ = kNoSync;
  PlaceAll();
  StartLine(0);
}

uint32_t Tia::StartFrame(uint32_t cycles) {
  vsync_end_ -= StockClock(cycles);
  last_hmove_ -= StockClock(cycles);
  dump_end_cycle_ -= cycles - first_cycle_;
  first_cycle_ = cycles % kCyclesPerLine;
  in_frame_ = true;
  greyed_ = false;
  row_ = last_change_ = 0;
  StartLine(television_.first_line * kClocksPerLine);
  return first_cycle_;
}

int Tia::ReadCollisions(int index, uint32_t cycles) {
  CountCollisionsTo(CatchUp(int64_t{cycles} * 3));
  return collisions_ >> 2 * index & 3;
}

uint32_t Tia::Write(uint16_t address, uint8_t value, uint32_t cycles) {
  static constexpr auto kWriters =
      WriterAtEach(std::make_integer_sequence<int, 64>());
  return kWriters[address & 0x3f](*this, value, cycles);
}

void Tia::Sync(uint8_t value, uint32_t cycles) {
  const uint32_t clock = StockClock(cycles);
  if (value & 2) {
    vsync_end_ = clock + kClocksPerLine;
  } else if (static_cast<int32_t>(clock) >= static_cast<int32_t>(vsync_end_)) {
    vsync_end_ = kNoSync;
    in_frame_ = false;
  }
}

void Tia::Blank(uint8_t value, uint32_t cycles, int x) {
  if ((value ^ vblank_) & 2) {
    PaintTo(x);
    CountCollisionsTo(x);
    last_change_ = x;
  }
  if (vblank_ & ~value & 0x80) dump_end_cycle_ = cycles - first_cycle_;
  vblank_ = value;
}

void Tia::SetControl(uint8_t value, uint32_t cycles, int x) {
  if ((value ^ control_) & (kScore | kPriority)) PaintTo(x);
  Apply<kCtrlpf>(value, cycles, x);
  if (cycles % kCyclesPerLine * 3 < kBlankClocks + 79) {
    mirrored_ = value & kMirror;
    Show(kField, x);
  } else {
    unsettled_ = true;
  }
  Schedule();
}

void Tia::ResetPlayer(int player, uint32_t cycles, int x) {
  const int pixel = cycles % kCyclesPerLine * 3 - kBlankClocks;
  const int position = pixel < 0 ? 3 : (pixel + 5) % kScreenWidth;
  // 1: a copy is being drawn; -1: one is about to be.
  const int when =
      TIA::ourPlayerPositionResetWhenTable[sizes_[player] & 7]
                                          [position_[player]][position];
  if (when == 1) x = CatchUp(int64_t{cycles} * 3 + 11);
  position_[player] = position;
  skips_first_[player] = when != -1;
  unsettled_ = true;
  Place(player, x);
}

void Tia::ResetMissileOrBall(int object, uint32_t cycles, int x) {
  // ALE's special cases, for resets while an HMOVE is still moving things.
  static constexpr struct {
    int object;
    uint32_t cycles_since_hmove;
    int clock, position;
  } kSpecial[] = {{kM0, 20, 69, 8},    {kM1, 3, 18, 3},   {kBall, 18, 60, 10},
                  {kBall, 18, 69, 10}, {kBall, 3, 18, 3}, {kBall, 7, 30, 6},
                  {kBall, 6, 27, 5}};
  const int clock = cycles % kCyclesPerLine * 3, pixel = clock - kBlankClocks;
  position_[object] = pixel < 0 ? 2 : (pixel + 4) % kScreenWidth;
  for (const auto& special : kSpecial) {
    if (special.object == object && special.clock == clock &&
        special.cycles_since_hmove * 3 == StockClock(cycles) - last_hmove_) {
      position_[object] = special.position;
    }
  }
  if (object == kM0) star_ = kPlain;
  Place(object, x);
}

void Tia::LockMissile(int missile, bool locked, int x) {
  if (missile_locked_[missile] && !locked) {
    const int half_width = 4 << style_[missile] / 2;
    position_[kM0 + missile] = (position_[missile] + half_width) % kScreenWidth;
    if (missile == 0) star_ = kPlain;
  }
  missile_locked_[missile] = locked;
  Place(kM0 + missile, x);
}

void Tia::Move(uint32_t cycles, int x) {
  const int cycle = cycles % kCyclesPerLine;
  if (television_.hmove_blanks && TIA::ourHMOVEBlankEnableCycles[cycle]) {
    PaintTo(x);  // At the end of a line, the blank is for the next one.
    hmove_blank_ = true;
  }
  last_hmove_ = StockClock(cycles);
  const bool reshaped[kField] = {skips_first_[0], skips_first_[1],
                                 star_ != kPlain};
  skips_first_[0] = skips_first_[1] = starfield_ = false;
  star_ = kPlain;
  unsettled_ = mirrored_ != (control_ & kMirror);
#pragma GCC unroll 5
  for (int object = 0; object < kField; ++object) {
    const int pixels = TIA::ourCompleteMotionTable[cycle][motion_[object]];
    if (pixels == 0 && !reshaped[object]) continue;
    Shift(object, pixels);
    Place(object, x);
  }
}

void Tia::Snapshot(Archive& archive) {
  archive(colour_, field_, sizes_, control_, vblank_, graphics_, collisions_);
  for (int object = 0; object < kField; ++object) {
    archive.Bounded(position_[object], 0, kScreenWidth - 1);
    archive.Bounded(motion_[object], 0, 15);
  }
  for (int i : {0, 1}) {
    bool reflected = style_[i] & 1;
    archive(reflected, delayed_[i], skips_first_[i], missile_on_[i],
            missile_locked_[i], ball_on_[i]);
    style_[i] = (style_[i] & ~1) | reflected;
  }
  archive(ball_delayed_, mirrored_, hmove_blank_, starfield_);
  archive.Bounded(star_, kPlain, kHidden);
  archive.Bounded(star_phase_, 0, 3);
  archive(in_frame_, greyed_, colour_lost_, first_cycle_, vsync_end_,
          last_hmove_, dump_end_cycle_);

  // The beam's clock in the frame, or -1 after the picture, and its row.
  const int lines = television_.first_line + television_.rows;
  int32_t beam = picture_done() ? -1 : beam_, row = picture_done() ? 0 : row_;
  archive.Bounded(beam, -1, lines * kClocksPerLine - 1);
  archive.Bounded(row, 0, lines);
  if (!archive.loading()) return;
  row_ = row;
  unsettled_ = true;
  PlaceAll();
  StartLine(beam < 0 ? kNoLine : beam - beam % kClocksPerLine);
  if (beam < 0) return;
  beam_ = beam;
  last_change_ = kClocksPerLine;
  painted_ = counted_ = std::max(beam % kClocksPerLine, kBlankClocks);
}

}  // namespace ep2::atari
