#include "envpool2/envs/metaworld/world.h"

#include <algorithm>
#include <cmath>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/model.h"

namespace ep2::metaworld {
namespace {

using physics::Guard;

// Shepperd's method, which leaves the largest part of the result positive.
Quat QuatOfMatrix(const double* matrix) {
  const auto at = [&](int row, int column) { return matrix[3 * row + column]; };
  const double trace = at(0, 0) + at(1, 1) + at(2, 2);
  const double sizes[] = {at(0, 0), at(1, 1), at(2, 2), trace};
  const int i = std::max_element(sizes, sizes + 4) - sizes;
  Quat quat{at(2, 1) - at(1, 2), at(0, 2) - at(2, 0), at(1, 0) - at(0, 1),
            1 + trace};
  if (i < 3) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    quat[3] = quat[i];
    quat[i] = 1 - trace + 2 * at(i, i);
    quat[j] = at(j, i) + at(i, j);
    quat[k] = at(k, i) + at(i, k);
  }
  mju_normalize4(quat.data());
  return quat;
}

}  // namespace

Vec3 World::Body(const char* name) const {
  return Vec3::From(data_.xpos + 3 * IdOf(mjOBJ_BODY, name));
}

Vec3 World::Geom(const char* name) const {
  return Vec3::From(data_.geom_xpos + 3 * IdOf(mjOBJ_GEOM, name));
}

Vec3 World::Site(const char* name) const {
  return Vec3::From(data_.site_xpos + 3 * IdOf(mjOBJ_SITE, name));
}

Vec3 World::Grip() const {
  const Vec3 sum = Site("rightEndEffector") + Site("leftEndEffector");
  return {sum.x / 2, sum.y / 2, sum.z / 2};
}

Quat World::BodyQuat(const char* name) const {
  const double* quat = data_.xquat + 4 * IdOf(mjOBJ_BODY, name);
  return {quat[0], quat[1], quat[2], quat[3]};
}

Quat World::ScipyQuat(mjtObj type, const char* name) const {
  const double* matrices = type == mjOBJ_BODY   ? data_.xmat
                           : type == mjOBJ_GEOM ? data_.geom_xmat
                                                : data_.site_xmat;
  return QuatOfMatrix(matrices + 9 * IdOf(type, name));
}

bool World::Pinches(const char* name) const {
  const int geom = IdOf(mjOBJ_GEOM, name);
  const int left = IdOf(mjOBJ_GEOM, "leftpad_geom");
  const int right = IdOf(mjOBJ_GEOM, "rightpad_geom");
  if (!MayTouch(left, geom) || !MayTouch(right, geom)) return false;
  Guard(model_, data_, [&] { mj_forward(&model_, &data_); });
  return ForceBetween(left, geom) > 0 && ForceBetween(right, geom) > 0;
}

void World::PlaceObject(Vec3 place) {
  place.CopyTo(data_.qpos + kObjectJoint);
  std::fill_n(data_.qvel + kObjectJoint, 6, 0);
  Update();
}

void World::SetObjectJoint(double position) {
  data_.qpos[kObjectJoint] = position;
  data_.qvel[kObjectJoint] = 0;
  Update();
}

void World::Steer(Vec3 hand, double squeeze) {
  constexpr Quat kPointingDown{1, 0, 1, 0};
  hand.CopyTo(data_.mocap_pos);
  std::copy(kPointingDown.begin(), kPointingDown.end(), data_.mocap_quat);
  data_.ctrl[0] = squeeze;
  data_.ctrl[1] = -squeeze;
}

void World::Run(int physics_steps) {
  Guard(model_, data_, [&] {
    for (int i = 0; i < physics_steps; ++i) mj_step(&model_, &data_);
  });
}

void World::Update() {
  Guard(model_, data_, [&] {
    physics::CheckState(model_, data_);
    mj_kinematics(&model_, &data_);
  });
}

int World::IdOf(mjtObj type, const char* name) const {
  const int id = mj_name2id(&model_, type, name);
  return id >= 0 ? id : physics::IdOf(model_, type, name);  // which throws
}

bool World::MayTouch(int geom, int other) const {
  const auto reach = [&](int id) {
    return model_.geom_rbound[id] + model_.geom_margin[id] +
           std::abs(model_.geom_gap[id]);
  };
  return mju_dist3(data_.geom_xpos + 3 * geom, data_.geom_xpos + 3 * other) <=
         reach(geom) + reach(other);
}

double World::ForceBetween(int geom, int other) const {
  double force = 0;
  for (int i = 0; i < data_.ncon; ++i) {
    const mjContact& contact = data_.contact[i];
    const bool is_theirs = std::minmax(contact.geom[0], contact.geom[1]) ==
                           std::minmax(geom, other);
    if (is_theirs && contact.efc_address >= 0) {
      force += data_.efc_force[contact.efc_address];
    }
  }
  return force;
}

}  // namespace ep2::metaworld
