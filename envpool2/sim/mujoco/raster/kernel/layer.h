// The samples of one strip of a view, and the drawing of surfaces into them.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LAYER_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LAYER_H_

#include "envpool2/sim/mujoco/raster/kernel/shading.h"
#include "envpool2/sim/mujoco/raster/kernel/sky.h"

namespace ep2::physics::raster::EP2_KERNEL {

class Layer {
 public:
  // Without a background it is a reflection, which starts black.
  Layer(const Scene& scene, const View& view, Strip& samples,
        Background* background)
      : scene_(scene),
        view_(view),
        samples_(samples),
        background_(background) {}

  // Only the blocks in `limit` are drawn.
  void DrawStrip(int strip, Span limit, Layer* reflection) {
    strip_ = strip;
    limit_ = limit;
    is_opaque_ = true;
    for (const int index : view_.opaque) {
      const Surface& surface = view_.surfaces[index];
      if (&surface == scene_.mirror) {
        DrawMirror(surface, *reflection);
      } else {
        DrawSurface(surface);
      }
    }
    is_opaque_ = false;
    if (background_ && scene_.haze) DrawHaze(*scene_.haze);
    for (const int index : view_.transparent)
      DrawSurface(view_.surfaces[index]);
  }

 private:
  // The reflection is drawn only into the samples where the mirror shows.
  void DrawMirror(const Surface& mirror, Layer& reflection) {
    const Span blocks = mirror.outline.BlocksIn(strip_);
    if (blocks.empty()) return;
    Strip& image = reflection.samples_;
    std::fill(image.states.begin(), image.states.end(), BlockState::kMasked);
    unmasked_ = &image;
    DrawPrimitive<Form::kRectangle>(mirror, blocks);
    unmasked_ = nullptr;
    reflection.DrawStrip(strip_, blocks, nullptr);
    for (int index = blocks.begin; index < blocks.end; ++index) {
      if (image.states[index] != BlockState::kDrawn) continue;
      for (int i = 0; i < kSamples; ++i) {
        int32_t* colours = samples_.blocks[index].colour[i];
        Store(AddColours(Load(colours), Load(image.blocks[index].colour[i])),
              colours);
      }
    }
  }

  EP2_ALWAYS_INLINE void DrawSurface(const Surface& surface) {
    const Span blocks = Overlap(surface.outline.BlocksIn(strip_), limit_);
    if (blocks.empty()) return;
    switch (surface.shape->form) {
      case Form::kRectangle:
        return DrawPrimitive<Form::kRectangle>(surface, blocks);
      case Form::kDisc:
        return DrawPrimitive<Form::kDisc>(surface, blocks);
      case Form::kEllipsoid:
        return DrawPrimitive<Form::kEllipsoid>(surface, blocks);
      case Form::kCapsule:
        return DrawPrimitive<Form::kCapsule>(surface, blocks);
      case Form::kTube:
        return DrawPrimitive<Form::kTube>(surface, blocks);
      case Form::kTriangles:
        return DrawTriangles(surface, blocks);
    }
  }

  template <Form form>
  __attribute__((noinline)) void DrawPrimitive(const Surface& surface,
                                               Span blocks) {
    constexpr bool kIsFlat = form == Form::kRectangle || form == Form::kDisc;
    Shader shader = ShaderOf(surface);
    const Vec3 size = surface.shape->size;
    for (int index = blocks.begin; index < blocks.end; ++index) {
      if (samples_.states[index] == BlockState::kMasked) continue;
      const Pixels pixels(index, strip_);
      const Rays centre = pixels.Cast(surface.rays);
      Coverage coverage;
      Floats depths[kSamples];
      for (int i = 0; i < kSamples; ++i) {
        const Rays rays = SampleRays(surface, centre, i);
        const Floats t = Enter<form>(rays, size);
        coverage.shows[i] = (t > NearOf(surface, rays)) & (t < kFar);
        if constexpr (!kIsFlat) {
          coverage.points[i] = rays.At(t);
          coverage.distances[i] = t;
        }
        depths[i] = t + surface.start;
      }
      if (!Any(coverage.AnySample())) continue;

      Block& block = Use(index, pixels);
      for (int i = 0; i < kSamples; ++i) {
        coverage.shows[i] =
            coverage.shows[i] & (depths[i] <= Load(block.depth[i]));
      }
      const Mask wanted = coverage.AnySample();
      if (!Any(wanted)) continue;
      Write(index, coverage.shows, depths,
            kIsFlat ? shader.ShadeFlat(centre, wanted)
                    : shader.ShadeRound(centre, coverage));
    }
  }

