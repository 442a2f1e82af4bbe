// Steps one model on either engine, and reads the arrays that were asked for.
//
// An env is one run of numbers: the vector of mj_getState, and then the view,
// which holds the observed arrays that are no part of that vector.
#ifndef ENVPOOL2_ENVS_ROBOT_SIMULATOR_H_
#define ENVPOOL2_ENVS_ROBOT_SIMULATOR_H_

#include <mujoco/mujoco.h>

#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/envs/robot/substeps.h"
#include "envpool2/row.h"
#include "envpool2/sim/mujoco/data_arrays.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/pixels.h"
#include "envpool2/sim/mujoco/simd/engine.h"
#include "envpool2/sim/mujoco/workspaces.h"
#include "envpool2/spec.h"

namespace ep2::robot {

inline constexpr int kWholeState = mjSTATE_INTEGRATION;

// Their names in mjData, in the order of their bits in mjtState.
inline constexpr std::array<const char*, mjNSTATE> kStateNames = {
    "time",           "qpos",       "qvel",         "act",          "history",
    "qacc_warmstart", "ctrl",       "qfrc_applied", "xfrc_applied", "eq_active",
    "mocap_pos",      "mocap_quat", "userdata",     "plugin_state", "plastic"};

// Declares the options `xml_file` and `model`. Python compiles either, and
// gives as `model` what mj_saveModel writes.
physics::Model DeclareModel(Spec& spec);

// An option that lists names, each of which counts once.
physics::ArrayNames DeclareNames(Spec& spec, const char* option,
                                 const physics::ArrayNames& defaults);

class Simulator {
 public:
  enum Timing {
    kFresh,    // The view is that of mj_forward on the new state.
    kLagging,  // It is what mj_step leaves behind.
  };
  using Loan = physics::Workspaces<physics::Data>::Loan;

  struct Place {
    physics::DataArray array;
    size_t start;  // among an env's numbers
  };

  // Declares the option `observe`, and the observation. `model` outlives this.
  // With `pixels`, the observation is what those make of it. `real` is the
  // dtype of its real arrays.
  Simulator(Spec& spec, const mjModel& model, Timing timing,
            physics::Pixels* pixels = nullptr, ep2_dtype real = EP2_FLOAT64);

  // Declares the option `engine`. `request` lacks what follows from `observe`.
  void DeclareEngine(Spec& spec, physics::simd::Request request);
  // Null if libmujoco steps.
  const physics::simd::Engine* engine() const { return engine_.get(); }
  // Whether the engine can fill the view without a step.
  bool engine_forwards() const { return engine_ && forwards_; }

  size_t state_size() const { return state_size_; }
  size_t size() const { return size_; }
  // Of an array that kStateNames has.
  Place PlaceOf(const std::string& name) const;
  size_t controls() const { return controls_; }

  // Flexes and sleeping bodies carry more than the state between steps.
  bool needs_own_data() const { return needs_own_data_; }
  Loan BorrowData() const;

  // `own_data` is null unless the model needs it. There may be no steps.
  void Step(const mjModel& model, mjData* own_data, int steps,
            double* values) const;
  // Takes the state from `data`, which it may change, and fills the view.
  void Adopt(const mjModel& model, mjData& data, double* values) const;

  // The two halves of Step, before and after the SIMD engine's. Leave returns
  // false, and changes nothing, if Step must be called after all.
  void Enter(physics::simd::Lane lane, const mjModel& model,
             double* values) const;
  bool Leave(physics::simd::Lane lane, double* values) const;

  void Observe(const double* values, const Row& fields) const;
  physics::Posture PostureOf(const double* values) const;

 private:
  void FillView(const mjData& data, double* values) const;

  const mjModel& model_;
  const Timing timing_;
  const ep2_dtype real_;
  const Substeps substeps_;
  const size_t state_size_;
  const bool needs_own_data_;
  size_t size_;
  size_t controls_, forces_, wrenches_, equalities_, mocap_pos_, mocap_quat_;
  std::vector<Place> observed_;
  unsigned work_ = 0;
  bool forwards_ = false;
  std::unique_ptr<const physics::simd::Engine> engine_;
  // The kernel's fields, each with its start among an env's numbers.
  std::vector<std::pair<const physics::simd::Runs*, size_t>> kernel_fields_;
  mutable physics::Workspaces<physics::Data> workspaces_;
};

}  // namespace ep2::robot

#endif  // ENVPOOL2_ENVS_ROBOT_SIMULATOR_H_
