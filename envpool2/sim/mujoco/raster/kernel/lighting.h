// The lighting of OpenGL's fixed pipeline, in MuJoCo's passes.
//
// MuJoCo draws a surface once with the lights that cast no shadow, and then
// adds it again for each that does. OpenGL clamps each pass by itself.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LIGHTING_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LIGHTING_H_

#include "envpool2/sim/mujoco/raster/kernel/shadows.h"
#include "envpool2/sim/mujoco/raster/kernel/vectors.h"

namespace ep2::physics::raster::EP2_KERNEL {

// What lights a surface.
struct Lighting {
  EP2_ALWAYS_INLINE bool HasOwnPass(const Light& light) const {
    return light.shadow >= 0 && num_shadows > 0;
  }

  const Scene& scene;
  const Material& material;
  Vec3 eye;
  // 0 for reflections and transparent surfaces, which take no shadows.
  int num_shadows;
};

// The first is without shadows, and one follows for each shadow.
struct Passes {
  Vectors colours[1 + kMostLights];
};

// The base must not be negative.
EP2_ALWAYS_INLINE Floats Power(Floats base, const Exponent& exponent) {
  Floats result = 1.0f;
  if (exponent.quarters & 3) {
    const Floats root = Sqrt(base);
    if (exponent.quarters & 2) result = root;
    if (exponent.quarters & 1) result = result * Sqrt(root);
  }
  for (int rest = exponent.quarters >> 2; rest; rest >>= 1) {
    if (rest & 1) result = result * base;
    base = base * base;
  }
  return result;
}

// What one light gives a surface: `rest`, and `diffuse` times the cosine
// between the normal and `to_light`.
struct Incidence {
  EP2_ALWAYS_INLINE Incidence(const Light& light, const Material& material,
                              const Vectors& points, const Vectors& normals,
                              const Vectors& to_eye)
      : to_light(-light.direction),
        diffuse(material.colour * light.diffuse),
        rest(material.colour * light.ambient) {
    Floats strength = 1.0f;
    if (light.is_spot) {
      const Vectors offset = light.position - points;
      const Floats nearness = InverseLength(offset);
      to_light = offset * nearness;
      const Floats on_axis = -Dot(to_light, light.direction);
      const Mask in_cone = on_axis >= light.cutoff_cosine;
      const Mask counts = in_cone & (on_axis > light.falloff.least_base);
      strength = Only(in_cone, Power(Only(counts, on_axis), light.falloff));
      const Vec3& terms = light.attenuation;
      if (!(terms == Vec3{1, 0, 0})) {
        const Floats distance = 1.0f / nearness;
        strength =
            strength / (terms.x + distance * (terms.y + distance * terms.z));
      }
    }

    facing = Dot(normals, to_light);
    // The highlight goes by the vector halfway between the light and the eye.
    const Vectors halfway = to_light + to_eye;
    const Floats along = Dot(normals, halfway), squared = Dot(halfway, halfway);
    const float least = material.shininess.least_base;
    const Mask shines =
        (facing > 0.0f) & (along * Abs(along) > squared * (least * least));
    if (Any(shines)) {
      const Floats cosine = Only(shines, Min(along / Sqrt(squared), 1.0f));
      rest = rest + Vectors(light.specular * material.specular) *
                        Only(shines, Power(cosine, material.shininess));
    }
    if (!light.is_spot) return;
    diffuse = diffuse * strength;
    rest = rest * strength;
  }