  __attribute__((noinline)) void DrawTriangles(const Surface& surface,
                                               Span blocks) {
    Shader shader = ShaderOf(surface);
    for (int index = blocks.begin; index < blocks.end; ++index) {
      if (samples_.states[index] == BlockState::kMasked) continue;
      const Pixels pixels(index, strip_);
      const Rays centre = pixels.Cast(surface.rays);
      const Block& block = Use(index, pixels);
      Bundle bundle;
      bundle.corners = pixels.CastCorners(surface.rays);
      for (int i = 0; i < kSamples; ++i) {
        bundle.rays[i] = SampleRays(surface, centre, i);
        bundle.near[i] = Max(NearOf(surface, bundle.rays[i]), 0.0f);
        Store(Load(block.depth[i]) - surface.start, bundle.far[i]);
      }
      Trace<Query::kNearestFront>(*surface.shape->triangles, bundle);
      const Ints all = Load(bundle.triangle[0]) & Load(bundle.triangle[1]) &
                       Load(bundle.triangle[2]) & Load(bundle.triangle[3]);
      if (Any(~(all == -1))) ShadeHits(surface, shader, index, centre, bundle);
    }
  }

  // OpenGL shades a pixel once for each triangle in it. Here, triangles that
  // face about the same way may share one colour.
  EP2_ALWAYS_INLINE void ShadeHits(const Surface& surface, Shader& shader,
                                   int index, const Rays& centre,
                                   const Bundle& bundle) {
    const Triangles& triangles = *surface.shape->triangles;
    const float alike_cosine = triangles.shares_colours() ? 0.97f : kFar;
    Coverage coverage;
    Mask left[kSamples];
    Ints hit[kSamples];
    Floats depths[kSamples];
    Vectors normals[kSamples];
    for (int i = 0; i < kSamples; ++i) {
      hit[i] = Load(bundle.triangle[i]);
      left[i] = ~(hit[i] == -1);
      normals[i] = Unit(Load(bundle.normal[i]));
      coverage.points[i] = bundle.rays[i].At(Load(bundle.far[i]));
      depths[i] = Load(bundle.far[i]) + surface.start;
    }
    while (true) {
      const Mask wanted = left[0] | left[1] | left[2] | left[3];
      if (!Any(wanted)) return;
      Ints chosen = -1;
      Vectors normal = Vec3{};
      for (int i = 0; i < kSamples; ++i) {
        chosen = Where(left[i], hit[i], chosen);
        normal = Where(left[i], normals[i], normal);
      }
      Mask alike[kSamples];
      for (int i = 0; i < kSamples; ++i) {
        coverage.shows[i] = left[i] & (hit[i] == chosen);
        const Floats cosine = Dot(normal, normals[i]);
        alike[i] = coverage.shows[i] | (left[i] & (cosine > alike_cosine));
        left[i] = left[i] & ~alike[i];
      }
      Shader::TriangleLanes lanes;
      Gather(triangles, chosen, lanes);
      Write(index, alike, depths,
            shader.ShadeTriangles(centre, lanes, Centroid(coverage), wanted));
    }
  }

  // A lane with -1 gets the triangle of another.
  static void Gather(const Triangles& triangles, const Ints& indices,
                     Shader::TriangleLanes& lanes) {
    int32_t last = indices[__builtin_ctz(LaneBits(~(indices == -1)))];
    Triangle triangle = triangles.TriangleAt(last);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (indices[lane] != last && indices[lane] != -1) {
        last = indices[lane];
        triangle = triangles.TriangleAt(last);
      }
      for (int k = 0; k < 3; ++k) {
        for (int axis = 0; axis < 3; ++axis) {
          lanes.corners[k][axis][lane] = triangle.corners[k][axis];
          lanes.normals[k][axis][lane] = triangle.normals[k][axis];
          lanes.texture_points[k][axis][lane] =
              triangle.texture_points[k][axis];
        }
      }
    }
  }

