#include "envpool2/envs/mujoco/camera.h"

#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>

#include "envpool2/sim/mujoco/gymnasium_camera.h"
#include "envpool2/sim/mujoco/options.h"

namespace ep2::mujoco {
namespace {

// What a task's own default_camera_config sets of the free camera.
struct UsualView {
  std::string_view task;
  double distance;
  std::optional<double> height = {};  // it looks at (0, 0, height)
  double elevation = -45;
};

constexpr UsualView kUsualViews[] = {
    {"Ant", 4},
    {"HalfCheetah", 4},
    {"Hopper", 3, 1.15, -20},
    {"Humanoid", 4, 2.0, -20},
    {"HumanoidStandup", 4, 0.8925, -20},
    {"InvertedDoublePendulum", 4.1225, 0.1225},
    {"InvertedPendulum", 2.04},
    {"Pusher", 4},
    {"Walker2d", 4, 1.15, -20},
};

void ApplyUsualView(std::string_view task, int version, mjvCamera& camera) {
  // That version has a view in its source, and does not use it.
  if (task == "InvertedDoublePendulum" && version == 5) return;
  for (const UsualView& view : kUsualViews) {
    if (view.task != task) continue;
    camera.distance = view.distance;
    camera.elevation = view.elevation;
    if (!view.height) continue;
    camera.lookat[0] = camera.lookat[1] = 0;
    camera.lookat[2] = *view.height;
  }
}

double Finite(const OptionValue& value, const std::string& key) {
  if (value.is_number() && std::isfinite(value.AsReal())) return value.AsReal();
  throw std::invalid_argument("default_camera_config['" + key +
                              "'] must be finite, got " + value.Show());
}

void ApplyConfig(const OptionValue& config, mjvCamera& camera) {
  for (const OptionValue& item : config.AsDict()) {
    const std::string& key = item.name();
    if (key == "distance") {
      camera.distance = Finite(item, key);
    } else if (key == "azimuth") {
      camera.azimuth = Finite(item, key);
    } else if (key == "elevation") {
      camera.elevation = Finite(item, key);
    } else if (key == "orthographic") {
      camera.orthographic = item.AsBool();
    } else if (key == "lookat") {
      item.Expect(item.is_list() && item.AsList().size() == 3, "3 numbers");
      for (int i = 0; i < 3; ++i)
        camera.lookat[i] = Finite(item.AsList()[i], key);
    } else if (key != "type" && key != "fixedcamid" && key != "trackbodyid") {
      // Those three do nothing in Gymnasium either, which makes the camera
      // free.
      throw std::invalid_argument("default_camera_config has no key '" + key +
                                  "'");
    }
  }
}

}  // namespace

// None stands for the reference's own default.
physics::Pixels DeclareDrawing(Spec& spec, const mjModel& model,
                               std::string_view task, int version,
                               double step_seconds) {
  using physics::DeclareRenderOption;
  const OptionValue id = DeclareRenderOption(spec, "camera_id");
  const OptionValue name = DeclareRenderOption(spec, "camera_name");
  const OptionValue config = DeclareRenderOption(spec, "default_camera_config");
  DeclareRenderOption(spec, "max_geom", 1000);
  const OptionValue flags = DeclareRenderOption(spec, "visual_options");

  const auto choose_camera = [&] {
    if (!flags.is_none() && !flags.AsDict().empty()) {
      throw std::invalid_argument(
          "visual_options needs OpenGL: the native renderer draws what MuJoCo "
          "draws by default");
    }
    mjvCamera camera = physics::GymnasiumCamera(model, id, name);
    if (camera.type != mjCAMERA_FREE) return camera;
    config.is_none() ? ApplyUsualView(task, version, camera)
                     : ApplyConfig(config, camera);
    return camera;
  };
  return {spec,
          model,
          {.width = 480, .height = 480, .step_seconds = step_seconds},
          choose_camera};
}

}  // namespace ep2::mujoco
