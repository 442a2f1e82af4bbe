#include "envpool2/sim/mujoco/raster/triangles.h"

#include <algorithm>

namespace ep2::physics::raster {
namespace {

Vec3 NormalOf(const Vec3* corners) {
  return Unit(Cross(corners[1] - corners[0], corners[2] - corners[0]));
}

// Faces are numbered within their mesh.
Vec3 CornerOfMesh(const mjModel& model, int id, int64_t face, int corner) {
  const int64_t vertex =
      model.mesh_vertadr[id] +
      model.mesh_face[3 * (model.mesh_faceadr[id] + face) + corner];
  return Vec3::From(model.mesh_vert + 3 * vertex);
}

Triangle TriangleOfMesh(const mjModel& model, int id, int64_t face) {
  // A corner whose normal leans further than this from the face's is a crease.
  constexpr float kCreaseCosine = 0.8f;
  const int64_t first_texture_point = model.mesh_texcoordadr[id];
  Triangle triangle;
  for (int k = 0; k < 3; ++k)
    triangle.corners[k] = CornerOfMesh(model, id, face, k);
  const Vec3 flat = NormalOf(triangle.corners);
  for (int k = 0; k < 3; ++k) {
    const int64_t corner = 3 * (model.mesh_faceadr[id] + face) + k;
    const int64_t normal =
        model.mesh_normaladr[id] + model.mesh_facenormal[corner];
    triangle.normals[k] = Vec3::From(model.mesh_normal + 3 * normal);
    if (first_texture_point >= 0) {
      const float* point =
          model.mesh_texcoord +
          2 * (first_texture_point + model.mesh_facetexcoord[corner]);
      triangle.texture_points[k] = {point[0], point[1], 0};
    } else if (Dot(triangle.normals[k], flat) < kCreaseCosine) {
      triangle.normals[k] = flat;
    }
  }
  return triangle;
}

// Along one axis of a height field. Both ends come twice, for the sides, and
// the last once more if that makes the number of cells even.
std::vector<float> GridLines(int count, double half_size) {
  std::vector<float> lines((count + 2) | 1);
  for (int i = 0; i < static_cast<int>(lines.size()); ++i) {
    const double along = std::clamp(i - 1, 0, count - 1);
    lines[i] = half_size * (2 * along / std::max(count - 1, 1) - 1);
  }
  return lines;
}

}  // namespace

void Leaf::Set(int place, Vec3 first, Vec3 second, Vec3 third) {
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis][place] = first[axis];
    to_second[axis][place] = second[axis] - first[axis];
    to_third[axis][place] = third[axis] - first[axis];
  }
}

Mesh::Mesh(const mjModel& model, int id) {
  const int32_t count = model.mesh_facenum[id];
  std::vector<Vec3> centres;
  for (int32_t face = 0; face < count; ++face) {
    centres.push_back(CornerOfMesh(model, id, face, 0) +
                      CornerOfMesh(model, id, face, 1) +
                      CornerOfMesh(model, id, face, 2));
  }
  const std::vector<int32_t> faces = bvh_.Build(centres, kFanOut);
  leaves_.resize((count + kFanOut - 1) / kFanOut);
  std::vector<Bounds> bounds(leaves_.size());
  const bool has_texture_points = model.mesh_texcoordadr[id] >= 0;
  normals_.reserve(3 * faces.size());
  if (has_texture_points) texture_points_.reserve(3 * faces.size());
  for (int32_t i = 0; i < count; ++i) {
    const auto [corners, normals, points] = TriangleOfMesh(model, id, faces[i]);
    leaves_[i / kFanOut].Set(i % kFanOut, corners[0], corners[1], corners[2]);
    for (int k = 0; k < 3; ++k) {
      bounds[i / kFanOut].Add(corners[k]);
      normals_.push_back(normals[k]);
      if (has_texture_points) texture_points_.push_back(points[k]);
    }
  }
  bvh_.Fit(bounds);
}

Triangle Mesh::TriangleAt(int32_t index) const {
  const Leaf& leaf = leaves_[index / kFanOut];
  const auto own = [place =
                        index % kFanOut](const float (&by_axis)[3][kFanOut]) {
    return Vec3{by_axis[0][place], by_axis[1][place], by_axis[2][place]};
  };
  const Vec3 first = own(leaf.corner);
  Triangle triangle{
      {first, first + own(leaf.to_second), first + own(leaf.to_third)}, {}, {}};
  for (int k = 0; k < 3; ++k) {
    const int64_t corner = 3 * int64_t{index} + k;
    triangle.normals[k] = normals_[corner];
    if (!texture_points_.empty())
      triangle.texture_points[k] = texture_points_[corner];
  }
  return triangle;
}

Skin::Skin(const mjModel& model, int id)
    : id_(id),
      texture_points_(model.skin_texcoordadr[id] < 0
                          ? nullptr
                          : model.skin_texcoord +
                                2 * model.skin_texcoordadr[id]),
      vertices_(model.skin_vert + 3 * model.skin_vertadr[id]) {
  const int* faces = model.skin_face + 3 * model.skin_faceadr[id];
  const int count = model.skin_facenum[id];
  corners_.assign(faces, faces + 3 * count);
  // Triangles that are close in the pose that it was made in stay close.
  std::vector<Vec3> centres;
  for (int i = 0; i < count; ++i) {
    centres.push_back(Corner(i, 0) + Corner(i, 1) + Corner(i, 2));
  }
  corners_.clear();
  for (const int32_t face : bvh_.Build(centres, kFanOut)) {
    corners_.insert(corners_.end(), faces + 3 * face, faces + 3 * face + 3);
  }
  leaf_bounds_.resize((count + kFanOut - 1) / kFanOut);
  corners_.resize(3 * kFanOut * leaf_bounds_.size(),
                  count > 0 ? corners_.back() : 0);
}

