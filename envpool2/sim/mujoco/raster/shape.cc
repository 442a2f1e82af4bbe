#include "envpool2/sim/mujoco/raster/shape.h"

#include <algorithm>
#include <cmath>

namespace ep2::physics::raster {
namespace {

constexpr Vec3 kX{1, 0, 0}, kY{0, 1, 0}, kZ{0, 0, 1};

// The factor on the alpha of a plane that is seen from behind.
constexpr float kAlphaFromBehind = 0.3f;

// Takes a rectangle of this half size to one whole texture, upright.
Affine Stretched(Vec3 size) {
  return Affine::Scaling({0.5f / size.x, -0.5f / size.y, 0}, {0.5f, 0.5f, 0});
}

class GeomSplitter {
 public:
  GeomSplitter(const mjvGeom& geom, const GeomContext& context,
               std::vector<Shape>& shapes)
      : geom_(geom),
        context_(context),
        size_(Vec3::From(geom.size)),
        shapes_(shapes) {}

  void AddPlane() {
    Shape& plane = Add(Form::kRectangle, size_);
    plane.is_plane = true;
    if (plane.pose.LocalPoint(context_.eye).z < 0) {
      plane.side = -1;
      plane.material.alpha *= kAlphaFromBehind;
    }
    plane.size = {DividePlane(0, plane.grid[0]), DividePlane(1, plane.grid[1])};
    if (HasCube()) return MapCube(plane, {}, /*unit=*/{1, 1, 1});
    // An endless plane repeats its texture every two metres.
    const bool is_endless = size_.x <= 0 || size_.y <= 0;
    Affine to_texture = Stretched(plane.size);
    if (size_.x <= 0) to_texture.x.x = 0.5f, to_texture.origin.x = 0;
    if (size_.y <= 0) to_texture.y.y = -0.5f, to_texture.origin.y = 0;
    const Vec3 shift = is_endless ? Vec3{-0.5f, -0.5f, 0} : Vec3{};
    plane.texture_map.to_texture =
        Affine::Scaling(Repeats(), shift).After(to_texture);
  }

  void AddRound(Form form) {
    Shape& shape = Add(form, size_);
    if (HasCube()) return MapCube(shape, {}, size_);
    shape.texture_map.source = TextureMap::kAngles;
    shape.texture_map.to_texture = Affine::Scaling(Repeats());
  }

  void AddCylinder() {
    AddRound(Form::kTube);
    AddFace(Form::kDisc, kX, kY);
    AddFace(Form::kDisc, kX, -kY);
  }

  void AddBox() {
    AddFace(Form::kRectangle, kX, kY);
    AddFace(Form::kRectangle, kX, -kY);
    AddFace(Form::kRectangle, kY, kZ);
    AddFace(Form::kRectangle, -kY, kZ);
    AddFace(Form::kRectangle, kX, kZ);
    AddFace(Form::kRectangle, -kX, kZ);
  }

  void AddTriangles() {
    Shape& shape = Add(Form::kTriangles, size_);
    TextureMap& map = shape.texture_map;
    if (HasCube()) return MapCube(shape, {}, /*unit=*/{1, 1, 1});
    if (geom_.texcoord) {
      map.source = TextureMap::kCorners;
      map.to_texture = Affine::Scaling(Repeats());
    } else {
      map.to_texture = FromAbove();
    }
  }

  void AddSkin() {
    Shape& shape = Add(Form::kTriangles, size_);
    shape.pose = {};
    shape.texture_map.source = TextureMap::kCorners;
    shape.texture_map.to_texture = Affine::Scaling(Repeats());
  }

  void AddHeightField() {
    AddTriangles();
    const mjtNum* size = context_.model.hfield_size + 4 * geom_.dataid;
    const Vec3 half{static_cast<float>(size[0]), static_cast<float>(size[1]),
                    static_cast<float>(size[3])};
    const TextureMap top = shapes_.back().texture_map;
    const Affine place{kX, -kY, -kZ, {0, 0, -half.z}};
    Shape& bottom = AddFlat(Form::kRectangle, place, half);
    bottom.texture_map.to_texture = top.to_texture.After(place);
  }

 private:
  Shape& Add(Form form, Vec3 size) {
    const float* turn = geom_.mat;
    return shapes_.emplace_back(Shape{
        .form = form,
        .pose = {{turn[0], turn[3], turn[6]},
                 {turn[1], turn[4], turn[7]},
                 {turn[2], turn[5], turn[8]},
                 Vec3::From(geom_.pos)},
        .size = size,
        .grid = {},
        .triangles = context_.triangles,
        .material = {.colour = Vec3::From(geom_.rgba),
                     .alpha = geom_.rgba[3],
                     .emission = geom_.emission,
                     .specular = geom_.specular,
                     .shininess = Exponent(128 * geom_.shininess)},
        .texture_map = {context_.texture, TextureMap::kPoint, {}},
        .geom = context_.index,
        .is_plane = false,
        .casts_shadow = geom_.castshadow && geom_.category != mjCAT_DECOR,
        .side = 1,
    });
  }

