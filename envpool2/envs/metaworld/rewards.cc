#include "envpool2/envs/metaworld/rewards.h"

#include <algorithm>
#include <cmath>

namespace ep2::metaworld {
namespace {

// How well both fingers lie from the cage's radius to `width` beside the
// object, each on its own side.
Amount Flanking(const Moment& now, const Cage& cage, double width) {
  const auto finger = [&](double gap) {
    return Within(gap, cage.radius, width,
                  std::abs(std::abs(gap) - cage.width));
  };
  return Both(finger(now.world.Body("leftpad").y - now.object.y),
              finger(now.object.y - now.world.Body("rightpad").y));
}

// The same on either side.
Amount Beside(const Moment& now, const Cage& cage, Vec3 object, Vec3 start) {
  const auto finger = [&](const char* name) {
    const double y = now.world.Body(name).y;
    return Within(std::abs(y - object.y), cage.radius, cage.width,
                  std::abs(std::abs(y - start.y) - cage.width));
  };
  return Both(finger("leftpad"), finger("rightpad"));
}

double Centred(const Moment& now, const Cage& cage, Vec3 object, Vec3 start) {
  return Progress(Distance(now.grip, object, kFromRobot), cage.slack,
                  Distance(start, now.episode.grip, kFromRobot));
}

}  // namespace

double Within(double value, double low, double high, double margin,
              Falloff falloff) {
  if (low <= value && value <= high) return 1;
  if (margin == 0) return 0;
  const double off = std::max(low - value, value - high) / margin;
  return falloff == kLongTail ? 1 / (9 * off * off + 1)
                              : std::pow(0.1, off * off);
}

Amount Both(Amount a, Amount b) {
  const Amount either = a + b - a * b;
  return either.value() > 0 ? a * b / either : Amount();
}

double Upright(const Moment& now, const Quat& wanted, double limit) {
  double square = 0;
  for (int i = 0; i < 4; ++i) square += std::pow(now.quat[i] - wanted[i], 2);
  return std::max(1 - std::sqrt(square) / limit, 0.0);
}

Amount Squeezing(const Moment& now, double enough) {
  if (now.squeeze <= 0) return 0;
  if (now.squeeze > static_cast<float>(enough)) return 1;
  return Amount::Float32(now.squeeze) / enough;
}

double Effort(const Moment& now) {
  return (std::clamp(now.squeeze, -1.0f, 1.0f) + 1) / 2;
}

Grasp::Grasp(const Moment& now, const Cage& cage, Vec3 object, Vec3 start)
    : Grasp(now, cage, object, start, Beside(now, cage, object, start)) {}

Grasp Grasp::Between(const Moment& now, const Cage& cage) {
  return {now, cage, now.object, now.episode.object,
          Flanking(now, cage, cage.width)};
}

Grasp::Grasp(const Moment& now, const Cage& cage, Vec3 object, Vec3 start,
             Amount beside)
    : caged_(Both(beside, Centred(now, cage, object, start))),
      held_(Both(caged_, caged_.value() > 0.97 ? Squeezing(now, cage.effort)
                                               : Amount())),
      distance_(Distance(object, now.grip)),
      first_distance_(Distance(start, now.episode.grip)) {}

Amount Cradle(const Moment& now, const Cage& cage, double snug) {
  const Amount caged = Both(Flanking(now, cage, cage.width),
                            Centred(now, cage, now.object, now.episode.object));
  if (caged.value() <= 0.95) return caged / 2;
  return (caged + Flanking(now, cage, cage.radius + snug)) / 2;
}

}  // namespace ep2::metaworld
