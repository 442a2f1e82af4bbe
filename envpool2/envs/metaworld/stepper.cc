#include "envpool2/envs/metaworld/stepper.h"

#include <algorithm>
#include <stdexcept>

#include "envpool2/sim/mujoco/contact_pairs.h"
#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/model.h"

namespace ep2::metaworld {
namespace {

bool IsPlain(const mjModel& model) {
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_priority[geom] != 0 || model.geom_gap[geom] != 0 ||
        model.geom_solref[mjNREF * geom] <= 0) {
      return false;
    }
  }
  return model.ntendon == 0 && model.nflex == 0 && model.nsensor == 0 &&
         model.npair == 0 && model.nexclude == 0 && !model.flg_surfacevel &&
         !model.flg_adhesion && model.opt.integrator == mjINT_EULER;
}

// A model's arrays of explicit pairs, with the values that MuJoCo would mix
// from those of the geoms.
class PairArrays {
 public:
  // MuJoCo searches for itself if more pairs than this are near.
  static constexpr int kMost = 48;

  explicit PairArrays(mjModel& lean) {
    lean.pair_dim = dim_;
    lean.pair_geom1 = geom1_;
    lean.pair_geom2 = geom2_;
    lean.pair_signature = signature_;
    lean.pair_solref = solref_;
    lean.pair_solimp = solimp_;
    lean.pair_margin = margin_;
    lean.pair_friction = friction_;
    lean.pair_solreffriction = lean.pair_gap = lean.pair_adhesion = zeros_;
  }

  void Set(int place, const mjModel& model, GeomPair pair) {
    const auto [one, other] = pair;
    const auto average = [&](const double* rows, int width, double* to) {
      for (int i = 0; i < width; ++i) {
        to[width * place + i] =
            (rows[width * pair.one + i] + rows[width * pair.other + i]) / 2;
      }
    };
    geom1_[place] = one;
    geom2_[place] = other;
    signature_[place] = model.geom_bodyid[one] << 16 | model.geom_bodyid[other];
    dim_[place] = std::max(model.geom_condim[one], model.geom_condim[other]);
    margin_[place] = model.geom_margin[one] + model.geom_margin[other];
    average(model.geom_solref, mjNREF, solref_);
    average(model.geom_solimp, mjNIMP, solimp_);
    physics::MixFriction(model, one, other, friction_ + 5 * place);
  }

 private:
  int dim_[kMost], geom1_[kMost], geom2_[kMost], signature_[kMost];
  double solref_[mjNREF * kMost], solimp_[mjNIMP * kMost], margin_[kMost],
      friction_[5 * kMost], zeros_[mjNREF * kMost] = {};
};

}  // namespace

Stepper::Stepper(const mjModel& model)
    : possible_(model),
      no_masks_(model.nbody),
      frames_(physics::SameFramesUnlessColliding(model)) {
  if (!IsPlain(model)) {
    throw std::invalid_argument("the model is not one of Meta-World's");
  }
}

void Stepper::Run(const mjModel& model, mjData& data, int steps) const {
  // MuJoCo only reads through these pointers.
  mjModel lean = model;
  lean.body_contype = lean.body_conaffinity =
      const_cast<int*>(no_masks_.data());
  lean.geom_sameframe = const_cast<mjtByte*>(frames_.data());
  lean.nsite = 0;
  PairArrays arrays(lean);
  NearPairs near(possible_, model, data);

  const auto collide = [&] {
    GeomPair pairs[kMostPairs];
    const int count = near.Find(pairs);
    if (count > PairArrays::kMost) return mj_collision(&model, &data);
    for (int i = 0; i < count; ++i) arrays.Set(i, model, pairs[i]);
    lean.npair = count;
    mj_collision(&lean, &data);
  };
  physics::Guard(model, data, [&] {
    for (int step = 0; step < steps; ++step) {
      physics::CheckState(model, data);
      // The stages of mj_fwdPosition, and then the rest of mj_step.
      mj_kinematics(&lean, &data);
      mj_comPos(&lean, &data);
      mj_makeM(&lean, &data);
      mj_factorM(&lean, &data);
      collide();
      mj_makeConstraint(&lean, &data);
      mj_island(&lean, &data);
      mj_projectConstraint(&lean, &data);
      mj_transmission(&lean, &data);
      mj_forwardSkip(&lean, &data, mjSTAGE_POS, /*skipsensor=*/true);
      mj_checkAcc(&model, &data);
      mj_Euler(&lean, &data);
    }
  });
}

}  // namespace ep2::metaworld
