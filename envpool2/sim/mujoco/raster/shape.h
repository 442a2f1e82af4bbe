// The pieces that a scene is made of, and how MuJoCo's geoms become them.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_SHAPE_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_SHAPE_H_

#include <mujoco/mujoco.h>

#include <vector>

#include "envpool2/sim/mujoco/raster/geometry.h"
#include "envpool2/sim/mujoco/raster/light.h"
#include "envpool2/sim/mujoco/raster/texture.h"
#include "envpool2/sim/mujoco/raster/triangles.h"

namespace ep2::physics::raster {

// Each is centred on the origin of its own space. A box is six rectangles, and
// a cylinder is a tube and two discs.
enum class Form {
  kRectangle,  // in the plane z = 0, facing +z
  kDisc,       // likewise
  kEllipsoid,
  kCapsule,  // size.x is its radius, and its axis runs from -size.z to size.z
  kTube,     // likewise
  kTriangles,
};

struct Material {
  Vec3 colour;
  float alpha;
  float emission, specular;
  Exponent shininess;
};

struct TextureMap {
  // What `to_texture` is applied to.
  enum Source {
    kPoint,    // the point itself
    kAngles,   // its longitude and latitude, each from 0 to 1
    kCorners,  // the texture points of its triangle
  };

  const Texture* texture = nullptr;
  Source source = kPoint;
  // Gives (u, v, unused) in repeats of the texture, or a direction for a cube.
  Affine to_texture;
};

// OpenGL lights only vertices, and a plane may have very few, so its look
// depends on where they are. Along an axis they lie at start + k * step for
// each whole k, and at the rectangle's ends.
struct VertexGrid {
  float start, step;
};

struct Shape {
  bool is_flat() const {
    return form == Form::kRectangle || form == Form::kDisc;
  }
  Bounds bounds() const;

  Form form;
  Affine pose;
  Vec3 size;
  VertexGrid grid[2];          // of a rectangle
  const Triangles* triangles;  // of kTriangles
  Material material;
  TextureMap texture_map;

  int geom;  // the same for all shapes of one geom
  bool is_plane;
  bool casts_shadow;
  // The side from which a flat shape shows: 1 for +z, and -1 for a plane that
  // the camera is behind.
  float side;
};

// What a geom is drawn with, besides what it says itself.
struct GeomContext {
  const mjModel& model;
  int index;
  Vec3 eye;
  const Texture* texture;
  const Triangles* triangles;  // of a mesh, a skin or a height field
};

// Adds none for a type of geom that is not drawn. The first shape of a box is
// its top.
void AddShapes(const mjvGeom& geom, const GeomContext& context,
               std::vector<Shape>& shapes);

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_SHAPE_H_
