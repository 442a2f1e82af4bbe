// A pixel is the mean of 3 by 3 samples of shapes in the unit square. Which
// numbers are float and which double follows MiniGrid, because that decides the
// samples on an edge.
#include "envpool2/envs/minigrid/tiles.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace ep2::minigrid {
namespace {

using Rgb = std::array<uint8_t, 3>;

constexpr int kSamples = 3;
constexpr Rgb kBlack = {0, 0, 0}, kOrange = {255, 128, 0};
constexpr Rgb kInks[kNumColors] = {{255, 0, 0},   {0, 255, 0},
                                   {0, 0, 255},   {112, 39, 195},
                                   {255, 255, 0}, {100, 100, 100}};

struct Rectangle {
  double left, right, top, bottom;

  bool Covers(double x, double y) const {
    return x >= left && x <= right && y >= top && y <= bottom;
  }
};

struct Disc {
  double middle_x, middle_y, radius;

  bool Covers(double x, double y) const {
    x -= middle_x;
    y -= middle_y;
    return x * x + y * y <= radius * radius;
  }
};

// A line with round ends.
struct Stroke {
  double from_x, from_y, to_x, to_y, radius;

  bool Covers(double x, double y) const {
    const Rectangle bounds{
        std::min(from_x, to_x) - radius, std::max(from_x, to_x) + radius,
        std::min(from_y, to_y) - radius, std::max(from_y, to_y) + radius};
    if (!bounds.Covers(x, y)) return false;
    const float start_x = from_x, start_y = from_y, end_x = to_x, end_y = to_y;
    const float run = end_x - start_x, rise = end_y - start_y;
    const float length = std::sqrt(run * run + rise * rise);
    const float unit_x = run / length, unit_y = rise / length;
    const double along = std::clamp<double>(
        (x - start_x) * unit_x + (y - start_y) * unit_y, 0, length);
    x -= start_x + along * unit_x;
    y -= start_y + along * unit_y;
    return std::sqrt(x * x + y * y) <= radius;
  }
};

// The agent's triangle.
class Arrow {
 public:
  explicit Arrow(int direction)
      : cos_(std::cos(-kQuarterTurn * direction)),
        sin_(std::sin(-kQuarterTurn * direction)) {}

  // Turns the point so that the arrow looks east. Its barycentric coordinates
  // are then along the arrow's back and along its upper side.
  bool Covers(double x, double y) const {
    constexpr float kCornerX = 0.12f, kCornerY = 0.19f;
    constexpr float kBack = 0.81f - kCornerY;
    constexpr float kSideX = 0.87f - kCornerX, kSideY = 0.5f - kCornerY;
    constexpr float kBackBack = kBack * kBack, kBackSide = kBack * kSideY;
    constexpr float kSideSide = kSideX * kSideX + kSideY * kSideY;
    constexpr float kScale =
        1 / (kBackBack * kSideSide - kBackSide * kBackSide);
    x -= 0.5;
    y -= 0.5;
    const double east = 0.5 + x * cos_ - y * sin_ - kCornerX;
    const double south = 0.5 + y * cos_ + x * sin_ - kCornerY;
    const double on_back = kBack * south;
    const double on_side = kSideX * east + kSideY * south;
    const double u = (kSideSide * on_back - kBackSide * on_side) * kScale;
    const double v = (kBackBack * on_side - kBackSide * on_back) * kScale;
    return u >= 0 && v >= 0 && u + v < 1;
  }

 private:
  static constexpr double kQuarterTurn = 1.5707963267948966;
  double cos_, sin_;
};

class Canvas {
 public:
  explicit Canvas(int pixels)
      : pixels_(pixels), side_(pixels * kSamples), samples_(side_ * side_) {}

  template <typename Shape>
  void Fill(const Shape& shape, Rgb ink) {
    for (int y = 0; y < side_; ++y) {
      for (int x = 0; x < side_; ++x) {
        if (shape.Covers((x + 0.5) / side_, (y + 0.5) / side_)) {
          samples_[y * side_ + x] = ink;
        }
      }
    }
  }

  void Brighten() {
    for (Rgb& sample : samples_) {
      for (uint8_t& value : sample) value = value + 0.3 * (255 - value);
    }
  }

