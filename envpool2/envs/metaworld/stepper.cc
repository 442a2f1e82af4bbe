#include "envpool2/envs/metaworld/stepper.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "envpool2/sim/mujoco/guard.h"

namespace ep2::metaworld {
namespace {

// Of bodies, and of geoms. The arrays for them are on the stack.
constexpr int kMost = 128;
// In metres. The colliders' errors, and their ways to measure a margin, are
// well within it.
constexpr double kSlack = 0.002;

bool IsFixed(const mjModel& model, int geom) {
  return model.body_weldid[model.geom_bodyid[geom]] == 0;
}

// MuJoCo leaves out a body and its parent too, unless that never moves.
bool MayCollide(const mjModel& model, int geom, int other) {
  const auto weld = [&](int body) { return model.body_weldid[body]; };
  const auto [inner, outer] = std::minmax(
      {weld(model.geom_bodyid[geom]), weld(model.geom_bodyid[other])});
  const bool is_parent =
      inner != 0 && weld(model.body_parentid[outer]) == inner;
  return inner != outer && !is_parent &&
         ((model.geom_contype[geom] & model.geom_conaffinity[other]) ||
          (model.geom_contype[other] & model.geom_conaffinity[geom]));
}

// A box along the world's axes.
struct Bounds {
  // Also true of bounds that are not numbers.
  bool Meets(const Bounds& other) const {
    for (int i = 0; i < 3; ++i) {
      if (std::abs(centre[i] - other.centre[i]) > half[i] + other.half[i]) {
        return false;
      }
    }
    return true;
  }

  double centre[3], half[3];
};

Bounds BoundsOf(const mjModel& model, const mjData& data, int geom) {
  // A plane's box is the half space under it.
  const double* box = model.geom_aabb + 6 * geom;
  const double room = kSlack + 2 * (std::abs(model.geom_margin[geom]) +
                                    std::abs(model.geom_gap[geom]));
  Bounds bounds;
  for (int i = 0; i < 3; ++i) {
    const double* row = data.geom_xmat + 9 * geom + 3 * i;
    bounds.centre[i] = data.geom_xpos[3 * geom + i];
    bounds.half[i] = room;
    for (int j = 0; j < 3; ++j) {
      bounds.centre[i] += row[j] * box[j];
      bounds.half[i] += std::abs(row[j]) * box[3 + j];
    }
  }
  return bounds;
}

}  // namespace

// Finds the bodies that are near another, in the poses of one Run.
struct Stepper::Search {
  // Between two physics steps the fixed geoms stay where they are.
  void Measure(bool moving_only) {
    const auto& solids = stepper.solids_;
    for (size_t i = 0; i < solids.size(); ++i) {
      if (moving_only && IsFixed(model, solids[i])) continue;
      bounds[i] = BoundsOf(model, data, solids[i]);
    }
  }

  // Gives those bodies their masks, and the rest none. False if there are none.
  bool Mask() {
    std::fill_n(contype, model.nbody, 0);
    std::fill_n(conaffinity, model.nbody, 0);
    bool has_found = false;
    for (const auto& [place, others] : stepper.movers_) {
      for (const int other : others) {
        if (!bounds[place].Meets(bounds[other])) continue;
        has_found = true;
        for (const int each : {place, other}) {
          const int body = model.geom_bodyid[stepper.solids_[each]];
          contype[body] = model.body_contype[body];
          conaffinity[body] = model.body_conaffinity[body];
        }
      }
    }
    return has_found;
  }

  // Leaves the arrays unset.
  Search(const Stepper& stepper, const mjModel& model, const mjData& data)
      : stepper(stepper), model(model), data(data) {}

  const Stepper& stepper;
  const mjModel& model;
  const mjData& data;
  Bounds bounds[kMost];
  int contype[kMost], conaffinity[kMost];
};

Stepper::Stepper(const mjModel& model) {
  const bool is_plain = model.ntendon == 0 && model.npair == 0 &&
                        model.nflex == 0 && model.nsensor == 0 &&
                        model.opt.integrator == mjINT_EULER;
  if (!is_plain || std::max(model.nbody, model.ngeom) > kMost) {
    throw std::invalid_argument("the model is not one of Meta-World's");
  }
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (model.geom_contype[geom] || model.geom_conaffinity[geom]) {
      solids_.push_back(geom);
    }
  }
  const int count = solids_.size();
  for (int place = 0; place < count; ++place) {
    if (IsFixed(model, solids_[place])) continue;
    Mover& mover = movers_.emplace_back(Mover{place, {}});
    for (int other = 0; other < count; ++other) {
      if ((other < place || IsFixed(model, solids_[other])) &&
          MayCollide(model, solids_[place], solids_[other])) {
        mover.others.push_back(other);
      }
    }
  }
}

void Stepper::Run(const mjModel& model, mjData& data, int steps) const {
  Search search(*this, model, data);
  mjModel lean = model;
  lean.body_contype = search.contype;
  lean.body_conaffinity = search.conaffinity;
  lean.nsite = 0;
  // A geom that is only drawn gets its body's pose, which takes no arithmetic.
  mjtByte sameframe[kMost];
  std::fill_n(sameframe, model.ngeom, mjSAMEFRAME_BODY);
  for (const int geom : solids_) sameframe[geom] = model.geom_sameframe[geom];
  lean.geom_sameframe = sameframe;

  const mjModel* m = &lean;
  mjData* d = &data;
  physics::Guard(model, data, [&] {
    for (int step = 0; step < steps; ++step) {
      physics::CheckState(model, data);
      // The stages of mj_fwdPosition, and then the rest of mj_step.
      mj_kinematics(m, d);
      mj_comPos(m, d);
      mj_makeM(m, d);
      mj_factorM(m, d);
      search.Measure(/*moving_only=*/step > 0);
      if (!search.Mask()) lean.opt.disableflags |= mjDSBL_CONTACT;
      mj_collision(m, d);
      lean.opt.disableflags = model.opt.disableflags;
      mj_makeConstraint(m, d);
      mj_island(m, d);
      mj_projectConstraint(m, d);
      mj_transmission(m, d);
      mj_forwardSkip(m, d, mjSTAGE_POS, /*skipsensor=*/true);
      mj_checkAcc(&model, d);
      mj_Euler(m, d);
    }
  });
}

}  // namespace ep2::metaworld
