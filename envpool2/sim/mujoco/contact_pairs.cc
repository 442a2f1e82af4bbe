#include "envpool2/sim/mujoco/contact_pairs.h"

#include <algorithm>
#include <cstdio>

namespace ep2::physics {
namespace {

// The gain is about a seventh of a step with 13 pairs, a twentieth with 126.
constexpr size_t kMostPairs = 64;
constexpr char kFirstPairName[] = "listed by envpool2";

bool HasDefaultContactRules(const mjModel& model) {
  constexpr int kOff = mjDSBL_CONSTRAINT | mjDSBL_CONTACT | mjDSBL_FILTERPARENT;
  return model.npair == 0 && model.nexclude == 0 && model.nmocap == 0 &&
         !model.flg_surfacevel && !model.flg_adhesion &&
         !(model.opt.disableflags & kOff) &&
         !(model.opt.enableflags & ~mjENBL_ENERGY) &&
         model.opt.fricmix == mjFRICMIX_MAX &&
         model.opt.solmix == mjSOLMIX_AVERAGE;
}

bool IsOrdinary(const mjModel& model, int geom) {
  const int type = model.geom_type[geom];
  return (type == mjGEOM_PLANE || type == mjGEOM_SPHERE ||
          type == mjGEOM_CAPSULE) &&
         model.geom_priority[geom] == 0 && model.geom_gap[geom] == 0 &&
         model.geom_solref[mjNREF * geom] > 0;
}

// Between two bodies, the search orders contacts by their geoms, after putting
// the simpler shape of each first. Listed pairs stay in the order of their ids.
bool OrderIsTheSearchs(const mjModel& model, const GeomPairs& pairs) {
  const auto bodies = [&](std::pair<int, int> pair) {
    return std::pair(model.geom_bodyid[pair.first],
                     model.geom_bodyid[pair.second]);
  };
  const auto simpler_first = [&](std::pair<int, int> pair) {
    const bool swap =
        model.geom_type[pair.first] > model.geom_type[pair.second];
    return swap ? std::pair(pair.second, pair.first) : pair;
  };
  for (auto early = pairs.begin(); early != pairs.end(); ++early) {
    for (auto late = early + 1; late != pairs.end(); ++late) {
      if (bodies(*early) == bodies(*late) &&
          simpler_first(*late) < simpler_first(*early)) {
        return false;
      }
    }
  }
  return true;
}

// A pair refers to its geoms by name, so an unnamed one is given one.
const char* NameOfGeom(mjSpec& spec, int geom) {
  mjsElement* element = mjs_firstElement(&spec, mjOBJ_GEOM);
  while (mjs_getId(element) != geom) element = mjs_nextElement(&spec, element);
  if (!*mjs_getString(mjs_getName(element))) {
    char name[32];
    std::snprintf(name, sizeof(name), "geom #%d", geom);
    mjs_setName(element, name);
  }
  return mjs_getString(mjs_getName(element));
}

void Average(const double* rows, int width, int row, int other, double* mean) {
  for (int i = 0; i < width; ++i) {
    mean[i] = (rows[width * row + i] + rows[width * other + i]) / 2;
  }
}

}  // namespace

bool MayCollide(const mjModel& model, int geom, int other) {
  const int body = model.body_weldid[model.geom_bodyid[geom]];
  const int other_body = model.body_weldid[model.geom_bodyid[other]];
  const auto hangs_from = [&](int child, int parent) {
    return parent != 0 &&
           model.body_weldid[model.body_parentid[child]] == parent;
  };
  return body != other_body && !hangs_from(body, other_body) &&
         !hangs_from(other_body, body) &&
         ((model.geom_contype[geom] & model.geom_conaffinity[other]) ||
          (model.geom_contype[other] & model.geom_conaffinity[geom]));
}

GeomPairs PairsWorthListing(const mjModel& model) {
  if (!HasDefaultContactRules(model)) return {};
  GeomPairs pairs;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    for (int other = geom + 1; other < model.ngeom; ++other) {
      if (!MayCollide(model, geom, other)) continue;
      if (!IsOrdinary(model, geom) || !IsOrdinary(model, other)) return {};
      if (pairs.size() == kMostPairs) return {};
      pairs.emplace_back(geom, other);
    }
  }
  return OrderIsTheSearchs(model, pairs) ? pairs : GeomPairs{};
}

void AddPairs(const GeomPairs& pairs, const mjModel& model, mjSpec& spec) {
  for (const auto& [geom, other] : pairs) {
    mjsPair& pair = *mjs_addPair(&spec, nullptr);
    mjs_setString(pair.geomname1, NameOfGeom(spec, geom));
    mjs_setString(pair.geomname2, NameOfGeom(spec, other));
    pair.condim = std::max(model.geom_condim[geom], model.geom_condim[other]);
    pair.margin = model.geom_margin[geom] + model.geom_margin[other];
    Average(model.geom_solref, mjNREF, geom, other, pair.solref);
    Average(model.geom_solimp, mjNIMP, geom, other, pair.solimp);
    MixFriction(model, geom, other, pair.friction);
  }
  mjs_setName(mjs_firstElement(&spec, mjOBJ_PAIR), kFirstPairName);
}

void StopSearchingForPairs(mjModel& model) {
  std::fill_n(model.geom_contype, model.ngeom, 0);
  std::fill_n(model.geom_conaffinity, model.ngeom, 0);
  std::fill_n(model.body_contype, model.nbody, 0);
  std::fill_n(model.body_conaffinity, model.nbody, 0);
}

bool HasListedPairs(const mjModel& model) {
  return mj_name2id(&model, mjOBJ_PAIR, kFirstPairName) >= 0;
}

void MixFriction(const mjModel& model, int geom, int other, double* friction) {
  // Sliding and rolling have two axes each, spinning has one.
  for (int kind : {0, 0, 1, 2, 2}) {
    *friction++ = std::max(model.geom_friction[3 * geom + kind],
                           model.geom_friction[3 * other + kind]);
  }
}

}  // namespace ep2::physics
