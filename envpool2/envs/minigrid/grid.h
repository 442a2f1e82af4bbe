// Cells, and a grid of them that is surrounded by walls as far as one can see.
#ifndef ENVPOOL2_ENVS_MINIGRID_GRID_H_
#define ENVPOOL2_ENVS_MINIGRID_GRID_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace ep2::minigrid {

// These three are numbered as in observations.
enum Type : uint8_t {
  kEmpty = 1,
  kWall = 2,
  kDoor = 4,
  kKey,
  kBall,
  kBox,
  kGoal,
  kLava,
};
enum Color : uint8_t { kRed, kGreen, kBlue, kPurple, kYellow, kGrey };
enum DoorState : uint8_t { kOpen, kClosed, kLocked };

inline constexpr int kNumColors = kGrey + 1;
// Keys, balls and boxes.
inline constexpr int kNumDistinctObjects = 3 * kNumColors;

// Its three low bytes are its pixel in an observation.
class Cell {
 public:
  static constexpr int kOpaqueBit = 31;

  constexpr Cell(Type type = kEmpty, Color color = kRed,
                 DoorState state = kOpen)
      : bits_(type | color << 8 | state << 16 |
              uint32_t{type == kWall || state != kOpen} << kOpaqueBit) {}

  Type type() const { return static_cast<Type>(bits_); }
  Color color() const { return static_cast<Color>(bits_ >> 8); }
  DoorState state() const { return static_cast<DoorState>(bits_ >> 16); }
  uint32_t bits() const { return bits_; }

  bool is_empty() const { return type() == kEmpty; }
  bool is_open_door() const { return type() == kDoor && state() == kOpen; }
  bool is_portable() const { return type() >= kKey && type() <= kBox; }
  bool is_walkable() const {
    return is_empty() || type() >= kGoal || is_open_door();
  }
  bool LooksLike(Cell other) const { return (bits_ ^ other.bits_) << 8 == 0; }

  // The object that the mission is about; it may have a twin that is not.
  bool is_target() const { return bits_ & kTarget; }
  Cell AsTarget() const { return With(kTarget); }

  // A box holds a key, or nothing.
  Cell Holding(Color key) const { return With((key + 1) << 24); }
  Cell contents() const {
    const int held = bits_ >> 24 & 7;
    return held ? Cell(kKey, static_cast<Color>(held - 1)) : Cell();
  }

  // As a snapshot holds it, in groups of four bits from the lowest: the type,
  // the colour, the state with the target's flag, and the key in a box. These
  // three have no branches, so that loops over a row are vectorised.
  uint16_t Packed() const {
    return (bits_ & 0xf) | (bits_ >> 4 & 0x70) | (bits_ >> 8 & 0x300) |
           (bits_ >> 17 & 0x400) | (bits_ >> 12 & 0x7000);
  }
  static Cell Unpacked(uint32_t packed) {
    const uint32_t opaque = ((packed & 0xf) == kWall) | ((packed & 0x300) != 0);
    Cell cell;
    cell.bits_ = (packed & 0xf) | (packed & 0x70) << 4 | (packed & 0x300) << 8 |
                 (packed & 0x400) << 17 | (packed & 0x7000) << 12 |
                 opaque << kOpaqueBit;
    return cell;
  }
  static uint16_t IsMalformed(uint16_t packed) {
    const int16_t type = packed & 0xf, color = packed >> 4 & 0xf;
    const int16_t state = packed >> 8 & 0xb, key = packed >> 12;
    return (type < kEmpty) | (type > kLava) | (type == kWall + 1) |
           (color >= kNumColors) | (state > kLocked) | (key > kNumColors) |
           ((state != 0) & (type != kDoor)) | ((key != 0) & (type != kBox));
  }

 private:
  static constexpr uint32_t kTarget = 1 << 27;

  Cell With(uint32_t bits) const {
    Cell cell = *this;
    cell.bits_ |= bits;
    return cell;
  }

  uint32_t bits_;
};

inline constexpr Cell kWallCell(kWall, kGrey);
inline constexpr Cell kGoalCell(kGoal, kGreen);
inline constexpr Cell kLavaCell(kLava, kRed);

struct Point {
  int x, y;
};
inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, int k) { return {a.x * k, a.y * k}; }
inline bool operator==(Point a, Point b) { return a.x == b.x && a.y == b.y; }

inline int Dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline int StepsBetween(Point a, Point b) {
  return std::abs(a.x - b.x) + std::abs(a.y - b.y);
}
// Diagonal neighbours touch too.
inline bool Touch(Point a, Point b) {
  return std::abs(a.x - b.x) <= 1 && std::abs(a.y - b.y) <= 1;
}

enum Direction { kEast, kSouth, kWest, kNorth };
inline constexpr Point kAhead[4] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
inline int Opposite(int direction) { return (direction + 2) % 4; }

struct Area {
  Point corner;
  int width, height;

  bool Contains(Point at) const {
    return at.x >= corner.x && at.y >= corner.y && at.x < corner.x + width &&
           at.y < corner.y + height;
  }

  // Row by row.
  template <typename Visit>
  void ForEachPoint(Visit visit) const {
    for (int y = corner.y; y < corner.y + height; ++y) {
      for (int x = corner.x; x < corner.x + width; ++x) visit(Point{x, y});
    }
  }
};

class Grid {
 public:
  // A row's right margin is the next row's left one.
  static size_t NumStored(int width, int height, int margin) {
    return static_cast<size_t>(width + margin) * (height + 2 * margin) + margin;
  }

  Grid(int width, int height, int margin)
      : width_(width),
        height_(height),
        stride_(width + margin),
        origin_(margin * stride_ + margin),
        cells_(NumStored(width, height, margin), kWallCell) {}

  int width() const { return width_; }
  int height() const { return height_; }
  Area whole() const { return {{0, 0}, width_, height_}; }
  bool Contains(Point at) const { return whole().Contains(at); }

  // How far apart in memory two cells are that are `step` apart.
  int Offset(Point step) const { return step.y * stride_ + step.x; }
  // Reaches into the margin.
  const Cell& operator[](Point at) const {
    return cells_[origin_ + Offset(at)];
  }

  Cell* row(int y) { return &cells_[origin_ + y * stride_]; }

  void Set(Point at, Cell cell) {
    if (!Contains(at)) {
      throw std::invalid_argument("these options put a cell outside the grid");
    }
    cells_[origin_ + Offset(at)] = cell;
  }

  void Clear() {
    for (int y = 0; y < height_; ++y) {
      std::fill_n(row(y), width_, Cell());
    }
  }

  void Line(Point from, int direction, int length, Cell cell = kWallCell) {
    for (int i = 0; i < length; ++i) Set(from + kAhead[direction] * i, cell);
  }

  void Enclose(Area area) {
    const Point last = area.corner + Point{area.width - 1, area.height - 1};
    Line(area.corner, kEast, area.width);
    Line(area.corner, kSouth, area.height);
    Line(last, kWest, area.width);
    Line(last, kNorth, area.height);
  }

 private:
  int width_, height_, stride_, origin_;
  std::vector<Cell> cells_;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_GRID_H_
