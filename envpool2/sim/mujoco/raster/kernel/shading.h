// The colour of a surface in a block's pixels.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADING_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADING_H_

#include "envpool2/sim/mujoco/raster/kernel/lighting.h"
#include "envpool2/sim/mujoco/raster/kernel/sampling.h"

namespace ep2::physics::raster::EP2_KERNEL {

struct Shaded {
  EP2_ALWAYS_INLINE static Shaded Alike(Ints colour, Floats alpha) {
    return {{colour, colour, colour, colour}, alpha};
  }

  Ints colours[kSamples];
  Floats alpha;
};

// The samples of a block that show a surface.
struct Coverage {
  EP2_ALWAYS_INLINE Mask AnySample() const {
    return shows[0] | shows[1] | shows[2] | shows[3];
  }

  Mask shows[kSamples];
  Vectors points[kSamples];    // in the shape's space
  Floats distances[kSamples];  // the t of those
};

// The middle of what a pixel shows of the surface. If all of its samples show
// it, that is where OpenGL shades: at the pixel's centre.
EP2_ALWAYS_INLINE Vectors Centroid(const Coverage& coverage) {
  Vectors sum = Vec3{};
  Floats count = 0.0f;
  for (int i = 0; i < kSamples; ++i) {
    sum = sum + Only(coverage.shows[i], coverage.points[i]);
    count = count + Only(coverage.shows[i], 1.0f);
  }
  return sum * (1.0f / Max(count, 1.0f));
}

// The angle of (x, y) from 0 to 1, to about a millionth.
EP2_ALWAYS_INLINE Floats Turns(Floats x, Floats y) {
  const Floats wide = Abs(x), tall = Abs(y);
  const Floats ratio = Min(wide, tall) / Max(Max(wide, tall), 1e-30f);
  const Floats r2 = ratio * ratio;
  // Abramowitz and Stegun, 4.4.47.
  Floats turns = 0.0208351f;
  for (const float term : {-0.0851330f, 0.1801410f, -0.3302995f, 0.9998660f}) {
    turns = turns * r2 + term;
  }
  turns = turns * ratio * (0.5f / kPi);
  turns = Where(tall > wide, 0.25f - turns, turns);
  turns = Where(x < 0.0f, 0.5f - turns, turns);
  return Where(y < 0.0f, 1.0f - turns, turns);
}

// Longitude and latitude. Each end of a capsule, and its tube, has the whole
// range of both.
EP2_NEVER_INLINE Vectors AnglesOf(const Shape& shape, const Vectors& p) {
  const Vec3& size = shape.size;
  const Floats x = p.x / size.x, y = p.y / size.y, z = p.z / size.z;
  const Floats from_axis = Sqrt(x * x + y * y);
  Floats down = 0.5f - 0.5f * z;
  if (shape.form == Form::kEllipsoid) down = 2.0f * Turns(z, from_axis);
  if (shape.form == Form::kCapsule) {
    const Floats beyond = (Abs(p.z) - size.z) / size.x;
    const Floats from_pole = 4.0f * Turns(beyond, from_axis);
    down = Where(beyond > 0.0f, Where(z > 0.0f, from_pole, 1.0f - from_pole),
                 down);
  }
  return {Turns(x, y), down, 0.0f};
}

// Shades one surface, block after block.
class Shader {
 public:
  Shader(const Scene& scene, const Camera& camera, const Surface& surface,
         bool takes_shadows)
      : lighting_{scene, surface.material, camera.pose.origin,
                  takes_shadows ? scene.num_shadows : 0},
        surface_(surface),
        shape_(*surface.shape),
        map_(shape_.texture_map) {}

