#include "envpool2/sim/mujoco/options.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <utility>

namespace ep2::physics {

std::string InternalText(Spec& spec, const char* name) {
  std::string text = spec.TextOption(name, "");
  spec.Internal(name);
  return text;
}

FrameFormat DeclareFrames(Spec& spec, FrameFormat format) {
  constexpr int kLongestOpenGlSide = 16'384;
  format.width = spec.IntOption("width", format.width, 1, kLongestOpenGlSide);
  spec.NotInState("width");
  format.height =
      spec.IntOption("height", format.height, 1, kLongestOpenGlSide);
  spec.NotInState("height");

  if (!std::isnormal(format.step_seconds)) {
    throw std::invalid_argument(
        "the model's timestep must be finite and not zero");
  }
  // Halves go to the even number, as in the references.
  const double fps = std::nearbyint(1 / format.step_seconds);
  spec.RenderFps(static_cast<int32_t>(std::clamp<double>(fps, 1, INT32_MAX)));
  return format;
}

OptionValue DeclareRenderOption(Spec& spec, const char* name,
                                OptionValue value) {
  value = spec.AnyOption(name, std::move(value));
  spec.NotInState(name);
  return value;
}

}  // namespace ep2::physics
