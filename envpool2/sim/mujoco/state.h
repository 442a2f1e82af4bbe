// The part of MuJoCo's state that an env carries from one step to the next.
#ifndef ENVPOOL2_SIM_MUJOCO_STATE_H_
#define ENVPOOL2_SIM_MUJOCO_STATE_H_

#include <mujoco/mujoco.h>

#include <array>
#include <string_view>

#include "envpool2/archive.h"

namespace ep2::physics {

// See HasPlainState. Each step overwrites the controls, and no task sets the
// other inputs.
inline constexpr int kStateParts = mjSTATE_TIME | mjSTATE_QPOS | mjSTATE_QVEL |
                                   mjSTATE_ACT | mjSTATE_WARMSTART;

// In a vector of mj_getState, qpos follows the time.
inline const double* QposIn(const double* packed) { return packed + 1; }

// Where those parts lie.
class StateArrays {
 public:
  static constexpr size_t kParts = 5;
  static constexpr std::array<std::string_view, kParts> kNames = {
      "time", "qpos", "qvel", "act", "qacc_warmstart"};

  StateArrays(const mjModel& model, mjData& data)
      : model_(model),
        time_(&data.time),
        qpos_(data.qpos),
        qvel_(data.qvel),
        act_(data.act),
        warmstart_(data.qacc_warmstart) {}

  // In a vector of mj_getState.
  StateArrays(const mjModel& model, double* packed)
      : model_(model),
        time_(packed),
        qpos_(time_ + 1),
        qvel_(qpos_ + model.nq),
        act_(qvel_ + model.nv),
        warmstart_(act_ + model.na) {}

  std::array<double*, kParts> parts() const {
    return {time_, qpos_, qvel_, act_, warmstart_};
  }

  // Points `view` at these arrays. It must not own any.
  void ShowIn(mjData& view) const {
    view.time = *time_;
    view.qpos = qpos_;
    view.qvel = qvel_;
    view.act = act_;
    view.qacc_warmstart = warmstart_;
  }

  void Snapshot(Archive& archive) const {
    archive.Field("time", *time_, archive.kReadable);
    const auto writable = [&](const char* name, double* values, int64_t size) {
      archive.Array(name, values, {size}, archive.kWritable);
      archive.Limit(-mjMAXVAL, mjMAXVAL);
    };
    writable("qpos", qpos_, model_.nq);
    writable("qvel", qvel_, model_.nv);
    writable("act", act_, model_.na);
    archive.Array("qacc_warmstart", warmstart_, {model_.nv});
  }

 private:
  const mjModel& model_;
  double *time_, *qpos_, *qvel_, *act_, *warmstart_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_STATE_H_
