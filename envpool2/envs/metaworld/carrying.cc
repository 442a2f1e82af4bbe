// Tasks that pick an object up and take it somewhere.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/metaworld/objects.h"
#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {
namespace {

// Whether the object is within `distance` of the grip, and off the table.
bool IsCarried(const Moment& now, double distance, double height = 0.01) {
  return now.FromGrip() < distance && now.opening > 0 && now.IsLifted(height);
}

Task PickPlace() {
  return {
      .name = "pick-place-v3",
      .file = "sawyer_pick_place_v3",
      .objects = {{-0.1, 0.6, 0.02}, {0.1, 0.7, 0.02}},
      .goals = {{{-0.1, 0.8, 0.05}, {0.1, 0.9, 0.3}}},
      .apart = 0.15,
      .look = SeePuck,
      .start = PlaceAsDrawn,
      .score =
          [](const Moment& now) {
            const double placed = Placed(now);
            const Amount grasp = Grasp::Between(now, kPuckCage).Dense();
            Amount reward = Both(grasp, placed);
            if (IsCarried(now, 0.02)) reward += 1 + 5 * placed;
            return ScorePuck(now, reward, grasp, placed);
          },
  };
}

Task PickPlaceWall() {
  return {
      .name = "pick-place-wall-v3",
      .file = "sawyer_pick_place_wall_v3",
      .objects = {{-0.05, 0.6, 0.015}, {0.05, 0.65, 0.015}},
      .goals = {{{-0.05, 0.85, 0.05}, {0.05, 0.9, 0.3}}},
      .apart = 0.15,
      .look = SeeGeom,
      .start = PlaceAsDrawn,
      .score =
          [](const Moment& now) {
            const Vec3 over_wall{now.episode.target.x, 0.77, 0.25};
            const double halfway = Placed(now, over_wall, {1, 1, 3});
            const double placed = Placed(now);
            const Amount grasp = Grasp(now, kPuckCage).Sparse();
            Amount reward = Both(grasp, halfway);
            if (IsCarried(now, 0.02, 0.015)) {
              reward = PastTheWall(now, reward, halfway, placed);
            }
            return ScorePuck(now, reward, grasp, placed);
          },
  };
}

Task PickOutOfHole() {
  return {
      .name = "pick-out-of-hole-v3",
      .file = "sawyer_pick_out_of_hole",
      .reach = {{-0.5, 0.4, -0.05}, kUsualReach.high},
      .objects = {{0, 0.75, 0.02}, {0, 0.75, 0.02}},
      .goals = {{{-0.1, 0.5, 0.15}, {0.1, 0.6, 0.3}}},
      .apart = 0.15,
      .look = SeeBody,
      .start = PlaceAsDrawn,
      .score = [](const Moment& now) -> Score {
        const double gap = now.FromTarget();
        const double placed = Near(gap, 0.02, now.FirstFromTarget());
        const Amount grasp = Grasp(now, {0.015, 0.02, 0.03, 0.1}).Dense();
        const bool is_held =
            now.FromGrip() < 0.04 && now.IsLifted(0.02) && now.opening >= 0.33;
        const double floor = Funnel{0.03, 0.015, 0.15}(
            Distance(now.grip, now.episode.object, kFromAbove));
        Amount reward = Both(grasp, placed);
        if (is_held) {
          reward += 1 + 5 * Both(placed, Above(now.grip.z, floor, 0.02));
        }
        return {.reward = gap < 0.05 ? kFull : reward,
                .success = gap <= 0.07,
                .near_object = now.FromGrip() <= 0.03,
                .grasp_success = is_held,
                .grasp_reward = grasp,
                .in_place_reward = placed,
                .obj_to_target = gap};
      },
  };
}

Score ScoreBinPicking(const Moment& now) {
  const double gap = now.FromTarget();
  // It is taken after the first step.
  if (now.episode.first_gap == 0) now.episode.first_gap = gap;
  const double placed = Near(gap, 0.05, now.episode.first_gap);
  const auto funnel_over = [&](Vec3 bin) {
    return Funnel{0.03, 0.02, 0.2}(Distance(now.hand, bin, kFromAbove));
  };
  const double floor = std::min(funnel_over(now.episode.object),
                                funnel_over(now.episode.target));
  const Amount grasp = Grasp(now, {0.015, 0.05, 0.01, 0.7}).Dense();
  const bool is_near = Distance(now.object, now.hand) < 0.04;
  const bool is_held = is_near && now.IsLifted(0.02) && now.opening >= 0.43;
  Amount reward = Both(grasp, placed);
  if (is_held) reward += 1 + 5 * Both(Above(now.hand.z, floor, 0.05), placed);
  return {.reward = gap < 0.05 ? kFull : reward,
          .success = gap <= 0.05,
          .near_object = is_near,
          .grasp_success = is_held,
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

Task BinPicking() {
  return {
      .name = "bin-picking-v3",
      .file = "sawyer_bin_picking",
      .reach = {{-0.5, 0.4, 0.07}, kUsualReach.high},
      .objects = {{-0.21, 0.65, 0.02}, {-0.03, 0.75, 0.02}},
      .goals = {{{0.1199, 0.699, -0.001}, {0.1201, 0.701, 0.001}}},
      .marker = {},
      .look = SeeBody,
      .start =
          [](World& world, Episode& episode) {
            PlaceOnTable(world, episode);
            episode.target = world.Body("bin_goal");
          },
      .score = ScoreBinPicking,
  };
}

Score ScoreShelfPlace(const Moment& now) {
  constexpr double kHeight = 0.24, kMargin = 0.15;
  double placed = Placed(now);
  const Amount grasp = Grasp(now, {0.02, 0.05, 0.01}).Sparse();
  Amount reward = Both(grasp, placed);
  // Under the shelf, or on the way there, the block counts as farther off.
  const Vec3 block = now.object, target = now.episode.target;
  if (0 < block.z && block.z < kHeight &&
      std::abs(block.x - target.x) < kMargin) {
    const double depth = (block.y - target.y) / kMargin + 1;
    if (depth > 1) {
      placed = 0;
    } else if (depth > 0) {
      const double loss = Both(depth, 1 - block.z / kHeight).value();
      placed = std::max(placed - loss, 0.0);
    }
  }
  if (IsCarried(now, 0.025)) reward += 1 + 5 * placed;
  return ScorePuck(now, reward, grasp, placed);
}

Task ShelfPlace() {
  return {
      .name = "shelf-place-v3",
      .file = "sawyer_shelf_placing",
      .hand = kHandOverTable32,
      .objects = {{-0.1, 0.5, 0.019}, {0.1, 0.6, 0.021}},
      .goals = {{{-0.1, 0.8, 0.299}, {0.1, 0.9, 0.301}}},
      .apart = 0.1,
      .fixture = {"shelf", &Draw::goal, {0, 0, -0.3}},
      .marker = {},
      .look = SeePuck,
      .start =
          [](World& world, Episode& episode) {
            PlaceOnTable(world, episode);
            episode.target = world.Site("goal");
          },
      .score = ScoreShelfPlace,
  };
}

Task HandInsert() {
  return {
      .name = "hand-insert-v3",
      .file = "sawyer_table_with_hole",
      .hand = kHandOverTable32,
      .reach = kDeepReach,
      .objects = {{-0.1, 0.6, 0.05}, {0.1, 0.7, 0.05}},
      .goals = {{{-0.04, 0.8, -0.0201}, {0.04, 0.88, -0.0199}}},
      .apart = 0.15,
      .look = SeeBody,
      .start = PlaceAsDrawn,
      .score =
          [](const Moment& now) {
            const double placed = Placed(now);
            const Amount grasp = Grasp(now, kPuckCage).Dense();
            Amount reward = Both(grasp, placed);
            if (now.FromGrip() < 0.02 && now.opening > 0) {
              reward += 1 + 7 * placed;
            }
            return ScorePuck(now, reward, grasp, placed, 0.05);
          },
  };
}

Score ScoreBasketball(const Moment& now) {
  constexpr Vec3 kWeights{1, 1, 2};
  const Vec3 over_hoop = now.episode.target.AtHeight(0.3);
  const double gap = Distance(now.object, over_hoop, kWeights);
  const double placed =
      Near(gap, 0.08, Distance(now.episode.object, over_hoop, kWeights));
  const bool is_carried = IsCarried(now, 0.035);
  const Amount grasp =
      is_carried ? 1 : Grasp(now, {0.025, 0.06, 0.005}).Dense();
  Amount reward = Both(grasp, placed);
  if (is_carried) reward += 1 + 5 * placed;
  return {.reward = gap < 0.08 ? kFull : reward,
          .success = gap <= 0.08,
          .near_object = now.FromGrip() <= 0.05,
          .grasp_success = now.opening > 0 && now.IsLifted(0.03),
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

Task Basketball() {
  return {
      .name = "basketball-v3",
      .file = "sawyer_basketball",
      .hand = kHandOverTable32,
      .objects = {{-0.1, 0.6, 0.0299}, {0.1, 0.7, 0.0301}},
      .goals = {{{-0.1, 0.85, 0}, {0.1, 0.9 + 1e-7, 0}}},
      .apart = 0.15,
      .shown = kUsualReach,
      .fixture = {"basket_goal", &Draw::goal},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Body("bsktball"), world.BodyQuat("bsktball")};
      },
      .start =
          [](World& world, Episode& episode) {
            episode.object.z = 0.03f;
            world.PlaceObject(episode.object);
            episode.target = world.Site("goal");
          },
      .score = ScoreBasketball,
  };
}

Score ScoreBoxClose(const Moment& now) {
  const Vec3 knob = now.object + Vec3{0, 0, 0.02};
  const double floor =
      Funnel{0.02, 0.04, 0.4}(Distance(now.hand, knob, kFromAbove));
  const Amount ready = Both(Above(now.hand.z, floor, floor / 2),
                            Near(Distance(now.hand, knob), 0.02, 0.5));
  const double placed =
      0.2 * (knob.z > 0.04) +
      0.8 * Near(Distance(now.episode.target, knob, {1, 1, 3}), 0.05, 0.25);
  const double effort = Effort(now);
  const bool success = now.FromTarget() < 0.08;
  const Amount reward = success ? kFull : 2 * Both(effort, ready) + 8 * placed;
  return {.reward = reward * Upright(now, {0.707, 0, 0, 0.707}, 0.2),
          .success = success,
          .near_object = ready,
          .grasp_success = effort >= 0.5,
          .grasp_reward = effort,
          .in_place_reward = placed,
          .obj_to_target = 0};
}

Task BoxClose() {
  return {
      .name = "box-close-v3",
      .file = "sawyer_box",
      .hand = kHandOverTable32,
      .objects = {{-0.05, 0.5, 0.02}, {0.05, 0.55, 0.02}},
      .goals = {{{-0.1, 0.7, 0.133}, {0.1, 0.8, 0.133}}},
      .apart = 0.25,
      .fixture = {"boxbody", &Draw::goal, {0, 0, -0.133}},
      .look = [](const World& world) -> Sight {
        return {world.Body("top_link"), world.BodyQuat("top_link")};
      },
      .start =
          [](World& world, Episode& episode) {
            world.Run(kSubsteps);
            episode.object.z = 0.02f;
            world.PlaceObject(episode.object);
          },
      .score = ScoreBoxClose,
  };
}

// 1 outside the box between two sites. Inside, it falls to 0 towards the faces
// that meet at the first.
double ClearOf(const World& world, Vec3 point, const char* first,
               const char* second) {
  const Vec3 from = world.Site(first), to = world.Site(second);
  double product = 1;
  for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
    const double part = (point.*axis - from.*axis) / (to.*axis - from.*axis);
    if (!(0 <= part && part <= 1)) return 1;
    product *= part;
  }
  return product;
}

// The episode's tool is where the peg's head was.
Score ScorePegInsert(const Moment& now) {
  constexpr Vec3 kWeights{1, 2, 2};
  const Episode& first = now.episode;
  const Vec3 head = now.world.Site("pegHead");
  const double gap = Distance(head, first.target, kWeights);
  const Amount clear =
      Both(ClearOf(now.world, head, "bottom_right_corner_collision_box_1",
                   "top_left_corner_collision_box_1"),
           ClearOf(now.world, head, "bottom_right_corner_collision_box_2",
                   "top_left_corner_collision_box_2"));
  const double placed =
      Both(Near(gap, 0.07, Distance(first.tool, first.target, kWeights)), clear)
          .value();
  const bool is_carried = IsCarried(now, 0.08);
  const Amount grasp =
      is_carried ? 1 : Grasp(now, {0.0075, 0.03, 0.005}).Dense();
  Amount reward = Both(grasp, placed);
  if (is_carried) reward += 1 + 5 * placed;
  return {.reward = gap <= 0.07 ? kFull : reward,
          .success = gap <= 0.07,
          .near_object = now.FromGrip() <= 0.03,
          .grasp_success = IsCarried(now, 0.02),
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

Task PegInsertSide() {
  return {
      .name = "peg-insert-side-v3",
      .file = "sawyer_peg_insertion_side",
      .objects = {{0, 0.5, 0.02}, {0.2, 0.7, 0.02}},
      .goals = {{{-0.35, 0.4, -0.001}, {-0.25, 0.7, 0.001}}},
      .apart = 0.1,
      .shown = kUsualReach,
      .fixture = {"box", &Draw::goal},
      .look = [](const World& world) -> Sight {
        return {world.Site("pegGrasp"),
                world.ScipyQuat(mjOBJ_SITE, "pegGrasp")};
      },
      .start =
          [](World& world, Episode& episode) {
            episode.tool = world.Site("pegHead");
            world.PlaceObject(episode.object);
            episode.target = episode.target + Vec3{0.03, 0, 0.13};
          },
      .score = ScorePegInsert,
  };
}

Task PegUnplugSide() {
  return {
      .name = "peg-unplug-side-v3",
      .file = "sawyer_peg_unplug_side",
      .objects = {{-0.25, 0.6, -0.001}, {-0.15, 0.8, 0.001}},
      .fixture = {"box"},
      .look = [](const World& world) -> Sight {
        return {world.Site("pegEnd"), world.BodyQuat("plug1")};
      },
      .start =
          [](World& world, Episode& episode) {
            const Vec3 plug = episode.object + Vec3{0.044, 0, 0.131};
            // It keeps its spin.
            mju_unit4(plug.CopyTo(world.qpos() + kObjectJoint));
            mju_zero3(world.qvel() + kObjectJoint);
            world.Update();
            episode.object = world.Site("pegEnd");
            episode.target = plug + Vec3{0.15, 0, 0};
          },
      .score = [](const Moment& now) -> Score {
        const double gap = now.FromTarget(), placed = Placed(now);
        const Amount grasp = Grasp(now, {0.025, 0.05, 0.005, 0.8}).Dense();
        const bool is_out =
            now.opening > 0.5 && now.object.x - now.episode.object.x > 0.015;
        Amount reward = 2 * grasp;
        if (is_out && now.FromGrip() < 0.035) reward = 1 + reward + 5 * placed;
        return {.reward = gap <= 0.05 ? kFull : reward,
                .success = gap <= 0.07,
                .near_object = now.FromGrip() <= 0.03,
                .grasp_success = is_out,
                .grasp_reward = grasp,
                .in_place_reward = placed,
                .obj_to_target = gap};
      },
  };
}

}  // namespace

std::vector<Task> CarryingTasks() {
  return {Basketball(),    BinPicking(),    BoxClose(),      HandInsert(),
          PegInsertSide(), PegUnplugSide(), PickOutOfHole(), PickPlace(),
          PickPlaceWall(), ShelfPlace()};
}

}  // namespace ep2::metaworld
