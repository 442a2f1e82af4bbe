// Lists a small model's pairs of geoms ahead of time.
//
// Testing a dozen pairs costs less than MuJoCo's search for those that may
// touch. Listed with the parameters and in the order that the search gives,
// they make the same contacts, bit for bit.
#ifndef ENVPOOL2_SIM_MUJOCO_CONTACT_PAIRS_H_
#define ENVPOOL2_SIM_MUJOCO_CONTACT_PAIRS_H_

#include <mujoco/mujoco.h>

#include <utility>
#include <vector>

namespace ep2::physics {

using GeomPairs = std::vector<std::pair<int, int>>;

// Whether MuJoCo's search considers the pair, in a model with its default
// rules. It leaves out a body and its parent, unless that never moves.
bool MayCollide(const mjModel& model, int geom, int other);

// None if there are too many, or if the model's contacts need more than
// AddPairs knows of.
GeomPairs PairsWorthListing(const mjModel& model);

// `model` was compiled from `spec`. Both functions can run inside Guard.
void AddPairs(const GeomPairs& pairs, const mjModel& model, mjSpec& spec);
void StopSearchingForPairs(mjModel& model);

// Whether the model's pairs are those of AddPairs, and not the author's.
bool HasListedPairs(const mjModel& model);

// Writes the five coefficients of a contact between two geoms.
void MixFriction(const mjModel& model, int geom, int other, double* friction);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_CONTACT_PAIRS_H_