  Vectors to_light, diffuse, rest;
  Floats facing;  // that cosine
};

EP2_ALWAYS_INLINE Vec3 UnlitColour(const Lighting& lighting) {
  const float glow = lighting.material.emission;
  return lighting.material.colour *
         (lighting.scene.ambient + Vec3{glow, glow, glow});
}

// The points and their unit normals are in the world.
EP2_NEVER_INLINE void Illuminate(const Lighting& lighting,
                                 const Vectors& points, const Vectors& normals,
                                 Passes& passes) {
  const Vectors to_eye = Unit(lighting.eye - points);
  Vectors first = UnlitColour(lighting);
  for (const Light& light : lighting.scene.lights) {
    const Incidence in(light, lighting.material, points, normals, to_eye);
    const Vectors colour = in.rest + in.diffuse * Max(in.facing, 0.0f);
    if (lighting.HasOwnPass(light)) {
      passes.colours[1 + light.shadow] = Saturated(colour);
    } else {
      first = first + colour;
    }
  }
  passes.colours[0] = Saturated(first);
}

// A round shape's normal at one sample of each pixel, in the shape's space.
//
// OpenGL draws such a shape as many small facets. A sample gets the colour that
// its facet would have at the pixel's centre, if the facet went on so far. Thin
// limbs and rails owe much of their brightness to that.
struct SampleNormal {
  Vectors own;
  Vectors carried_on;  // to the pixel's centre; not of unit length
};

// Gives each sample its own diffuse light. All else is that of `points` and
// `normals`, one for each pixel.
EP2_ALWAYS_INLINE void IlluminateSamples(
    const Lighting& lighting, const Shape& shape, const Vectors& points,
    const Vectors& normals, const SampleNormal (&samples)[kSamples],
    Mask wanted, Vectors (&colours)[kSamples]) {
  const Vectors to_eye = Unit(lighting.eye - points);
  Vectors first[kSamples];
  for (int i = 0; i < kSamples; ++i) {
    first[i] = UnlitColour(lighting);
    colours[i] = Vec3{};
  }
  for (const Light& light : lighting.scene.lights) {
    const Incidence in(light, lighting.material, points, normals, to_eye);
    const Vectors to_light = LocalDirection(shape.pose, in.to_light);
    const bool has_own_pass = lighting.HasOwnPass(light);
    const Mask dark = has_own_pass
                          ? InShadow(lighting.scene.shadows[light.shadow],
                                     shape, points, normals, wanted)
                          : 0;
    for (int i = 0; i < kSamples; ++i) {
      const Mask faces = Dot(samples[i].own, to_light) > 0.0f;
      const Vectors colour =
          in.rest +
          in.diffuse * Only(faces, Dot(samples[i].carried_on, to_light));
      if (has_own_pass) {
        colours[i] = colours[i] + Only(~dark, Saturated(colour));
      } else {
        first[i] = first[i] + colour;
      }
    }
  }
  for (int i = 0; i < kSamples; ++i)
    colours[i] = colours[i] + Saturated(first[i]);
}

// Lights a triangle in each lane at its corners, and blends those as OpenGL
// does. The weights are those of the second and the third corner.
EP2_NEVER_INLINE void IlluminateCorners(const Lighting& lighting,
                                        const Vectors (&points)[3],
                                        const Vectors (&normals)[3],
                                        const Floats (&weights)[2],
                                        Passes& passes) {
  Passes second, third;
  Illuminate(lighting, points[0], normals[0], passes);
  Illuminate(lighting, points[1], normals[1], second);
  Illuminate(lighting, points[2], normals[2], third);
  for (int i = 0; i <= lighting.num_shadows; ++i) {
    const Vectors& first = passes.colours[i];
    passes.colours[i] =
        Saturated(first + (second.colours[i] - first) * weights[0] +
                  (third.colours[i] - first) * weights[1]);
  }
}

// Adds the passes whose light reaches the points.
EP2_ALWAYS_INLINE Vectors SumPasses(const Lighting& lighting,
                                    const Passes& passes, const Shape& shape,
                                    const Vectors& points,
                                    const Vectors& normals, Mask wanted) {
  Vectors sum = passes.colours[0];
  for (int i = 0; i < lighting.num_shadows; ++i) {
    const Vectors& added = passes.colours[1 + i];
    const Mask matters = wanted & (added.x + added.y + added.z > 0.001f);
    if (!Any(matters)) continue;
    const Mask dark =
        InShadow(lighting.scene.shadows[i], shape, points, normals, matters);
    sum = sum + Only(matters & ~dark, added);
  }
  return sum;
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LIGHTING_H_