  // `rays` go through the pixels' centres, which may lie off the shape.
  __attribute__((noinline)) Shaded ShadeFlat(const Rays& rays,
                                             const Mask& wanted) {
    const Vectors local = rays.At(MeetPlane(rays));
    const Vectors points = Point(shape_.pose, local.x, local.y);
    const Vectors normals = shape_.pose.z;
    Passes passes;
    if (shape_.form == Form::kDisc) {
      Illuminate(lighting_, points, normals, passes);
    } else {
      IlluminateGrid(local, wanted, passes);
    }
    const Vectors light =
        SumPasses(lighting_, passes, shape_, points, normals, wanted);
    if (!map_.texture) return Plain(light);
    return Textured(light, Sample(map_, QuadFootprint(local), wanted));
  }

  __attribute__((noinline)) Shaded ShadeRound(const Rays& rays,
                                              const Coverage& coverage) {
    const Mask wanted = coverage.AnySample();
    const Vec3& size = shape_.size;
    // The centroid lies a little inside, and is moved out again.
    Vectors local = Centroid(coverage), normal;
    if (shape_.form == Form::kEllipsoid) {
      const Vectors shrink = Vec3{1 / size.x, 1 / size.y, 1 / size.z};
      const Vectors on_ball = Unit(local * shrink);
      local = on_ball * size;
      normal = Unit(on_ball * shrink);
    } else {
      const Floats along = Clamp(local.z, -size.z, size.z);
      normal = Unit(Vectors(local.x, local.y, local.z - along));
      local = normal * size.x;
      local.z = local.z + along;
    }
    const Vectors points = Point(shape_.pose, local);
    const Vectors normals = Direction(shape_.pose, normal);
    SampleNormal samples[kSamples];
    for (int i = 0; i < kSamples; ++i) {
      samples[i] = NormalAt(coverage.points[i], rays.At(coverage.distances[i]),
                            rays.direction);
    }
    Vectors light[kSamples];
    IlluminateSamples(lighting_, shape_, points, normals, samples, wanted,
                      light);

    Shaded shaded;
    shaded.alpha = surface_.material.alpha;
    if (map_.texture) {
      const Ints texels = SampleRound(FootprintAt(rays, local, normal), wanted);
      for (Vectors& each : light) each = each * Unpack(texels);
      shaded.alpha = shaded.alpha * Channel(texels, 3);
    }
    for (int i = 0; i < kSamples; ++i) shaded.colours[i] = Pack(light[i]);
    return shaded;
  }

  // Each lane has a triangle, by axis and lane, and `inside` lies in it.
  struct TriangleLanes {
    float corners[3][3][kLanes], normals[3][3][kLanes];
    float texture_points[3][3][kLanes];
  };
  __attribute__((noinline)) Shaded
  ShadeTriangles(const Rays& rays, const TriangleLanes& triangles,
                 const Vectors& inside, const Mask& wanted) {
    const Vectors first = Load(triangles.corners[0]);
    const Vectors second = Load(triangles.corners[1]) - first;
    const Vectors third = Load(triangles.corners[2]) - first;
    const Vectors across = Cross(second, third);
    const Floats scale = InverseLength(across);
    const Vectors normal = across * scale;
    // A point's weights for the second and third corner grow along these.
    const Vectors gradients[] = {Cross(third, normal) * scale,
                                 Cross(normal, second) * scale};
    // OpenGL shades at the pixel's centre, which may lie off the triangle.
    const Vectors local =
        rays.At(Dot(first - rays.origin, normal) / Dot(rays.direction, normal));
    const Floats weights[] = {Dot(local - first, gradients[0]),
                              Dot(local - first, gradients[1])};

    Vectors points[3], normals[3];
    for (int i = 0; i < 3; ++i) {
      points[i] = Point(shape_.pose, Load(triangles.corners[i]));
      normals[i] = Direction(shape_.pose, Load(triangles.normals[i]));
    }
    Passes passes;
    IlluminateCorners(lighting_, points, normals, weights, passes);
    // A triangle that stands for its neighbours must not sink beneath them.
    const Vectors& receiver =
        shape_.triangles->shares_colours() ? inside : local;
    const Vectors light =
        SumPasses(lighting_, passes, shape_, Point(shape_.pose, receiver),
                  Direction(shape_.pose, normal), wanted);
    if (!map_.texture) return Plain(light);

    Footprint at = FootprintAt(rays, local, normal);
    if (map_.source == TextureMap::kCorners) {
      const Vectors start = Load(triangles.texture_points[0]);
      const Vectors a = Load(triangles.texture_points[1]) - start;
      const Vectors b = Load(triangles.texture_points[2]) - start;
      at.point = start + a * weights[0] + b * weights[1];
      for (Vectors* change : {&at.along_x, &at.along_y}) {
        *change =
            a * Dot(*change, gradients[0]) + b * Dot(*change, gradients[1]);
      }
    }
    return Textured(light, Sample(map_, at, wanted));
  }

