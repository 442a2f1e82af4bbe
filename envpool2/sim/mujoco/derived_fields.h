// The arrays of mjData that follow from an env's state, for get_fields.
#ifndef ENVPOOL2_SIM_MUJOCO_DERIVED_FIELDS_H_
#define ENVPOOL2_SIM_MUJOCO_DERIVED_FIELDS_H_

#include <mujoco/mujoco.h>

#include <functional>
#include <memory>
#include <vector>

#include "envpool2/computed_fields.h"
#include "envpool2/sim/mujoco/data_arrays.h"
#include "envpool2/sim/mujoco/workspaces.h"

namespace ep2::physics {

// Is given an env's model, and data that holds its state and may be changed.
using Inspector = std::function<void(const mjModel&, mjData&)>;

class DerivedFields {
 public:
  enum Extent {
    // For a state without the controls, which the forces depend on.
    kMotionAndSensors,
    kAllReals,
  };

  // `Env` has SetParams, Snapshot, and Inspect(const Inspector&). Snapshots are
  // loaded into spare envs, so the pool's own stay as they are.
  template <typename Env>
  static std::unique_ptr<const DerivedFields> Declare(
      Spec& spec, const typename Env::Config& config, Extent extent) {
    const auto spare = std::make_shared<Workspaces<std::unique_ptr<Env>>>();
    const ep2_spec& declared = spec.Declared();
    return std::make_unique<DerivedFields>(
        spec, *config.model, extent,
        [spare, &config, &declared](const double* params,
                                    const uint8_t* snapshot,
                                    const Inspector& inspect) {
          const auto env =
              spare->Borrow([&] { return std::make_unique<Env>(config); });
          env->SetParams(params);
          Archive::Load(*env, snapshot, declared.state_bytes);
          env->Inspect(inspect);
        });
  }

  using Restore = std::function<void(
      const double* params, const uint8_t* snapshot, const Inspector&)>;
  DerivedFields(Spec& spec, const mjModel& model, Extent extent,
                Restore restore);

 private:
  void Fill(const mjModel& model, mjData& data, double* const* values) const;

  std::vector<DataArray> arrays_;
  ComputedFields fields_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_DERIVED_FIELDS_H_
