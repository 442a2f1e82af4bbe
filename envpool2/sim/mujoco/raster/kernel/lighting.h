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

// The points and their unit normals are in the world.
EP2_NEVER_INLINE void Illuminate(const Lighting& lighting, const Vectors& points,
                                 const Vectors& normals, Passes& passes) {
  const Material& material = lighting.material;
  const Vectors to_eye = Unit(lighting.eye - points);
  const Floats facing_eye = Dot(normals, to_eye);
  const float glow = material.emission;
  Vectors first =
      material.colour * (lighting.scene.ambient + Vec3{glow, glow, glow});

  for (const Light& light : lighting.scene.lights) {
    Vectors to_light = -light.direction;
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
        strength = strength / (terms.x + distance * (terms.y + distance * terms.z));
      }
    }

    const Floats facing = Dot(normals, to_light);
    Vectors colour = material.colour * light.ambient +
                     Vectors(material.colour * light.diffuse) * Max(facing, 0.0f);
    // The cosine between the normal and the vector halfway to light and eye.
    const Floats halfway =
        (facing + facing_eye) / Sqrt(2.0f + 2.0f * Dot(to_light, to_eye));
    const Mask shines = (facing > 0.0f) & (halfway > material.shininess.least_base);
    if (Any(shines)) {
      const Floats base = Only(shines, Min(halfway, 1.0f));
      colour = colour + Vectors(light.specular * material.specular) *
                            Only(shines, Power(base, material.shininess));
    }
    if (light.is_spot) colour = colour * strength;

    if (light.shadow >= 0 && lighting.num_shadows > 0) {
      passes.colours[1 + light.shadow] = Saturated(colour);
    } else {
      first = first + colour;
    }
  }
  passes.colours[0] = Saturated(first);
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
    passes.colours[i] = first + (second.colours[i] - first) * weights[0] +
                        (third.colours[i] - first) * weights[1];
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
