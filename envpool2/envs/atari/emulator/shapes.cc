// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/shapes.h"

#include "envpool2/envs/atari/emulator/stock_tables.h"

namespace ep2::atari {
namespace {

using ale::stella::TIA;

template <typename Covers>
void Fill(Plane& plane, Covers covers) {
  for (int word = 0; word < kScreenWidth / 32; ++word) {
    uint32_t bits = 0;
    for (int bit = 0; bit < 32; ++bit) {
      bits |= uint32_t{covers(32 * word + bit) != 0} << bit;
    }
    plane[word] = bits;
  }
}

// ALE's rows hold two lines, so that a position is an offset.
void FillAtEachPosition(Plane* planes, const uint8_t* row) {
  for (int position = 0; position < kScreenWidth; ++position) {
    Fill(planes[position],
         [&](int x) { return row[kScreenWidth - position + x]; });
  }
}

void FillPlayfield(int mirrored, int value) {
  const int bits[3] = {value >> 4, value << 4, value << 12};
  for (int part = 0; part < 3; ++part) {
    Fill(shapes.playfield[mirrored][part][value], [&](int x) {
      return TIA::ourPlayfieldTable[mirrored][x] & bits[part];
    });
  }
}

void FillPatterns(int graphics) {
  for (int style = 0; style < 6; ++style) {
    const int shown =
        style % 2 ? TIA::ourPlayerReflectTable[graphics] : graphics;
    for (int x = 0; x < 32; ++x) {
      const uint32_t lit = shown >> (7 - (x >> style / 2) % 8) & 1;
      shapes.pattern[style][graphics] |= lit << x;
    }
  }
}

bool FillAll() {
  TIA::computeMissleMaskTable();
  TIA::computePlayerMaskTable();
  TIA::computePlayerPositionResetWhenTable();
  TIA::computePlayerReflectTable();
  TIA::computePlayfieldMaskTable();
  for (int clock = 0; clock <= kClocksPerLine; ++clock) {
    Fill(shapes.from[clock], [&](int x) { return x + kBlankClocks >= clock; });
  }
  for (int copies = 0; copies < 8; ++copies) {
    for (int skip : {0, 1}) {
      FillAtEachPosition(shapes.player[skip][copies],
                         TIA::ourPlayerMaskTable[0][skip][copies]);
    }
    for (int width = 0; width < 4; ++width) {
      FillAtEachPosition(shapes.missile[copies][width],
                         TIA::ourMissleMaskTable[0][copies][width]);
    }
  }
  for (int value = 0; value < 256; ++value) {
    for (int mirrored : {0, 1}) FillPlayfield(mirrored, value);
    FillPatterns(value);
  }
  return true;
}

}  // namespace

Shapes shapes;

void PrepareShapes() { [[maybe_unused]] static const bool done = FillAll(); }

}  // namespace ep2::atari