  void DrawHaze(const Haze& haze) {
    const float radius = scene_.sky.radius;
    for (int index = limit_.begin; index < limit_.end; ++index) {
      const Pixels pixels(index, strip_);
      Mask shows[kSamples];
      Floats depths[kSamples];
      for (int i = 0; i < kSamples; ++i) {
        const Vec3& offset = kSampleOffsets[i];
        const HazeHits hits(haze, radius, pixels.x + offset.x,
                            pixels.y + offset.y);
        shows[i] = hits.IsHit();
        depths[i] = hits.depth;
      }
      if (!Any(shows[0] | shows[1] | shows[2] | shows[3])) continue;
      Block& block = Use(index, pixels);
      for (int i = 0; i < kSamples; ++i) {
        const Floats before = Load(block.depth[i]);
        shows[i] = shows[i] & (depths[i] <= before);
        Store(Where(shows[i], depths[i], before), block.depth[i]);
      }
      const HazeHits centre(haze, radius, pixels.x, pixels.y);
      Write(index, shows, depths,
            Shaded::Alike(Pack(haze.colour), centre.Alpha(haze)));
    }
  }

  EP2_ALWAYS_INLINE Shader ShaderOf(const Surface& surface) const {
    return {scene_, view_.camera, surface,
            /*takes_shadows=*/is_opaque_ && &view_ == &scene_.direct};
  }

  EP2_ALWAYS_INLINE static Rays SampleRays(const Surface& surface,
                                           const Rays& centre, int sample) {
    return {centre.origin + surface.to_samples[sample].origin,
            centre.direction + surface.to_samples[sample].direction};
  }

  // The t before which nothing shows.
  EP2_ALWAYS_INLINE Floats NearOf(const Surface& surface,
                                  const Rays& rays) const {
    const Floats near = view_.camera.near - surface.start;
    if (!surface.clip) return near;
    const auto& [normal, offset] = *surface.clip;
    return Max(
        (Dot(rays.origin, normal) + offset) / -Dot(rays.direction, normal),
        near);
  }

  // The block, which shows the background if nothing else has been drawn there.
  EP2_ALWAYS_INLINE Block& Use(int index, const Pixels& pixels) {
    Block& block = samples_.blocks[index];
    if (samples_.states[index] == BlockState::kDrawn) return block;
    samples_.states[index] = BlockState::kDrawn;
    if (!background_) {
      for (int32_t* colours : block.colour) Store(Ints(0), colours);
      return block;
    }
    const Ints colour = Load(background_->Colours(index, strip_));
    const Floats depth = background_->Depths(pixels);
    for (int i = 0; i < kSamples; ++i) {
      Store(colour, block.colour[i]);
      Store(depth, block.depth[i]);
    }
    return block;
  }

  __attribute__((noinline)) void Write(int index, const Mask (&shows)[kSamples],
                                       const Floats (&depths)[kSamples],
                                       const Shaded& shaded) {
    Block& block = samples_.blocks[index];
    if (!is_opaque_) {
      const Weights alpha(
          ToInts(Clamp(shaded.alpha, 0.0f, 1.0f) * 256.0f + 0.5f));
      for (int i = 0; i < kSamples; ++i) {
        const Ints behind = Load(block.colour[i]);
        const Ints mixed =
            Mix(Widen(behind), Widen(shaded.colours[i]), alpha).Packed();
        Store(Where(shows[i], mixed, behind), block.colour[i]);
      }
      return;
    }
    for (int i = 0; i < kSamples; ++i) {
      Store(Where(shows[i], shaded.colours[i], Load(block.colour[i])),
            block.colour[i]);
      Store(Where(shows[i], depths[i], Load(block.depth[i])), block.depth[i]);
    }
    if (!unmasked_) return;
    unmasked_->states[index] = BlockState::kEmpty;
    for (int i = 0; i < kSamples; ++i) {
      Store(Where(shows[i], Floats(view_.camera.far), Floats(-kFar)),
            unmasked_->blocks[index].depth[i]);
    }
  }

  const Scene& scene_;
  const View& view_;
  Strip& samples_;
  Background* const background_;

  // What is being drawn.
  int strip_ = 0;
  Span limit_;
  bool is_opaque_ = true;
  Strip* unmasked_ = nullptr;  // the reflection, while the mirror is drawn
};

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LAYER_H_
