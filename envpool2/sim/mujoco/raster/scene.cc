#include "envpool2/sim/mujoco/raster/scene.h"

#include <algorithm>
#include <cmath>

namespace ep2::physics::raster {
namespace {

// MuJoCo's values.
constexpr float kLeastOpaqueAlpha = 0.995f;
constexpr float kSkyOverFarPlane = 0.7f;
constexpr float kAmbientWithoutLights = 0.3f;

// A state that no step made may put a geom anywhere.
bool HasPlace(const mjvGeom& geom) {
  float sum = 0;
  for (const float value : geom.pos) sum += value * value;
  for (const float value : geom.mat) sum += value;
  return std::isfinite(sum);
}

// Of a ball around the geom.
float RadiusOf(const mjvGeom& geom) {
  if (geom.objtype == mjOBJ_GEOM) return geom.modelrbound;
  const Vec3 size = Vec3::From(geom.size);
  switch (geom.type) {
    case mjGEOM_CAPSULE:
      return size.x + size.z;
    case mjGEOM_CYLINDER:
      return Length({size.x, 0, size.z});
    case mjGEOM_BOX:
      return Length(size);
    default:
      return std::max({size.x, size.y, size.z});
  }
}

bool ShowsItsSide(const Shape& flat, const Camera& camera) {
  const Vec3 to_camera = camera.is_orthographic
                             ? -camera.pose.z
                             : camera.pose.origin - flat.pose.origin;
  return flat.side * Dot(to_camera, flat.pose.z) > 0;
}

std::optional<Surface> See(const Shape& shape, const Camera& camera,
                           const Shape* mirror) {
  if (shape.is_flat() && !ShowsItsSide(shape, camera)) return std::nullopt;
  const Bounds bounds = shape.bounds();
  std::optional<Surface::Clip> clip;
  if (mirror) {
    if (shape.geom == mirror->geom) return std::nullopt;
    const Vec3 normal = shape.pose.LocalDirection(mirror->pose.z);
    const float offset = mirror->pose.LocalPoint(shape.pose.origin).z;
    const float height = Dot(normal, bounds.centre()) + offset;
    const float reach = Dot(Abs(normal), bounds.half_size());
    if (height + reach <= 0) return std::nullopt;
    if (height - reach < 0) clip = {normal, offset};
  }
  const Outline outline(camera, shape.pose, bounds);
  if (outline.strips().empty()) return std::nullopt;
  const float start = std::max(outline.nearest(), 0.0f);
  Surface surface{.shape = &shape,
                  .material = shape.material,
                  .outline = outline,
                  .rays = camera.RaysIn(shape.pose, start),
                  .start = start,
                  .to_samples = {},
                  .clip = clip};
  for (int i = 0; i < kSamples; ++i) {
    surface.to_samples[i] = {
        surface.rays.origin.Direction(kSampleOffsets[i]),
        surface.rays.direction.Direction(kSampleOffsets[i])};
  }
  return surface;
}

}  // namespace

void Scene::Arrange(const mjvScene& source, const mjModel& model,
                    const Assets& assets, int width, int height) {
  direct.camera = Camera(
      mjv_averageCamera(&source.camera[0], &source.camera[1]), width, height);
  const Shape* reflecting = CollectShapes(source, model, assets);
  CollectLights(source, model);
  CollectSky(source, model, assets);
  Fill(direct, /*seen_in=*/nullptr);

  mirror = nullptr;
  for (const Surface& surface : direct.surfaces) {
    if (surface.shape == reflecting) mirror = &surface;
  }
  if (!mirror) return;
  reflected.camera = direct.camera.Mirrored(reflecting->pose);
  Fill(reflected, reflecting);
}

const Shape* Scene::CollectShapes(const mjvScene& source, const mjModel& model,
                                  const Assets& assets) {
  shapes_.clear();
  placed_.clear();
  const Vec3 eye = direct.camera.pose.origin;
  int reflecting = -1;
  for (int i = 0; i < source.ngeom; ++i) {
    const mjvGeom& geom = source.geoms[i];
    if (!HasPlace(geom)) continue;
    const int first = shapes_.size();
    AddShapes(geom,
              {.model = model,
               .index = i,
               .eye = eye,
               .texture = assets.texture(geom.texid),
               .triangles = TrianglesOf(geom, source, model, assets)},
              shapes_);
    const int end = shapes_.size();
    if (first == end) continue;

    const Shape& shape = shapes_[first];
    const bool is_transparent = shape.material.alpha < kLeastOpaqueAlpha;
    const float distance = Length(Vec3::From(geom.pos) - eye) - RadiusOf(geom);
    placed_.push_back(
        {first, end, is_transparent, shape.is_plane ? kFar : distance});
    // Only the first geom that can reflect does.
    if (reflecting < 0 && geom.reflectance > 0 && !is_transparent &&
        (shape.is_plane || geom.type == mjGEOM_BOX)) {
      reflecting = first;
      reflectance_ = geom.reflectance;
    }
  }
  // What is drawn first saves the shading of all that it hides.
  std::sort(
      placed_.begin(), placed_.end(), [](const Placed& a, const Placed& b) {
        return a.distance < b.distance ||
               (a.distance == b.distance && a.first_shape < b.first_shape);
      });
  return reflecting < 0 ? nullptr : &shapes_[reflecting];
}

const Triangles* Scene::TrianglesOf(const mjvGeom& geom, const mjvScene& source,
                                    const mjModel& model,
                                    const Assets& assets) {
  if (geom.type == mjGEOM_SKIN) {
    skins_.resize(model.nskin);
    std::unique_ptr<Skin>& skin = skins_[geom.objid];
    if (!skin) skin = std::make_unique<Skin>(model, geom.objid);
    skin->Update(source);
    return skin.get();
  }
  if (geom.dataid < 0) return nullptr;
  if (geom.type == mjGEOM_MESH || geom.type == mjGEOM_SDF) {
    return &assets.mesh(geom.dataid / 2);  // Odd numbers are convex hulls.
  }
  if (geom.type != mjGEOM_HFIELD) return nullptr;
  height_fields_.resize(model.nhfield);
  std::unique_ptr<HeightField>& field = height_fields_[geom.dataid];
  if (!field) field = std::make_unique<HeightField>(model, geom.dataid);
  field->Update(model);
  return field.get();
}

void Scene::CollectLights(const mjvScene& source, const mjModel& model) {
  lights.clear();
  num_shadows = 0;
  for (int i = 0; i < source.nlight && lights.size() < kMostLights; ++i) {
    const mjvLight& from = source.lights[i];
    const bool is_spot = from.type == mjLIGHT_SPOT;
    if (!is_spot && from.type != mjLIGHT_DIRECTIONAL) continue;
    const bool has_shadow = from.castshadow && model.vis.quality.shadowsize > 0;
    // OpenGL refuses a cutoff past a right angle, and then shines all around.
    const bool has_cone = from.cutoff <= 90;
    const float cosine = has_cone ? std::cos(from.cutoff * (mjPI / 180)) : -2;
    const Light& light = lights.emplace_back(Light{
        .ambient = Vec3::From(from.ambient),
        .diffuse = Vec3::From(from.diffuse),
        .specular = Vec3::From(from.specular),
        .position = Vec3::From(from.pos),
        .direction = Unit(Vec3::From(from.dir)),
        .is_spot = is_spot,
        .cutoff_cosine = cosine,
        .falloff = Exponent(has_cone ? from.exponent : 0),
        .attenuation = Vec3::From(from.attenuation),
        .shadow = has_shadow ? num_shadows++ : -1,
    });
    if (!has_shadow) continue;
    Shadow& shadow = shadows[light.shadow];
    shadow.Aim(light, from.cutoff, model, direct.camera);
    for (const Shape& shape : shapes_) {
      if (shape.casts_shadow) shadow.AddCaster(shape);
    }
  }
  ambient = Vec3{1, 1, 1} * (lights.empty() ? kAmbientWithoutLights : 0);
}

void Scene::CollectSky(const mjvScene& source, const mjModel& model,
                       const Assets& assets) {
  const Camera& camera = direct.camera;
  const int* types = model.tex_type;
  const int id = std::find(types, types + model.ntex, mjTEXTURE_SKYBOX) - types;
  sky = {.texture = assets.texture(id < model.ntex ? id : -1),
         .radius = kSkyOverFarPlane * camera.far};
  haze.reset();
  if (!sky.texture || camera.is_orthographic) return;

  const auto endless =
      std::find_if(shapes_.begin(), shapes_.end(), [&](const Shape& shape) {
        const float* size = source.geoms[shape.geom].size;
        return shape.is_plane && size[0] == 0 && size[1] == 0;
      });
  if (endless == shapes_.end() || endless->side < 0) return;
  const float width = model.vis.map.haze;
  haze = {.directions = camera.RaysIn(endless->pose, 0).direction,
          .height = endless->pose.LocalPoint(camera.pose.origin).z,
          .width = width,
          .densest = width / (1 + width),
          .colour = Vec3::From(model.vis.rgba.haze)};
}

void Scene::Fill(View& view, const Shape* seen_in) const {
  view.surfaces.clear();
  view.opaque.clear();
  view.transparent.clear();
  for (const Placed& geom : placed_) {
    for (int i = geom.first_shape; i < geom.end_shape; ++i) {
      std::optional<Surface> surface = See(shapes_[i], view.camera, seen_in);
      if (!surface) continue;
      // MuJoCo dims a reflection's colour, and leaves its highlights.
      Vec3& colour = surface->material.colour;
      if (seen_in) colour = colour * reflectance_;
      (geom.is_transparent ? view.transparent : view.opaque)
          .push_back(view.surfaces.size());
      view.surfaces.push_back(*surface);
    }
  }
  // It draws what is transparent twice: from the front, and from the back.
  for (size_t i = view.transparent.size(); i-- > 0;) {
    view.transparent.push_back(view.transparent[i]);
  }
}

}  // namespace ep2::physics::raster
