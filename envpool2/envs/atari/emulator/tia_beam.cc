// SPDX-License-Identifier: GPL-2.0-only
// How the TIA's planes become pixels and collisions.
#include <cstring>
#include <utility>

#include "envpool2/envs/atari/emulator/tia.h"

namespace ep2::atari {

void Tia::Resume(Drawing drawing, Canvas canvas) {
  drawing_ = drawing;
  canvas_ = canvas;
  const bool careful = drawing == Drawing::kEachAccess && !picture_done();
  idle_until_ = careful ? 0 : OverflowClock() / 3;
  Schedule();
}

void Tia::Pause(uint32_t cycles) {
  // A PAL set loses its colours after a frame with an odd number of lines.
  if (!in_frame_) colour_lost_ = television_.pal && cycles / kCyclesPerLine & 1;
}

void Tia::GreyOut(uint32_t cycles, Canvas canvas) {
  if (greyed_) return;
  greyed_ = true;
  const int reached = cycles / kCyclesPerLine - television_.first_line;
  for (int row = std::max(reached, 0); row < television_.rows; ++row) {
    uint8_t* pixels = canvas.pixels + row * kScreenWidth;
    for (int x = 0; x < kScreenWidth; ++x) pixels[x] = (pixels[x] & 15) >> 1;
    canvas.changed_rows[row] = true;
  }
}

void Tia::PlaceAll() {
  for (int object = 0; object < kField; ++object) Place(object, 0);
  Show(kField, 0);
}

void Tia::StartLine(int64_t clock) {
  line_start_ = beam_ = clock;
  painted_ = counted_ = kBlankClocks;
  ShowAllAsNow();
  Schedule();
}

void Tia::ShowAllAsNow() {
#pragma GCC unroll 6
  for (int object = 0; object < kObjects; ++object) {
    line_[object] = now_[object];
  }
}

void Tia::Schedule() {
  deadline_ = std::min(line_start_ + kClocksPerLine, OverflowClock());
  paints_after_ = kNoLine;
  if (drawing_ == Drawing::kNothing || picture_done()) return;
  paints_after_ = line_start_ + kBlankClocks;
  // With both bits, the playfield's colour depends on all other objects.
  const bool both = (control_ & kScore) && (control_ & kPriority);
  if (both || drawing_ == Drawing::kEachAccess) deadline_ = 0;
}

int Tia::CatchUpLines(int64_t clock) {
  if (clock < television_.first_line * kClocksPerLine) {
    return beam_ - line_start_;
  }
  if (clock >= line_start_ + kClocksPerLine) {
    do {
      FinishLine();
    } while (clock >= line_start_ + kClocksPerLine);
    beam_ = line_start_;
    Schedule();
  }
  const int from = beam_ - line_start_;
  if (clock <= beam_) return from;
  beam_ = clock;
  const int x = clock - line_start_;
  if (deadline_ == 0) {
    PaintTo(x);
    if (drawing_ == Drawing::kEachAccess) {
      CountCollisionsTo(x);
      PaintPastBeam(from, x);
    }
  }
  return x;
}

[[gnu::always_inline]] inline void Tia::FinishLine() {
  const bool as_above = last_change_ <= kBlankClocks - kClocksPerLine;
  if (as_above && painted_ == kBlankClocks && hmove_blank_ == blanked_above_) {
    if (drawing_ != Drawing::kNothing && row_ < television_.rows) RepeatRow();
    hmove_blank_ = false;
  } else {
    PaintTo(kClocksPerLine);
  }
  if (!as_above) CountSpan(kClocksPerLine);
  last_change_ -= kClocksPerLine;
  if (unsettled_) Settle();
  ++row_;
  line_start_ += kClocksPerLine;
  if (line_start_ >=
      (television_.first_line + television_.rows) * kClocksPerLine) {
    line_start_ = kNoLine;
  }
  painted_ = counted_ = kBlankClocks;
  if (last_change_ > kBlankClocks - kClocksPerLine) ShowAllAsNow();
}

void Tia::Settle() {
  if (mirrored_ != (control_ & kMirror)) {
    mirrored_ = !mirrored_;
    Show(kField, 0);
  }
  for (int player : {kP0, kP1}) {
    if (!skips_first_[player]) continue;
    skips_first_[player] = false;
    Place(player, 0);
  }
  unsettled_ = starfield_;
  if (starfield_) {
    static constexpr int kSteps[] = {18, 33, 0, 17};
    star_phase_ = (star_phase_ + 1) & 3;
    star_ = star_phase_ == 1 ? kWide : star_phase_ == 2 ? kHidden : kPlain;
    Shift(kM0, -kSteps[star_phase_]);
    Place(kM0, 0);
  }
}

[[gnu::always_inline]] inline void Tia::CountSpan(int x) {
  const int from = counted_;
  if (x <= from) return;
  counted_ = x;
  if (vblank_ & 2) return;
  Plane any = line_[0], twice{};
#pragma GCC unroll 5
  for (int object = 1; object < kObjects; ++object) {
    twice |= any & line_[object];
    any |= line_[object];
  }
  const Plane span = shapes.from[from] & ~shapes.from[x];
  if (!Overlap(twice, span)) return;

  // Bits 6 and 7 of each collision register. One bit has no pair.
  static constexpr Object kPairs[16][2] = {
      {kM0, kP0},   {kM0, kP1},      {kM1, kP1},   {kM1, kP0},
      {kP0, kBall}, {kP0, kField},   {kP1, kBall}, {kP1, kField},
      {kM0, kBall}, {kM0, kField},   {kM1, kBall}, {kM1, kField},
      {kP0, kP0},   {kBall, kField}, {kM0, kM1},   {kP0, kP1}};
  uint32_t found = 0;
#pragma GCC unroll 16
  for (int bit = 0; bit < 16; ++bit) {
    const auto [a, b] = kPairs[bit];
    if (a != b) found |= Overlap(line_[a] & span, line_[b]) << bit;
  }
  collisions_ |= found;
}

void Tia::CountCollisionsTo(int x) { CountSpan(x); }

void Tia::PaintTo(int x) {
  const int from = painted_;
  if (x <= from) return;
  painted_ = x;
  if (drawing_ != Drawing::kNothing && row_ < television_.rows) {
    x - from == kScreenWidth ? Paint<true>(from, x) : Paint<false>(from, x);
  }
  if (from < kHmoveBlankEnd && x >= kHmoveBlankEnd) {
    blanked_above_ = std::exchange(hmove_blank_, false);
  }
}

int Tia::ObjectsOn() const {
  int objects = 0;
  for (int object = 0; object < kObjects; ++object) {
    objects |= IsOn(object) << object;
  }
  return objects;
}

template <bool kWholeLine>
void Tia::Paint(int from, int to) {
  Plane first = line_[kP0] | line_[kM0], second = line_[kP1] | line_[kM1];
  Plane field = line_[kField] | line_[kBall];
  const bool priority = control_ & kPriority;
  if ((control_ & kScore) && (!priority || ObjectsOn() == 1 << kField)) {
    const Plane& right_half = shapes.from[kBlankClocks + kScreenWidth / 2];
    first |= line_[kField] & ~right_half;
    second |= line_[kField] & right_half;
  } else if (priority) {
    first &= ~field;
    second &= ~field;
  }
  // Reading the bits from memory takes half the instructions.
  asm("" : "+m"(first), "+m"(second), "+m"(field));
  const Plane span = shapes.from[from] & ~shapes.from[to];
  const Plane& unblanked = shapes.from[hmove_blank_ ? kHmoveBlankEnd : 0];
  const uint8_t lit = vblank_ & 2 ? 0 : 255;
  const auto all = [&](Colour which) {
    return Pixels{} +
           static_cast<uint8_t>((colour_[which] | colour_lost_) & lit);
  };
  const Pixels player0 = all(kPlayer0), player1 = all(kPlayer1);
  const Pixels playfield = all(kPlayfield), background = all(kBackground);

  uint8_t* const row = canvas_.pixels + row_ * kScreenWidth;
  uint8_t& changed = canvas_.changed_rows[row_];
  Pixels difference{};
  const auto paint = [&](int x) {
    const Pixels old = LoadPixels(row + x);
    Pixels pixels = Choose(field, x, playfield, background);
    pixels = Choose(first, x, player0, Choose(second, x, player1, pixels));
    if (x == 0) pixels = Choose(unblanked, 0, pixels, Pixels{});
    if (!kWholeLine) pixels = Choose(span, x, pixels, old);
    difference |= pixels ^ old;
    std::memcpy(row + x, &pixels, sizeof(pixels));
  };
  if (kWholeLine) {
#pragma GCC unroll 10
    for (int x = 0; x < kScreenWidth; x += kPixelsAtOnce) paint(x);
  } else {
    const int start = (from - kBlankClocks) & -kPixelsAtOnce;
    for (int x = start; x < to - kBlankClocks; x += kPixelsAtOnce) paint(x);
  }
  changed |= AnyPixel(difference);
}

void Tia::RepeatRow() {
  uint8_t* const row = canvas_.pixels + row_ * kScreenWidth;
  uint8_t& changed = canvas_.changed_rows[row_];
  Pixels difference{};
#pragma GCC unroll 10
  for (int x = 0; x < kScreenWidth; x += kPixelsAtOnce) {
    const Pixels pixels = LoadPixels(row - kScreenWidth + x);
    difference |= pixels ^ LoadPixels(row + x);
    std::memcpy(row + x, &pixels, sizeof(pixels));
  }
  changed |= AnyPixel(difference);
}

void Tia::PaintPastBeam(int from, int to) {
  if (row_ >= television_.rows) return;
  // For these sets of objects, ALE paints four pixels at once where only the
  // playfield can show.
  const int on = ObjectsOn(), others = on & ~(1 << kField);
  const auto are = [&](int a, int b) { return on == (1 << a | 1 << b); };
  const bool in_fours =
      (on != 0 && (on & (on - 1)) == 0) || are(kP0, kP1) || are(kM0, kM1) ||
      are(kBall, kM0) || are(kBall, kM1) || are(kBall, kP1) ||
      (!(control_ & kScore) &&
       (are(kField, kP0) || are(kField, kP1) || are(kField, kBall)));
  const int group = to & ~3;
  if (in_fours && !(vblank_ & 2) && group != to &&
      group >= std::max(from, kBlankClocks)) {
    const Plane four = shapes.from[group] & ~shapes.from[group + 4];
    bool clear = true;
    for (int object = 0; object < kField; ++object) {
      if (others >> object & 1) clear &= !Overlap(reach_[object], four);
    }
    if (clear) Paint<false>(to, group + 4);
  }

  // Its HMOVE blank is too long by the part of the line's blank still to come.
  if (hmove_blank_ && to < kHmoveBlankEnd) {
    const int start = std::max(from, kBlankClocks);
    std::memset(canvas_.pixels + row_ * kScreenWidth + start - kBlankClocks, 0,
                kHmoveBlankEnd - std::min(start, to));
    canvas_.changed_rows[row_] = true;
  }
}

}  // namespace ep2::atari
