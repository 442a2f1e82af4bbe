// SPDX-License-Identifier: GPL-2.0-only
// ALE's tables of where the TIA's objects show, as planes.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_SHAPES_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_SHAPES_H_

#include <cstdint>

#include "envpool2/envs/atari/emulator/plane.h"

namespace ep2::atari {

// A colour clock is a pixel's time, and a third of a CPU cycle.
inline constexpr int kClocksPerLine = 228;
inline constexpr int kCyclesPerLine = 76;
inline constexpr int kBlankClocks = kClocksPerLine - kScreenWidth;

struct Shapes {
  // The pixels from a clock of the line on.
  Plane from[kClocksPerLine + 1];
  // [skip the first copy][copies][position]: all that a player can cover.
  Plane player[2][8][kScreenWidth];
  // [copies][width][position]. The ball is a missile with one copy.
  Plane missile[8][4][kScreenWidth];
  // [mirrored][register][value]
  Plane playfield[2][3][256];
  // [2 * log2(stretch) + reflected][graphics]: repeated to fill 32 pixels.
  // Copies lie multiples of a player's width apart, and so do both ends of the
  // line. So a player is its pattern, rotated, within all that it can cover.
  uint32_t pattern[6][256];
};

extern Shapes shapes;

// Fills `shapes` and ALE's own tables, the first time.
void PrepareShapes();

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_SHAPES_H_
