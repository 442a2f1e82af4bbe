// The shapes that are made of triangles: meshes, skins and height fields.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_TRIANGLES_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_TRIANGLES_H_

#include <mujoco/mujoco.h>

#include <cstdint>
#include <vector>

#include "envpool2/sim/mujoco/raster/bvh.h"
#include "envpool2/sim/mujoco/raster/geometry.h"

namespace ep2::physics::raster {

// Its corners go anticlockwise, as seen from outside.
struct Triangle {
  Vec3 corners[3], normals[3];
  Vec3 texture_points[3];  // z is unused
};

// Triangles side by side, by axis. A place that is unused has no area.
struct Leaf {
  void Set(int place, Vec3 first, Vec3 second, Vec3 third);

  float corner[3][kFanOut];
  float to_second[3][kFanOut], to_third[3][kFanOut];
};

// Triangle i is in place i % kFanOut of leaf i / kFanOut.
class Triangles {
 public:
  virtual ~Triangles() = default;

  // The result may be `scratch`.
  virtual const Leaf& LeafAt(int32_t index, Leaf& scratch) const = 0;
  virtual Triangle TriangleAt(int32_t index) const = 0;

  const Bvh& bvh() const { return bvh_; }

  // Whether one triangle may be shaded for its like in the same pixel.
  bool shares_colours() const { return shares_colours_; }

 protected:
  Bvh bvh_;
  bool shares_colours_ = true;
};

class Mesh final : public Triangles {
 public:
  Mesh(const mjModel& model, int id);

  const Leaf& LeafAt(int32_t index, Leaf&) const override {
    return leaves_[index];
  }
  Triangle TriangleAt(int32_t index) const override;

 private:
  std::vector<Leaf> leaves_;
  // Three for each triangle. A mesh may have no texture points.
  std::vector<Vec3> normals_, texture_points_;
};

// A mesh that bends. Its vertices are in the world.
class Skin final : public Triangles {
 public:
  // The model's arrays must outlive it.
  Skin(const mjModel& model, int id);

  // Takes the vertices that MuJoCo has computed, and refers to them.
  void Update(const mjvScene& scene);

  const Leaf& LeafAt(int32_t index, Leaf& scratch) const override;
  Triangle TriangleAt(int32_t index) const override;

 private:
  Vec3 Corner(int64_t triangle, int corner) const {
    return Vec3::From(vertices_ + 3 * int64_t{corners_[3 * triangle + corner]});
  }

  const int id_;
  const float* const texture_points_;  // may be null
  const float *vertices_, *normals_ = nullptr;
  std::vector<int32_t> corners_;  // the vertices of each triangle
  std::vector<Bounds> leaf_bounds_;
};

// The top and the sides of a height field. Each env may have its own heights,
// so it keeps no triangles, and a leaf is made on demand from 2 by 2 cells.
class HeightField final : public Triangles {
 public:
  HeightField(const mjModel& model, int id);

  // Takes the heights that `model` has now.
  void Update(const mjModel& model);

  const Leaf& LeafAt(int32_t index, Leaf& scratch) const override;
  Triangle TriangleAt(int32_t index) const override;

 private:
  struct Cell {
    int column, row;
  };

  Cell FirstCellOf(int32_t leaf) const;
  Vec3 Vertex(int column, int row) const {
    return {xs_[column], ys_[row], heights_[row * xs_.size() + column]};
  }
  void CornersOf(Cell first, int place, Vec3* corners) const;

  const int id_;
  // The model's grid, inside a frame of vertices at the depth of the base.
  std::vector<float> xs_, ys_, heights_;
  std::vector<int32_t> patches_;  // for each leaf, its cells' place in the grid
  std::vector<Bounds> leaf_bounds_;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_TRIANGLES_H_
