// A hull on two feet that is observed as a vector: the lander and the walker.
#ifndef ENVPOOL2_ENVS_BOX2D_LEGGED_H_
#define ENVPOOL2_ENVS_BOX2D_LEGGED_H_

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "envpool2/envs/box2d/simulation.h"

namespace ep2::box2d {

// Sizes are given in pixels of a window.
inline constexpr double kPixelsPerMetre = 30;
inline constexpr double kViewWidth = 600 / kPixelsPerMetre;
inline constexpr double kViewHeight = 400 / kPixelsPerMetre;

template <int Observed>
class Legged : public Simulation {
 public:
  void Observe(const Row& fields) const {
    std::copy(observation_.begin(), observation_.end(), fields.Field<float>(0));
  }

 protected:
  static constexpr Material kLeg = {.density = 1, .is_vehicle = true};

  using Simulation::Simulation;

  void AddHull(Point position, std::vector<Point> outline_in_pixels) {
    for (Point& corner : outline_in_pixels) {
      corner = {corner.x / kPixelsPerMetre, corner.y / kPixelsPerMetre};
    }
    hull_ = scene_.AddMoving(position, 0);
    scene_.AddFixture(hull_, Polygon(outline_in_pixels),
                      {.density = 5, .friction = 0.1, .is_vehicle = true});
    has_crashed_ = is_grounded_[0] = is_grounded_[1] = false;
  }

  // A step's reward is the change in this.
  double Gain(double potential) {
    return potential - std::exchange(potential_, potential);
  }

  __attribute__((flatten)) void SnapshotOwn(Archive& archive) override {
    archive(observation_, potential_, has_crashed_, is_grounded_[0],
            is_grounded_[1]);
  }

  b2Body* hull_ = nullptr;
  b2Body* feet_[2] = {};
  bool has_crashed_ = false;
  bool is_grounded_[2] = {};
  std::array<float, Observed> observation_{};

 private:
  static bool Involves(const b2Contact* contact, const b2Body* body) {
    return contact->GetFixtureA()->GetBody() == body ||
           contact->GetFixtureB()->GetBody() == body;
  }

  void BeginContact(b2Contact* contact) override {
    has_crashed_ |= Involves(contact, hull_);
    for (int i : {0, 1}) is_grounded_[i] |= Involves(contact, feet_[i]);
  }

  // As in Gymnasium, even if the foot still touches another piece of ground.
  void EndContact(b2Contact* contact) override {
    for (int i : {0, 1}) is_grounded_[i] &= !Involves(contact, feet_[i]);
  }

  double potential_ = 0;
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_LEGGED_H_