void Skin::Update(const mjvScene& scene) {
  vertices_ = scene.skinvert + 3 * scene.skinvertadr[id_];
  normals_ = scene.skinnormal + 3 * scene.skinvertadr[id_];
  for (size_t leaf = 0; leaf < leaf_bounds_.size(); ++leaf) {
    Bounds bounds;
    for (int i = 0; i < 3 * kFanOut; ++i) bounds.Add(Corner(leaf * kFanOut, i));
    leaf_bounds_[leaf] = bounds;
  }
  bvh_.Fit(leaf_bounds_);
}

const Leaf& Skin::LeafAt(int32_t index, Leaf& scratch) const {
  for (int place = 0; place < kFanOut; ++place) {
    const int32_t triangle = index * kFanOut + place;
    scratch.Set(place, Corner(triangle, 0), Corner(triangle, 1),
                Corner(triangle, 2));
  }
  return scratch;
}

Triangle Skin::TriangleAt(int32_t index) const {
  Triangle triangle;
  for (int k = 0; k < 3; ++k) {
    const int64_t vertex = corners_[3 * int64_t{index} + k];
    triangle.corners[k] = Vec3::From(vertices_ + 3 * vertex);
    triangle.normals[k] = Vec3::From(normals_ + 3 * vertex);
    if (!texture_points_) continue;
    const float* point = texture_points_ + 2 * vertex;
    triangle.texture_points[k] = {point[0], point[1], 0};
  }
  return triangle;
}

// The tree is built with square cells, so that it is the same whichever env a
// thread draws first.
HeightField::HeightField(const mjModel& model, int id)
    : id_(id),
      xs_(GridLines(model.hfield_ncol[id], model.hfield_ncol[id])),
      ys_(GridLines(model.hfield_nrow[id], model.hfield_nrow[id])),
      heights_(xs_.size() * ys_.size()) {
  // OpenGL speckles a terrain where a facet, carried on to a pixel's centre, is
  // in the shadow of the next. That is a large part of such a frame.
  shares_colours_ = false;
  std::vector<Vec3> centres;
  for (size_t row = 1; row < ys_.size(); row += 2) {
    for (size_t column = 1; column < xs_.size(); column += 2) {
      centres.push_back({xs_[column], ys_[row], 0});
    }
  }
  patches_ = bvh_.Build(centres, /*leaf_size=*/1);
  leaf_bounds_.resize(patches_.size());
}

void HeightField::Update(const mjModel& model) {
  const int rows = model.hfield_nrow[id_], columns = model.hfield_ncol[id_];
  const mjtNum* size = model.hfield_size + 4 * id_;
  xs_ = GridLines(columns, size[0]);
  ys_ = GridLines(rows, size[1]);
  std::fill(heights_.begin(), heights_.end(), -size[3]);
  const float scale = size[2];
  const float* from = model.hfield_data + model.hfield_adr[id_];
  for (int row = 0; row < rows; ++row, from += columns) {
    float* to = &heights_[(row + 1) * xs_.size() + 1];
    for (int column = 0; column < columns; ++column) {
      to[column] = from[column] * scale;
    }
  }
  for (size_t leaf = 0; leaf < patches_.size(); ++leaf) {
    const auto [column, row] = FirstCellOf(leaf);
    float low = kFar, high = -kFar;
    for (int i = 0; i < 9; ++i) {
      const float height = Vertex(column + i % 3, row + i / 3).z;
      low = std::min(low, height);
      high = std::max(high, height);
    }
    leaf_bounds_[leaf] = {{xs_[column], ys_[row], low},
                          {xs_[column + 2], ys_[row + 2], high}};
  }
  bvh_.Fit(leaf_bounds_);
}

HeightField::Cell HeightField::FirstCellOf(int32_t leaf) const {
  const int across = xs_.size() / 2;
  return {2 * (patches_[leaf] % across), 2 * (patches_[leaf] / across)};
}

void HeightField::CornersOf(Cell first, int place, Vec3* corners) const {
  const int column = first.column + (place >> 1 & 1);
  const int row = first.row + (place >> 2);
  const bool is_upper = place & 1;
  corners[0] = Vertex(column, row);
  corners[1] = Vertex(column + 1, row + is_upper);
  corners[2] = Vertex(column + !is_upper, row + 1);
}

const Leaf& HeightField::LeafAt(int32_t index, Leaf& scratch) const {
  const Cell first = FirstCellOf(index);
  for (int place = 0; place < kFanOut; ++place) {
    Vec3 corners[3];
    CornersOf(first, place, corners);
    scratch.Set(place, corners[0], corners[1], corners[2]);
  }
  return scratch;
}

Triangle HeightField::TriangleAt(int32_t index) const {
  Triangle triangle;
  CornersOf(FirstCellOf(index / kFanOut), index % kFanOut, triangle.corners);
  std::fill_n(triangle.normals, 3, NormalOf(triangle.corners));
  return triangle;
}

}  // namespace ep2::physics::raster
