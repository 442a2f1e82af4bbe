// Tasks that reach for a point, or move an object along the table.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/metaworld/objects.h"
#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {
namespace {

Score ScoreReachWall(const Moment& now) {
  const Vec3 target = now.episode.target;
  const double gap = Distance(now.grip, target);
  const double placed = Near(gap, 0.05, Distance(kHandOverTable, target));
  return {.reward = kFull * placed,
          .success = gap <= 0.05,
          .near_object = 0,
          .grasp_success = false,
          .grasp_reward = 0,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

Task ReachWall() {
  return {
      .name = "reach-wall-v3",
      .file = "sawyer_reach_wall_v3",
      .objects = {{-0.05, 0.6, 0.015}, {0.05, 0.65, 0.015}},
      .goals = {{{-0.05, 0.85, 0.05}, {0.05, 0.9, 0.3}}},
      .apart = 0.15,
      .look = SeePuck,
      .start = PlaceAsDrawn,
      .score = ScoreReachWall,
  };
}

Task Reach() {
  Task task = ReachWall();
  task.name = "reach-v3";
  task.file = "sawyer_reach_v3";
  task.objects = {{-0.1, 0.6, 0.02}, {0.1, 0.7, 0.02}};
  task.goals = {{-0.1, 0.8, 0.05}, {0.1, 0.9, 0.3}};
  task.score = [](const Moment& now) {
    Score score = ScoreReachWall(now);
    score.near_object = score.grasp_reward = score.obj_to_target;
    score.grasp_success = true;
    return score;
  };
  return task;
}

// Puts the puck and its target at the height at which it has come to rest.
template <Sight (*kLook)(const World&)>
void LayOnTable(World& world, Episode& episode) {
  episode.object.z = episode.target.z = kLook(world).object.z;
  world.PlaceObject(episode.object);
}

bool IsInHand(const Moment& now) {
  return now.FromGrip() < 0.02 && now.opening > 0;
}

Task Push() {
  return {
      .name = "push-v3",
      .file = "sawyer_push_v3",
      .objects = {{-0.1, 0.6, 0.02}, {0.1, 0.7, 0.02}},
      .goals = {{{-0.1, 0.8, 0.01}, {0.1, 0.9, 0.02}}},
      .apart = 0.15,
      .look = SeePuck,
      .start = LayOnTable<SeePuck>,
      .score =
          [](const Moment& now) {
            const double placed = Placed(now);
            const Amount grasp = Grasp(now, kPuckCage).Dense();
            Amount reward = 2 * grasp;
            if (IsInHand(now)) reward += 1 + reward + 5 * placed;
            return ScorePuck(now, reward, grasp, placed, 0.05);
          },
  };
}

Task PushWall() {
  return {
      .name = "push-wall-v3",
      .file = "sawyer_push_wall_v3",
      .objects = {{-0.05, 0.6, 0.015}, {0.05, 0.65, 0.015}},
      .goals = {{{-0.05, 0.85, 0.01}, {0.05, 0.9, 0.02}}},
      .apart = 0.15,
      .look = SeeGeom,
      .start = LayOnTable<SeeGeom>,
      .score =
          [](const Moment& now) {
            const Vec3 beside_wall{-0.05, 0.77, now.object.z};
            const double halfway = Placed(now, beside_wall, {3, 1, 1});
            const double placed = Placed(now);
            const Amount grasp = Grasp(now, kPuckCage).Dense();
            Amount reward = 2 * grasp;
            if (IsInHand(now)) {
              reward = PastTheWall(now, reward, halfway, placed);
            }
            return ScorePuck(now, reward, grasp, placed);
          },
  };
}

Task PushBack() {
  return {
      .name = "push-back-v3",
      .file = "sawyer_push_back_v3",
      .hand = kHandOverTable32,
      .objects = {{-0.1, 0.8, 0.02}, {0.1, 0.85, 0.02}},
      .goals = {{{-0.1, 0.6, 0.0199}, {0.1, 0.7, 0.0201}}},
      .apart = 0.15,
      .look = SeeGeom,
      .start = LayOnTable<SeeGeom>,
      .score =
          [](const Moment& now) {
            const double placed = Placed(now);
            const Amount grasp = Cradle(now, {0.007, 0.05, 0.01}, 0.003);
            Amount reward = Both(grasp, placed);
            if (now.FromGrip() < 0.01 && now.opening > 0 &&
                now.opening < 0.55 &&
                now.FirstFromTarget() - now.FromTarget() > 0.01) {
              reward += 1 + 5 * placed;
            }
            return ScorePuck(now, reward, grasp, placed);
          },
  };
}

Score ScoreSweep(const Moment& now, Vec3 target, Amount grasp) {
  const double gap = Distance(now.object, target), placed = Placed(now, target);
  return {.reward = gap < 0.05 ? kFull : 2 * grasp + 6 * Both(grasp, placed),
          .success = gap <= 0.05,
          .near_object = now.FromGrip() <= 0.03,
          .grasp_success = now.opening > 0 && now.world.Pinches("objGeom"),
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

Task Sweep() {
  return {
      .name = "sweep-v3",
      .file = "sawyer_sweep_v3",
      .objects = {{-0.1, 0.6, 0.02}, {0.1, 0.7, 0.02}},
      .shown = {{{0.49, 0.6, 0}, {0.51, 0.7, 0.02}}},
      .look = SeeBody,
      .start =
          [](World& world, Episode& episode) {
            episode.target = {0.5, episode.object.y, 0.01};
            world.PlaceObject(episode.object);
          },
      .score =
          [](const Moment& now) {
            return ScoreSweep(now, now.episode.target,
                              Cradle(now, {0.02, 0.05, 0.005}, 0.01));
          },
  };
}

Task SweepInto() {
  return {
      .name = "sweep-into-v3",
      .file = "sawyer_table_with_hole",
      .objects = {{-0.1, 0.6, 0.02}, {0.1, 0.7, 0.02}},
      .goals = {{{-0.001, 0.8399, 0.0199}, {0.001, 0.8401, 0.0201}}},
      .apart = 0.15,
      .fixed_target = {{0, 0.84, 0.02}},
      .look = SeePuck,
      .start = PlaceOnTable,
      .score =
          [](const Moment& now) {
            return ScoreSweep(now, now.episode.target.AtHeight(now.object.z),
                              Cradle(now, {0.02, 0.05, 0.01}, 0.005));
          },
  };
}

Score ScoreSoccer(const Moment& now) {
  constexpr Vec3 kWeights{3, 1, 1};
  const Vec3 ball = now.object, target = now.episode.target;
  const double gap = Distance(ball, target, kWeights);
  double placed = Near(gap, 0.07, Distance(ball, now.episode.object, kWeights));
  const double line = target.y - 0.1;
  if (ball.y > line && std::abs(ball.x - target.x) > 0.1) {
    placed = std::max(placed - 2 * (ball.y - line) / (1 - line), 0.0);
  }
  const Amount grasp = Cradle(now, {0.013, 0.05, 0.005}, 0.01);
  Score score = ScorePuck(now, {}, grasp, placed);
  score.reward = gap < 0.07 ? kFull : 3 * grasp + 6.5 * placed;
  return score;
}

Task Soccer() {
  return {
      .name = "soccer-v3",
      .file = "sawyer_soccer",
      .objects = {{-0.1, 0.6, 0.03}, {0.1, 0.7, 0.03}},
      .goals = {{{-0.1, 0.8, 0}, {0.1, 0.9, 0}}},
      .apart = 0.15,
      .fixture = {"goal_whole", &Draw::goal},
      .look = [](const World& world) -> Sight {
        return {world.Body("soccer_ball"),
                world.ScipyQuat(mjOBJ_BODY, "soccer_ball")};
      },
      .start = PlaceAsDrawn,
      .score = ScoreSoccer,
  };
}

Score ScoreMug(const Moment& now) {
  constexpr Vec3 kWeights{2, 2, 1};
  const Vec3 target = now.episode.target;
  const double placed = Placed(now, target, kWeights);
  const Amount grasp = Grasp(now, {0.02, 0.05, 0.05, 0.7}).OrReaching(0.04);
  Amount reward = Both(grasp, placed);
  if (now.FromGrip() < 0.04 && now.opening > 0) reward += 1 + 5 * placed;
  return {
      .reward = Distance(now.object, target, kWeights) < 0.05 ? kFull : reward,
      .success = now.FromTarget() <= 0.07,
      .near_object = now.FromGrip() <= 0.03,
      .grasp_success = now.opening > 0 && now.world.Pinches("mug"),
      .grasp_reward = grasp,
      .in_place_reward = placed,
      .obj_to_target = now.FromTarget()};
}

Task CoffeePull() {
  return {
      .name = "coffee-pull-v3",
      .file = "sawyer_coffee",
      .hand = kHandDrawnBack,
      .objects = {{-0.05, 0.7, -0.001}, {0.05, 0.75, 0.001}},
      .goals = {{{-0.1, 0.55, -0.001}, {0.1, 0.65, 0.001}}},
      .apart = 0.15,
      .fixture = {"coffee_machine", &Draw::object, {0, 0.22, 0}},
      .marker = {"mug_goal"},
      .look = [](const World& world) -> Sight {
        return {world.Body("obj"), world.ScipyQuat(mjOBJ_GEOM, "mug")};
      },
      .start = [](World& world,
                  Episode& episode) { PlaceMug(world, episode.object); },
      .score = ScoreMug,
  };
}

Task CoffeePush() {
  Task task = CoffeePull();
  task.name = "coffee-push-v3";
  std::swap(task.objects, *task.goals);
  task.fixture.anchor = &Draw::goal;
  return task;
}

// The plate has two sliding joints.
void SlidePlateTo(World& world, double x, double y) {
  world.qpos()[kObjectJoint] = x;
  world.qpos()[kObjectJoint + 1] = y;
  world.Update();
}

Score ScorePlate(const Moment& now, Amount reward, double near, double placed) {
  return {.reward = now.FromTarget() < 0.05 ? kFull : reward,
          .success = now.FromTarget() <= 0.07,
          .near_object = now.FromGrip() <= 0.03,
          .grasp_success = false,
          .grasp_reward = near,
          .in_place_reward = placed,
          .obj_to_target = now.FromTarget()};
}

// It pays for the plate's way only while the hand is down at it.
Score ScorePlateByHand(const Moment& now) {
  const double placed = Progress(now.FromTarget(), 0.05, now.FirstFromTarget());
  const double near = Progress(now.FromGrip(), 0.05,
                               Distance(now.episode.grip, now.episode.object));
  const bool is_down = now.grip.z <= 0.03 && now.FromGrip() < 0.07;
  return ScorePlate(now, is_down ? 2 + 7 * placed : 1.5 * near, near, placed);
}

Task PlateSlide() {
  return {
      .name = "plate-slide-v3",
      .file = "sawyer_plate_slide",
      .hand = kHandOverTable32,
      .objects = {{0, 0.6, 0}, {0, 0.6, 0}},
      .goals = {{{-0.1, 0.85, 0}, {0.1, 0.9, 0}}},
      .fixture = {"puck_goal", &Draw::goal},
      .look = [](const World& world) -> Sight {
        return {world.Geom("puck"), world.ScipyQuat(mjOBJ_GEOM, "puck")};
      },
      .start = [](World& world, Episode&) { SlidePlateTo(world, 0, 0); },
      .score =
          [](const Moment& now) {
            const double placed = Placed(now);
            const double near =
                Near(now.FromGrip(), 0.05,
                     Distance(now.episode.grip, now.episode.object));
            return ScorePlate(now, 8 * Both(near, placed), near, placed);
          },
  };
}

Task PlateSlideSide() {
  Task task = PlateSlide();
  task.name = "plate-slide-side-v3";
  task.file = "sawyer_plate_slide_sideway";
  task.goals = {{-0.3, 0.54, 0}, {-0.25, 0.66, 0}};
  task.fixture = {};
  task.score = ScorePlateByHand;
  return task;
}

Task PlateSlideBack() {
  Task task = PlateSlideSide();
  task.name = "plate-slide-back-v3";
  task.file = "sawyer_plate_slide";
  task.objects = {{0, 0.85, 0}, {0, 0.85, 0}};
  task.goals = {{-0.1, 0.6, 0.015}, {0.1, 0.6, 0.015}};
  task.start = [](World& world, Episode&) { SlidePlateTo(world, 0, 0.15); };
  return task;
}

Task PlateSlideBackSide() {
  Task task = PlateSlideSide();
  task.name = "plate-slide-back-side-v3";
  task.objects = {{-0.25, 0.6, 0}, {-0.25, 0.6, 0}};
  task.goals = {{-0.05, 0.6, 0.015}, {0.15, 0.6, 0.015}};
  task.fixture = {"puck_goal"};
  task.start = [](World& world, Episode&) { SlidePlateTo(world, -0.15, 0); };
  return task;
}

}  // namespace

std::vector<Task> PushingTasks() {
  return {CoffeePull(),     CoffeePush(),         PlateSlide(),
          PlateSlideBack(), PlateSlideBackSide(), PlateSlideSide(),
          Push(),           PushBack(),           PushWall(),
          Reach(),          ReachWall(),          Soccer(),
          Sweep(),          SweepInto()};
}

}  // namespace ep2::metaworld
