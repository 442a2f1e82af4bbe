// One frame's content, arranged for drawing. All of it is computed without
// vector instructions, so it is the same whichever kernel draws it.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_SCENE_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_SCENE_H_

#include <mujoco/mujoco.h>

#include <memory>
#include <optional>
#include <vector>

#include "envpool2/sim/mujoco/raster/assets.h"
#include "envpool2/sim/mujoco/raster/camera.h"
#include "envpool2/sim/mujoco/raster/light.h"
#include "envpool2/sim/mujoco/raster/outline.h"
#include "envpool2/sim/mujoco/raster/shadow.h"
#include "envpool2/sim/mujoco/raster/shape.h"

namespace ep2::physics::raster {

// A shape as one camera sees it.
struct Surface {
  const Shape* shape;
  Material material;
  Outline outline;
  // In the shape's space. They start near it, at the depth `start`, so that a
  // small shape far away loses no precision.
  RayMap rays;
  float start;
  // What is added to the ray through a pixel's centre for each of its samples.
  struct {
    Vec3 origin, direction;
  } to_samples[kSamples];
  // Of a reflection whose shape reaches through the mirror: the part where
  // Dot(normal, point) + offset is negative does not show.
  struct Clip {
    Vec3 normal;
    float offset;
  };
  std::optional<Clip> clip;
};

// What a camera sees, directly or in the mirror.
struct View {
  Camera camera;
  std::vector<Surface> surfaces;
  // Indices into those, in the order of drawing.
  std::vector<int> opaque, transparent;
};

// A cylinder around the camera, which hides what lies beyond it.
struct Sky {
  const Texture* texture;  // null: black, and nothing is hidden
  float radius;
};

// A ring that fades the far end of an endless plane into the sky. It is a cone
// that widens from the plane to the sky's radius at the camera's height.
struct Haze {
  Affine directions;  // of the rays, in the plane's space
  float height;       // of the camera above the plane
  float width;        // as a fraction of the sky's radius
  float densest;      // the fraction of its height at which it is opaque
  Vec3 colour;
};

class Scene {
 public:
  // `model` may differ between calls as envs' models do: in values, not sizes.
  void Arrange(const mjvScene& source, const mjModel& model,
               const Assets& assets, int width, int height);

  View direct, reflected;
  // The surface of `direct` that shows `reflected`, or null.
  const Surface* mirror;
  std::vector<Light> lights;
  Vec3 ambient;  // besides the lights' own
  Shadow shadows[kMostLights];
  int num_shadows;
  Sky sky;
  std::optional<Haze> haze;

 private:
  // A geom's shapes, and when they are drawn.
  struct Placed {
    int first_shape, end_shape;
    bool is_transparent;
    float distance;  // orders the transparent ones
  };

  // Returns the shape that reflects, or null.
  const Shape* CollectShapes(const mjvScene& source, const mjModel& model,
                             const Assets& assets);
  const Triangles* TrianglesOf(const mjvGeom& geom, const mjvScene& source,
                               const mjModel& model, const Assets& assets);
  void CollectLights(const mjvScene& source, const mjModel& model);
  void CollectSky(const mjvScene& source, const mjModel& model,
                  const Assets& assets);
  void Fill(View& view, const Shape* seen_in) const;

  std::vector<Shape> shapes_;
  std::vector<Placed> placed_;
  float reflectance_;
  std::vector<std::unique_ptr<Skin>> skins_;
  std::vector<std::unique_ptr<HeightField>> height_fields_;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_SCENE_H_
