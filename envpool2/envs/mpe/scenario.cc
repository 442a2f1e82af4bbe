// The options that several scenarios have, and the limits on sight.
#include "envpool2/envs/mpe/scenario.h"

#include <cmath>
#include <stdexcept>
#include <string>

#include "envpool2/envs/mpe/sight.h"

namespace ep2::mpe {
namespace {

void Require(bool holds, const OptionValue& given, const std::string& wanted) {
  if (holds) return;
  throw std::invalid_argument(given.name() + " must be " + wanted + ", got " +
                              given.Show());
}

int NeighborsOption(Spec& spec, const char* name) {
  const OptionValue most = spec.Option(name, {}, [](const OptionValue& given) {
    if (given.is_none()) return given;
    Require(given.AsInt() >= 1 && given.AsInt() <= kMostLandmarks, given,
            "None, or from 1 to " + std::to_string(kMostLandmarks));
    return given;
  });
  return most.is_none() ? 0 : static_cast<int>(most.AsInt());
}

double RadiusOption(Spec& spec) {
  const OptionValue radius =
      spec.Option("radius", {}, [](const OptionValue& given) {
        if (given.is_none()) return given;
        Require(given.AsReal() > 0 && std::isfinite(given.AsReal()), given,
                "None, or positive and finite");
        return OptionValue(given.AsReal());
      });
  return radius.is_none() ? kUnlimited : radius.AsReal();
}

bool IsCompact(Spec& spec) {
  const auto parse = [](const OptionValue& given) {
    Require(given.AsText() == "compact" || given.AsText() == "masked", given,
            "'compact' or 'masked'");
    return given.AsText();
  };
  return spec.Option("knn_mode", "compact", parse) == "compact";
}

}  // namespace

double Scenario::LocalRatio(Spec& spec) {
  return spec.Option("local_ratio", 0.5, [](const OptionValue& given) {
    Require(given.AsReal() >= 0 && given.AsReal() <= 1, given, "from 0 to 1");
    return given.AsReal();
  });
}

void Scenario::DeclareCurriculum(Spec& spec, int stages) {
  if (!spec.BoolOption("curriculum", false)) return;
  facts_.stages = stages;
  spec.Param("curriculum_stage", {}, {0}, 0, stages - 1);
}

Sights Sights::Declare(Spec& spec, const Physics& physics, bool always_sorts) {
  const int most_agents = NeighborsOption(spec, "num_agent_neighbors");
  const int most_landmarks = NeighborsOption(spec, "num_landmark_neighbors");
  const double radius = RadiusOption(spec);
  const bool compact = IsCompact(spec);
  const auto sight = [&](Group group, int most) {
    const bool limited = most || radius != kUnlimited;
    return Sight{group, most, radius, compact && (limited || always_sorts)};
  };
  return {sight(physics.agents(), most_agents),
          sight(physics.landmarks(), most_landmarks)};
}

int Sight::KeepSeen(Neighbor* near, int count) const {
  if (radius != kUnlimited) {
    const auto is_far = [&](const Neighbor& each) {
      return std::sqrt(each.squared_distance) > radius;
    };
    count = static_cast<int>(std::remove_if(near, near + count, is_far) - near);
  }
  std::sort(near, near + count, [](const Neighbor& a, const Neighbor& b) {
    return std::pair(a.squared_distance, a.entity) <
           std::pair(b.squared_distance, b.entity);
  });
  if (most) count = std::min(count, most);
  if (!by_distance) {
    std::sort(near, near + count, [](const Neighbor& a, const Neighbor& b) {
      return a.entity < b.entity;
    });
  }
  return count;
}

}  // namespace ep2::mpe
