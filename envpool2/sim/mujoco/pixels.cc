#include "envpool2/sim/mujoco/pixels.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "envpool2/sim/mujoco/model.h"

namespace ep2::physics {
namespace {

// The side of an observation, unless the user gives one.
constexpr int kUsualSide = 84;

// None of these options is in a saved state, so a state moves between pools
// with and without pixels.
bool DeclareSwitch(Spec& spec, const char* name, bool value) {
  value = spec.BoolOption(name, value);
  spec.NotInState(name);
  return value;
}

// Returns whether `render` is to use our renderer from the start.
bool DeclareRenderer(Spec& spec) {
  const std::string name = spec.TextOption("renderer", "auto");
  spec.NotInState("renderer");
  if (name != "auto" && name != "native" && name != "opengl") {
    throw std::invalid_argument(
        "renderer must be 'auto', 'native' or 'opengl', got '" + name + "'");
  }
  return name == "native";
}

}  // namespace

mjvCamera CameraOf(const mjModel& model, const OptionValue& id) {
  id.Expect(id.is_int() || id.is_text(), "an int or a camera's name");
  const int64_t index =
      id.is_text() ? IdOf(model, mjOBJ_CAMERA, id.AsText()) : id.AsInt();
  if (index < -1 || index >= model.ncam) {
    throw std::invalid_argument(
        "camera_id must be from -1, the free camera, to " +
        std::to_string(model.ncam - 1) + " for this model, got " + id.Show());
  }
  mjvCamera camera;
  mjv_defaultFreeCamera(&model, &camera);
  if (index >= 0) camera.type = mjCAMERA_FIXED;
  camera.fixedcamid = static_cast<int>(index);
  return camera;
}

Pixels::Pixels(Spec& spec, const mjModel& model, FrameFormat format,
               const std::function<mjvCamera()>& camera) {
  const bool from_pixels = DeclareSwitch(spec, "from_pixels", false);
  const bool pixels_only = DeclareSwitch(spec, "pixels_only", true);
  const bool depth = DeclareSwitch(spec, "depth", false);
  if (!from_pixels && (depth || !pixels_only)) {
    throw std::invalid_argument(
        std::string(depth ? "depth=True" : "pixels_only=False") +
        " needs from_pixels=True");
  }
  shows_own_ = !from_pixels || !pixels_only;
  num_images_ = from_pixels + depth;

  if (from_pixels) format.width = format.height = kUsualSide;
  format_ = DeclareFrames(spec, format);
  const bool renders = DeclareRenderer(spec);
  const std::string instructions = InternalText(spec, "_instruction_set");
  if (!from_pixels && !renders) return;

  if (std::max(format_.width, format_.height) > raster::kLongestSide) {
    throw std::invalid_argument(
        "the native renderer draws a width and a height of at most " +
        std::to_string(raster::kLongestSide) + ", got " +
        std::to_string(format_.width) + " by " +
        std::to_string(format_.height));
  }
  if (renders) spec.Frame(format_.height, format_.width);
  renderer_ = std::make_unique<raster::Renderer>(
      model,
      raster::Renderer::Settings{
          .width = format_.width,
          .height = format_.height,
          .camera = camera(),
          .may_use_avx2 = instructions == "avx2" || instructions == "avx512",
      });
}

void Pixels::DeclareObservation(Spec& spec, std::vector<OwnField> own) {
  num_own_ = own.size();
  num_shown_ = shows_own_ ? num_own_ : 0;
  const bool is_dict = num_shown_ + num_images_ > 1;
  for (int i = 0; i < num_shown_; ++i) {
    // The key that Gymnasium's AddRenderObservation gives a plain observation.
    const char* key = is_dict && !*own[i].key ? "state" : own[i].key;
    spec.Observation(std::move(own[i].space), key);
  }
  const int64_t height = format_.height, width = format_.width;
  if (num_images_ > 0) {
    spec.Observation(Box(EP2_UINT8, {height, width, 3}, {0}, {255}),
                     is_dict ? "pixels" : "");
  }
  if (num_images_ > 1) {
    spec.Observation(Box(EP2_FLOAT32, {height, width}, {0}), "depth");
  }
}

void Pixels::Observe(const Row& fields, const mjModel& model,
                     const Posture& posture) const {
  renderer_->Draw(
      model, posture, fields.Field<uint8_t>(num_shown_),
      num_images_ > 1 ? fields.Field<float>(num_shown_ + 1) : nullptr);
}

void Pixels::Render(uint8_t* rgb, const mjModel& model,
                    const Posture& posture) const {
  renderer_->Draw(model, posture, rgb, /*depth=*/nullptr);
}

}  // namespace ep2::physics