  // The mean of each row of samples, then of those, rounded down.
  void Average(uint8_t* rgb) const {
    Area{{0, 0}, pixels_, pixels_}.ForEachPoint([&](Point pixel) {
      const Rgb* first = &samples_[(pixel.y * side_ + pixel.x) * kSamples];
      for (int channel = 0; channel < 3; ++channel) {
        double sum = 0;
        for (int y = 0; y < kSamples; ++y) {
          const Rgb* row = first + y * side_;
          sum += (row[0][channel] + row[1][channel] + row[2][channel]) / 3.0;
        }
        *rgb++ = sum / 3;
      }
    });
  }

 private:
  const int pixels_, side_;
  std::vector<Rgb> samples_;
};

constexpr Rectangle kWholeTile = {0, 1, 0, 1};

constexpr Rectangle Square(double from, double to) {
  return {from, to, from, to};
}

void PaintDoor(Canvas& canvas, DoorState state, Rgb ink) {
  if (state == kOpen) {
    canvas.Fill(Rectangle{0.88, 1, 0, 1}, ink);
    canvas.Fill(Rectangle{0.92, 0.96, 0.04, 0.96}, kBlack);
    return;
  }
  canvas.Fill(kWholeTile, ink);
  if (state == kLocked) {
    Rgb dark = ink;
    for (uint8_t& value : dark) value = 0.45 * value;
    canvas.Fill(Square(0.06, 0.94), dark);
    canvas.Fill(Rectangle{0.52, 0.75, 0.5, 0.56}, ink);
    return;
  }
  canvas.Fill(Square(0.04, 0.96), kBlack);
  canvas.Fill(Square(0.08, 0.92), ink);
  canvas.Fill(Square(0.12, 0.88), kBlack);
  canvas.Fill(Disc{0.75, 0.5, 0.08}, ink);
}

void PaintLava(Canvas& canvas) {
  constexpr double kBends[] = {0.1, 0.3, 0.5, 0.7, 0.9};
  canvas.Fill(kWholeTile, kOrange);
  for (int wave = 0; wave < 3; ++wave) {
    const double heights[] = {0.3 + 0.2 * wave, 0.4 + 0.2 * wave};
    for (int i = 0; i < 4; ++i) {
      canvas.Fill(Stroke{kBends[i], heights[i % 2], kBends[i + 1],
                         heights[1 - i % 2], 0.03},
                  kBlack);
    }
  }
}

void PaintObject(Canvas& canvas, Look look) {
  const Rgb ink = kInks[look.color];
  switch (look.type) {
    case kEmpty:
      break;
    case kWall:
    case kGoal:
      canvas.Fill(kWholeTile, ink);
      break;
    case kDoor:
      PaintDoor(canvas, look.state, ink);
      break;
    case kKey:
      canvas.Fill(Rectangle{0.5, 0.63, 0.31, 0.88}, ink);
      canvas.Fill(Rectangle{0.38, 0.5, 0.59, 0.66}, ink);
      canvas.Fill(Rectangle{0.38, 0.5, 0.81, 0.88}, ink);
      canvas.Fill(Disc{0.56, 0.28, 0.19}, ink);
      canvas.Fill(Disc{0.56, 0.28, 0.064}, kBlack);
      break;
    case kBall:
      canvas.Fill(Disc{0.5, 0.5, 0.31}, ink);
      break;
    case kBox:
      canvas.Fill(Square(0.12, 0.88), ink);
      canvas.Fill(Square(0.18, 0.82), kBlack);
      canvas.Fill(Rectangle{0.16, 0.84, 0.47, 0.53}, ink);
      break;
    case kLava:
      PaintLava(canvas);
      break;
  }
}

}  // namespace

Tiles::~Tiles() {
  for (const Slot& slot : slots_) delete[] slot.load();
}

const uint8_t* Tiles::Paint(Look look, Slot& slot) const {
  constexpr double kLineWidth = 0.031;
  Canvas canvas(size_);
  canvas.Fill(Rectangle{0, kLineWidth, 0, 1}, kInks[kGrey]);
  canvas.Fill(Rectangle{0, 1, 0, kLineWidth}, kInks[kGrey]);
  PaintObject(canvas, look);
  if (look.agent != kNoAgent) canvas.Fill(Arrow(look.agent), kInks[kRed]);
  if (look.is_lit) canvas.Brighten();
  auto tile = std::make_unique<uint8_t[]>(3 * size_ * size_);
  canvas.Average(tile.get());
  const uint8_t* another_threads = nullptr;
  return slot.compare_exchange_strong(another_threads, tile.get())
             ? tile.release()
             : another_threads;
}

}  // namespace ep2::minigrid