 private:
  // `centre` is on the ray through the pixel's centre, as deep as `point`.
  EP2_ALWAYS_INLINE SampleNormal NormalAt(const Vectors& point,
                                          const Vectors& centre,
                                          const Vectors& direction) const {
    // No facet that shows is seen more nearly edge on than about this.
    constexpr float kLeastFacing = 0.15f;
    const Vec3& size = shape_.size;
    // The normal is the offset from the axis or the centre, times this.
    Vectors curvature, offset = point;
    if (shape_.form == Form::kEllipsoid) {
      const Vectors shrink = Vec3{1 / (size.x * size.x), 1 / (size.y * size.y),
                                  1 / (size.z * size.z)};
      curvature = shrink * InverseLength(point * shrink);
    } else {
      const Floats across = 1 / size.x;
      offset.z = point.z - Clamp(point.z, -size.z, size.z);
      curvature = {across, across, Only(~(offset.z == 0.0f), across)};
    }
    const Vectors normal = offset * curvature;
    const Vectors aside = centre - point;
    const Floats facing = Min(Dot(normal, direction), -kLeastFacing);
    const Vectors along_facet =
        aside - direction * (Dot(normal, aside) / facing);
    return {normal, normal + along_facet * curvature};
  }

  // The cell of the rectangle's grid that each point is in, along one axis.
  struct Cells {
    EP2_ALWAYS_INLINE Cells(Floats position, const VertexGrid& grid,
                            float half) {
      const float inner = half * 0.99999f;
      const Floats inside = Clamp(position, -inner, inner);
      const Floats line =
          Floor((inside - grid.start) / grid.step) * grid.step + grid.start;
      low = Max(line, -half);
      high = Min(line + grid.step, half);
      fraction = (position - low) / (high - low);
    }

    Floats low, high;
    // Outside 0 to 1 for a pixel whose centre is off the shape.
    Floats fraction;
  };

