#include "envpool2/envs/box2d/canvas.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ep2::box2d {
namespace {

// An image pixel is the mean of so many samples. A row of them is one word.
constexpr int kAcross = 8, kDown = 4;
constexpr int kColumns = kImageSide * kAcross, kLines = kImageSide * kDown;
constexpr float kColumnsPerPixel = float{kColumns} / kWindowWidth;
constexpr float kPixelsPerLine = float{kWindowHeight} / kLines;
// pygame paints the pixels on a polygon's outline too.
constexpr float kBleed = 0.5f;
// pygame's smoothscale rounds down twice, which darkens every colour by this.
constexpr int kDarkening = 2;

// Of the samples at 0.5, 1.5 and so on, how many lie before `position`.
int SamplesBefore(float position, int count) {
  const float rounded = position + 0.5f;
  if (!(rounded > 0)) return 0;
  return rounded < count ? static_cast<int>(rounded) : count;
}

}  // namespace

void Canvas::Clear() {
  shapes_.clear();
  inks_.assign(1, 0);
}

Canvas::Ink Canvas::Mix(Rgb color) {
  uint64_t ink = 0;
  for (int channel = 0; channel < 3; ++channel) {
    const uint64_t level = std::max(color[channel] - kDarkening, 0);
    ink |= level << 16 * channel;
  }
  inks_.push_back(ink);
  return static_cast<Ink>(inks_.size() - 1);
}

void Canvas::Fill(const Pixel* corners, int count, Ink ink) {
  Pixel low = corners[0], high = corners[0];
  float twice_area = 0;
  for (int i = 1; i < count; ++i) {
    const Pixel a = corners[i - 1], b = corners[i], origin = corners[0];
    low = {std::min(low.x, b.x), std::min(low.y, b.y)};
    high = {std::max(high.x, b.x), std::max(high.y, b.y)};
    twice_area += (a.x - origin.x) * (b.y - origin.y) -
                  (b.x - origin.x) * (a.y - origin.y);
  }
  const int first_line =
      SamplesBefore((low.y - kBleed) / kPixelsPerLine, kLines);
  const int end_line =
      SamplesBefore((high.y + kBleed) / kPixelsPerLine, kLines);
  if (first_line == end_line || high.x < 0 || low.x > kWindowWidth) return;

  Shape shape{low.y, high.y, first_line, end_line, {}, {}, ink};
  const auto add_side = [&](bool is_right, Pixel on, float slope) {
    const float x = on.x - slope * on.y + (is_right ? kBleed : -kBleed);
    shape.sides[is_right][shape.num_sides[is_right]++] = {
        x * kColumnsPerPixel, slope * kColumnsPerPixel};
  };
  // These bound a shape that has no height.
  add_side(false, low, 0);
  add_side(true, high, 0);
  for (int i = 0; i < count; ++i) {
    const Pixel from = corners[i], to = corners[(i + 1) % count];
    const float drop = to.y - from.y;
    if (std::abs(drop) < 0.25f || from.x == to.x) continue;
    const bool is_right = (drop > 0) == (twice_area > 0);
    if (shape.num_sides[is_right] == kMaxCorners) continue;
    add_side(is_right, from, (to.x - from.x) / drop);
  }
  shapes_.push_back(shape);
}

void Canvas::FillBox(Pixel corner, Pixel opposite, Ink ink) {
  const Pixel corners[] = {
      corner, {opposite.x, corner.y}, opposite, {corner.x, opposite.y}};
  Fill(corners, 4, ink);
}

void Canvas::Paint(const Shape& shape, int line, Ink* samples) {
  const float y = std::min(std::max((line + 0.5f) * kPixelsPerLine, shape.top),
                           shape.bottom);
  float left = 0, right = kColumns;
  for (int i = 0; i < shape.num_sides[0]; ++i) {
    left =
        std::max(left, shape.sides[0][i].offset + shape.sides[0][i].slope * y);
  }
  for (int i = 0; i < shape.num_sides[1]; ++i) {
    right =
        std::min(right, shape.sides[1][i].offset + shape.sides[1][i].slope * y);
  }
  const int from = SamplesBefore(left, kColumns);
  const int to = SamplesBefore(right, kColumns);
  if (from < to) std::memset(samples + from, shape.ink, to - from);
}

void Canvas::Average(const Ink* band, uint8_t* pixels) const {
  const uint64_t* inks = inks_.data();
  for (int x = 0; x < kImageSide; ++x, band += kAcross, pixels += 3) {
    const uint64_t if_plain = band[0] * uint64_t{0x0101010101010101};
    uint64_t differences = 0;
    for (int line = 0; line < kDown; ++line) {
      uint64_t samples;
      std::memcpy(&samples, band + line * kColumns, kAcross);
      differences |= samples ^ if_plain;
    }
    uint64_t mean = inks[band[0]];
    if (differences) {
      uint64_t sum = 0;
      for (int line = 0; line < kDown; ++line) {
        for (int i = 0; i < kAcross; ++i)
          sum += inks[band[line * kColumns + i]];
      }
      // What a channel's remainder spills lands above its neighbour's low byte.
      mean = sum / (kAcross * kDown);
    }
    for (int channel = 0; channel < 3; ++channel) {
      pixels[channel] = static_cast<uint8_t>(mean >> 16 * channel);
    }
  }
}

// One row of the image at a time, so that its samples stay in the cache.
void Canvas::Finish(uint8_t* image) const {
  for (int row = 0; row < kImageSide; ++row) {
    Ink band[kDown * kColumns] = {};
    const int top = row * kDown;
    for (const Shape& shape : shapes_) {
      const int end = std::min(shape.end_line, top + kDown);
      for (int line = std::max(shape.first_line, top); line < end; ++line) {
        Paint(shape, line, band + (line - top) * kColumns);
      }
    }
    Average(band, image + row * kImageSide * 3);
  }
}

}  // namespace ep2::box2d
