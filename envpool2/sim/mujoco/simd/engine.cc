#include "envpool2/sim/mujoco/simd/engine.h"

#include <climits>
#include <stdexcept>
#include <utility>

#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/guard.h"

namespace ep2::physics::simd {
namespace {

std::string BytesOf(const mjModel& model) {
  const mjtSize size = mj_sizeModel(&model);
  if (size > INT_MAX) {
    throw std::invalid_argument("the model is too large for the SIMD engine");
  }
  std::string bytes(size, '\0');
  Guard([&] { mj_saveModel(&model, nullptr, bytes.data(), size); });
  return bytes;
}

OptionValue Describe(Request request, const mjModel& model) {
  for (const std::string& name : ArraysThatParamsChange()) {
    if (request.has_params) request.varying.push_back(name);
  }
  return OptionValue::Dict({
      {"model", OptionValue::Bytes(BytesOf(model))},
      {"fields", request.fields},
      {"varying", request.varying},
      {"inputs", request.inputs},
      {"refreshes", request.refreshes},
      {"forwards", request.forwards},
      {"senses_forces", request.senses_forces},
      {"defers_collisions", request.defers_collisions},
      {"ignores_iterations", request.ignores_iterations},
  });
}

}  // namespace

std::unique_ptr<Engine> Engine::Declare(Spec& spec, const mjModel& model,
                                        Request request) {
  const std::string name = spec.TextOption("engine", "mujoco");
  spec.NotInState("engine");
  if (name == "mujoco") return nullptr;
  if (name != "simd" && name != "auto") {
    throw std::invalid_argument(
        "engine must be 'mujoco', 'simd' or 'auto', got '" + name + "'");
  }
  const OptionValue kernel = spec.AnyOption("_kernel");
  spec.Internal("_kernel");
  if (kernel.is_none()) {
    spec.Option("_request", {}, [&](const OptionValue&) {
      return Describe(std::move(request), model);
    });
    spec.Internal("_request");
    return nullptr;
  }
  auto engine = std::make_unique<Engine>(kernel, model);
  spec.TileMultiple(engine->kernel_.lanes);
  return engine;
}

RowList BeginAdvance(const ep2_tile& tile, const ep2_advance_args& args) {
  RowList live;
  for (int row = 0; row < tile.count; ++row) {
    args.reward[row] = args.raw_reward[row] = 0;
    args.ending[row] = 0;
    if (args.live[row]) live.push_back(row);
  }
  return live;
}

}  // namespace ep2::physics::simd