  // OpenGL splits a cell into two triangles, and blends their corners' light.
  EP2_ALWAYS_INLINE void IlluminateGrid(const Vectors& local, Mask wanted,
                                        Passes& passes) {
    const Cells x(local.x, shape_.grid[0], shape_.size.x);
    const Cells y(local.y, shape_.grid[1], shape_.size.y);
    const Vectors normal = shape_.pose.z;
    // Both have the corners that are high in x alone and in y alone.
    const Mask is_upper =
        Clamp(x.fraction, 0.0f, 1.0f) + Clamp(y.fraction, 0.0f, 1.0f) > 1.0f;
    const Floats weights[] = {Where(is_upper, 1.0f - y.fraction, x.fraction),
                              Where(is_upper, 1.0f - x.fraction, y.fraction)};

    const int lane = __builtin_ctz(LaneBits(wanted));
    const float low_x = x.low[lane], low_y = y.low[lane];
    if (Any(wanted & ~((x.low == low_x) & (y.low == low_y)))) {
      const Vectors points[] = {
          Point(shape_.pose, Where(is_upper, x.high, x.low),
                Where(is_upper, y.high, y.low)),
          Point(shape_.pose, x.high, y.low), Point(shape_.pose, x.low, y.high)};
      return IlluminateCorners(lighting_, points, {normal, normal, normal},
                               weights, passes);
    }

    // The block is within one cell, whose four corners are lit at once.
    if (low_x != cell_x_ || low_y != cell_y_) {
      static constexpr int32_t kHighX[] = {0, -1, 0, -1, 0, -1, 0, -1};
      static constexpr int32_t kHighY[] = {0, 0, -1, -1, 0, 0, -1, -1};
      const Floats xs =
          Where(Load(kHighX), Floats(x.high[lane]), Floats(low_x));
      const Floats ys =
          Where(Load(kHighY), Floats(y.high[lane]), Floats(low_y));
      Illuminate(lighting_, Point(shape_.pose, xs, ys), normal, cell_);
      cell_x_ = low_x;
      cell_y_ = low_y;
    }
    for (int i = 0; i <= lighting_.num_shadows; ++i) {
      const Vectors& corners = cell_.colours[i];
      const Vectors first =
          Where(is_upper, Vectors(corners[3]), Vectors(corners[0]));
      passes.colours[i] = Saturated(first + (corners[1] - first) * weights[0] +
                                    (corners[2] - first) * weights[1]);
    }
  }

  // Follows the neighbouring pixels' rays to the tangent plane at `local`.
  EP2_ALWAYS_INLINE Footprint FootprintAt(const Rays& rays,
                                          const Vectors& local,
                                          const Vectors& normal) const {
    const RayMap& map = surface_.rays;
    const Vectors& direction = rays.direction;
    const Floats t =
        Dot(local - rays.origin, direction) / Dot(direction, direction);
    const Vectors slide = direction * (1.0f / Dot(normal, direction));
    const Vectors x = map.origin.x + Vectors(map.direction.x) * t;
    const Vectors y = map.origin.y + Vectors(map.direction.y) * t;
    return {local, x - slide * Dot(normal, x), y - slide * Dot(normal, y)};
  }

  EP2_ALWAYS_INLINE Ints SampleRound(Footprint at, Mask wanted) const {
    const Vec3& size = shape_.size;
    if (map_.source == TextureMap::kAngles) {
      // A short step, which seldom crosses a seam.
      constexpr float kStep = 1 / 16.0f;
      const Vectors angles = AnglesOf(shape_, at.point);
      for (Vectors* change : {&at.along_x, &at.along_y}) {
        const Vectors d = AnglesOf(shape_, at.point + *change * kStep) - angles;
        *change =
            Vectors(d.x - Floor(d.x + 0.5f), d.y - Floor(d.y + 0.5f), 0.0f) *
            (1 / kStep);
      }
      at.point = angles;
    } else if (shape_.form == Form::kCapsule) {
      // In OpenGL's model of a capsule, each end is as long as half the tube.
      const Floats along = Clamp(at.point.z, -size.z, size.z);
      const Floats stretch =
          Where(Abs(at.point.z) > size.z, Floats(size.z / size.x), Floats(1));
      at.point.z = along + (at.point.z - along) * stretch;
      at.along_x.z = at.along_x.z * stretch;
      at.along_y.z = at.along_y.z * stretch;
    }
    return Sample(map_, at, wanted);
  }

  EP2_ALWAYS_INLINE Shaded Plain(const Vectors& light) const {
    return Shaded::Alike(Pack(light), surface_.material.alpha);
  }

  EP2_ALWAYS_INLINE Shaded Textured(const Vectors& light, Ints texels) const {
    return Shaded::Alike(Pack(light * Unpack(texels)),
                         Channel(texels, 3) * surface_.material.alpha);
  }

  const Lighting lighting_;
  const Surface& surface_;
  const Shape& shape_;
  const TextureMap& map_;
  // The low corner of the cell that was last lit, and the light at its corners.
  float cell_x_ = kFar, cell_y_ = kFar;
  Passes cell_;
};

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADING_H_
