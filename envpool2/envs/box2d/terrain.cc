#include "envpool2/envs/box2d/terrain.h"

#include <vector>

namespace ep2::box2d {
namespace {

constexpr Material kSoil = {0, 2.5};
constexpr int kStairWidth = 4;
constexpr int kCloudDraws = 10 * 11;

// Each kind of stretch adds points from where the last one ended.
class Course {
 public:
  Course(Scene& scene, Generator& generator)
      : scene_(scene), generator_(generator) {}

  void Build(bool hardcore) {
    Grass(kFlatStartPoints);
    for (bool after_grass = true; heights_.size() <= kTerrainPoints;) {
      const int length = generator_.Integers(5, 10);
      const int kind = hardcore && after_grass ? generator_.Integers(1, 4) : 0;
      if (IsFull()) break;
      after_grass = kind == 0;
      if (kind == 0) {
        Hold(1);
        Grass(length - 1);
      }
      if (kind == 1) Stump();
      if (kind == 2) Stairs();
      if (kind == 3) Pit();
    }
    for (int i = 0; i + 1 < kTerrainPoints; ++i) {
      scene_.AddFixture(scene_.AddGround(),
                        Edge({i * kTerrainStep, heights_[i]},
                             {(i + 1) * kTerrainStep, heights_[i + 1]}),
                        kSoil);
    }
  }

 private:
  bool IsFull() const { return heights_.size() >= kTerrainPoints; }
  double x() const { return heights_.size() * kTerrainStep; }
  void Hold(int count) { heights_.insert(heights_.end(), count, y_); }

  void AddBlock(double left, double right, double y1, double y2) {
    scene_.AddFixture(
        scene_.AddGround(),
        Polygon({{left, y1}, {right, y1}, {right, y2}, {left, y2}}), kSoil);
  }

  void Grass(int count) {
    for (int i = 0; i < count; ++i) {
      if (!IsFull()) {
        slope_ = 0.8 * slope_ + 0.01 * Sign(kTerrainHeight - y_);
        if (heights_.size() > kFlatStartPoints) {
          slope_ += generator_.Uniform(-1, 1) / kPixelsPerMetre;
        }
        y_ += slope_;
      }
      Hold(1);
    }
  }

  void Stump() {
    const int size = generator_.Integers(1, 3);
    AddBlock(x(), x() + size * kTerrainStep, y_, y_ + size * kTerrainStep);
    Hold(size);
  }

  void Stairs() {
    const int rise = generator_.Random() > 0.5 ? 1 : -1;
    const int count = generator_.Integers(3, 5);
    const double base = y_;
    for (int i = 0; i < count; ++i) {
      AddBlock(x() + i * kStairWidth * kTerrainStep,
               x() + (i + 1) * kStairWidth * kTerrainStep,
               base + i * rise * kTerrainStep,
               base + (i * rise - 1) * kTerrainStep);
    }
    Hold(1);
    for (int i = 1; i < count * kStairWidth; ++i) {
      y_ = base + (i - rise) / double{kStairWidth} * rise * kTerrainStep;
      Hold(1);
    }
  }

  void Pit() {
    const int width = generator_.Integers(3, 5);
    const double floor = y_ - 4 * kTerrainStep;
    for (double shift : {0.0, kTerrainStep * width}) {
      AddBlock(x() + shift, x() + kTerrainStep + shift, y_, floor);
    }
    Hold(1);
    heights_.insert(heights_.end(), width, floor);
    Hold(1);
  }

  Scene& scene_;
  Generator& generator_;
  std::vector<double> heights_;
  double y_ = kTerrainHeight, slope_ = 0;
};

}  // namespace

void AddTerrain(Scene& scene, Generator& generator, bool hardcore) {
  Course(scene, generator).Build(hardcore);
  // Clouds are only for the renderer, but they use up the stream.
  for (int i = 0; i < kCloudDraws; ++i) generator.Random();
}

}  // namespace ep2::box2d