  // `place` is its pose within the geom.
  Shape& AddFlat(Form form, const Affine& place, Vec3 size) {
    Shape& shape = Add(form, {size.x, size.y, 0});
    shape.pose = shape.pose.After(place);
    const int cells = std::max(context_.model.vis.quality.numquads, 1);
    for (int axis = 0; axis < 2; ++axis) {
      shape.grid[axis] = {-size[axis], 2 * size[axis] / cells};
    }
    return shape;
  }

  // The side of a solid on which `right` and `up` are so, seen from outside.
  void AddFace(Form form, Vec3 right, Vec3 up) {
    const Vec3 out = Cross(right, up);
    const Affine place{right, up, out, out * size_};
    Shape& face = AddFlat(form, place, Abs(place.LocalDirection(size_)));
    if (HasCube()) return MapCube(face, place, size_);
    // The texture runs along the geom's axes, so opposite faces are mirrored.
    const Vec3 ones{1, 1, 1};
    const float upright = form == Form::kDisc ? -1 : 1;
    const Vec3 signs{Dot(right, ones), upright * Dot(up, ones), 0};
    face.texture_map.to_texture =
        Affine::Scaling(Repeats()).After(Stretched(face.size * signs));
  }

  // Returns the half size that the plane is drawn with.
  float DividePlane(int axis, VertexGrid& grid) const {
    const mjModel& model = context_.model;
    constexpr int kCells = mjMAXPLANEGRID;
    if (size_[axis] > 0) {
      grid = {0, 2 * std::max(size_.z, size_[axis] / (kCells - 2))};
      return size_[axis];
    }
    // MuJoCo keeps an endless plane under the camera, and it ends past the sky.
    const float reach = 2.1 * model.vis.map.zfar * model.stat.extent;
    const float repeats = geom_.matid >= 0 ? geom_.texrepeat[axis] : 0;
    const float slack = repeats > 0 ? 2 / repeats : reach / (kCells - 2);
    grid = {0, (reach + 2 * slack) / kCells};
    return grid.step * (kCells / 2);
  }

  bool HasCube() const { return context_.texture && context_.texture->is_cube; }

  // `unit` is the size that OpenGL's model of the shape is scaled by.
  void MapCube(Shape& shape, const Affine& place, Vec3 unit) const {
    const Vec3 stretch = geom_.texuniform ? size_ : Vec3{1, 1, 1};
    const Vec3 shrink{1 / unit.x, 1 / unit.y, 1 / unit.z};
    shape.texture_map.to_texture =
        Affine::Scaling(stretch * shrink).After(place);
  }

  // How often a flat texture repeats across the geom.
  Vec3 Repeats() const {
    const auto along = [this](int axis) {
      const float given = geom_.texrepeat[axis];
      const bool by_size =
          geom_.texuniform && size_[axis] > 0 && geom_.type != mjGEOM_SKIN;
      return (given > 0 ? given : 1) * (by_size ? size_[axis] : 1);
    };
    return {along(0), along(1), 0};
  }

  // Projects a flat texture down the z axis.
  Affine FromAbove() const {
    const auto along = [this](int axis) {
      const bool by_size = geom_.texuniform || size_[axis] <= 0;
      return 0.5f * geom_.texrepeat[axis] / (by_size ? 1 : size_[axis]);
    };
    return Affine::Scaling({along(0), -along(1), 0}, {-0.5f, -0.5f, 0});
  }

  const mjvGeom& geom_;
  const GeomContext& context_;
  const Vec3 size_;
  std::vector<Shape>& shapes_;
};

}  // namespace

Bounds Shape::bounds() const {
  if (form == Form::kTriangles) return triangles->bvh().bounds;
  return Bounds::Around(form == Form::kCapsule ? size + kZ * size.x : size);
}

void AddShapes(const mjvGeom& geom, const GeomContext& context,
               std::vector<Shape>& shapes) {
  GeomSplitter splitter(geom, context, shapes);
  switch (geom.type) {
    case mjGEOM_PLANE:
      return splitter.AddPlane();
    case mjGEOM_SPHERE:
    case mjGEOM_ELLIPSOID:
      return splitter.AddRound(Form::kEllipsoid);
    case mjGEOM_CAPSULE:
      return splitter.AddRound(Form::kCapsule);
    case mjGEOM_CYLINDER:
      return splitter.AddCylinder();
    case mjGEOM_BOX:
      return splitter.AddBox();
    case mjGEOM_MESH:
    case mjGEOM_SDF:
      if (context.triangles) splitter.AddTriangles();
      return;
    case mjGEOM_SKIN:
      return splitter.AddSkin();
    case mjGEOM_HFIELD:
      if (context.triangles) splitter.AddHeightField();
      return;
  }
}

}  // namespace ep2::physics::raster
