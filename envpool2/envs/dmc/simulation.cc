#include "envpool2/envs/dmc/simulation.h"

#include "envpool2/sim/mujoco/guard.h"

namespace ep2::dmc {
namespace {

using physics::CheckState;
using physics::Guard;

// The rest of mj_step after `done`, for the two integrators of the suite.
void FinishSubstep(const mjModel* model, mjData* data, mjtStage done,
                   bool sense) {
  if (done == mjSTAGE_NONE) CheckState(*model, *data);
  mj_forwardSkip(model, data, done, !sense);
  mj_checkAcc(model, data);
  if (model->opt.integrator == mjINT_RK4) {
    mj_RungeKutta(model, data, 4);
  } else {
    mj_Euler(model, data);
  }
}

}  // namespace

void Simulation::Clear() {
  Guard([this] { mj_resetData(&model_.get(), data_); });
}

void Simulation::Settle() {
  const mjModel idle = physics::Disabling(mjDSBL_ACTUATION, model_.get());
  Guard(idle, *data_, [&] {
    CheckState(idle, *data_);
    mj_forward(&idle, data_);
  });
}

bool Simulation::HasContacts() {
  const mjModel& model = model_.get();
  Guard(model, *data_, [&] {
    mj_fwdKinematics(&model, data_);
    mj_collision(&model, data_);
  });
  return data_->ncon > 0;
}

void Simulation::PrepareStep() {
  const mjModel& model = model_.get();
  Guard(model, *data_, [&] { mj_step1(&model, data_); });
}

void Simulation::Step(int substeps, bool sense_forces) {
  const mjModel& model = model_.get();
  Guard(model, *data_, [&] {
    for (int i = 0; i < substeps; ++i) {
      FinishSubstep(&model, data_, i == 0 ? mjSTAGE_VEL : mjSTAGE_NONE,
                    sense_forces && i == substeps - 1);
    }
    mj_step1(&model, data_);
  });
}

}  // namespace ep2::dmc
