// Paints convex polygons, given in a window's pixels, into a smaller image.
#ifndef ENVPOOL2_ENVS_BOX2D_CANVAS_H_
#define ENVPOOL2_ENVS_BOX2D_CANVAS_H_

#include <array>
#include <cstdint>
#include <vector>

namespace ep2::box2d {

inline constexpr int kWindowWidth = 1000, kWindowHeight = 800;
inline constexpr int kImageSide = 96;

using Rgb = std::array<uint8_t, 3>;

struct Pixel {
  float x, y;  // y grows downwards
};

class Canvas {
 public:
  using Ink = uint8_t;
  static constexpr int kMaxCorners = 8;

  // Starts a black picture with no inks.
  void Clear();
  // There is room for 256.
  Ink Mix(Rgb color);
  void Fill(const Pixel* corners, int count, Ink ink);
  void FillBox(Pixel corner, Pixel opposite, Ink ink);
  // Writes kImageSide rows of kImageSide RGB pixels.
  void Finish(uint8_t* image) const;

 private:
  // A line that bounds a shape from one side: x = offset + slope * y.
  struct Side {
    float offset, slope;
  };
  struct Shape {
    float top, bottom;
    int first_line, end_line;
    int num_sides[2];
    Side sides[2][kMaxCorners];  // left, right
    Ink ink;
  };

  static void Paint(const Shape& shape, int line, Ink* samples);
  void Average(const Ink* band, uint8_t* pixels) const;

  std::vector<Shape> shapes_;
  std::vector<uint64_t> inks_;  // 16 bits a channel, so that they can be summed
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_CANVAS_H_
