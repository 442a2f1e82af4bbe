// Tasks that use a wrench, a hammer or a stick.
#include <cmath>

#include "envpool2/envs/metaworld/objects.h"
#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {
namespace {

// A handle of this length may be held anywhere along it.
Grasp GraspHandle(const Moment& now, double length) {
  Vec3 nearest = now.object;
  if (std::abs(nearest.x - now.hand.x) < length / 2) nearest.x = now.hand.x;
  return {now, {0.015, 0.02, 0.01}, nearest, now.episode.object};
}

// A tenth is for lifting the tool, and the rest for its distance.
double Raised(bool is_lifted, double distance, double margin) {
  return 0.1 * is_lifted + 0.9 * Near(distance, 0.02, margin);
}

// The tool must keep the turn that is `level`.
Score ScoreTool(const Moment& now, const Quat& level, Amount grasp,
                double placed, bool success) {
  const double upright = Upright(now, level, 0.4);
  return {.reward = (2 * grasp + 6 * placed) * upright,
          .success = success,
          .near_object = upright,
          .grasp_success = grasp.value() >= 0.5,
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = 0};
}

Score ScoreWrench(const Moment& now, Amount grasp, double placed,
                  bool success) {
  Score score = ScoreTool(now, {0.707, 0, 0, 0.707}, grasp, placed, success);
  if (success) score.reward = kFull;
  return score;
}

Score ScoreAssembly(const Moment& now) {
  const Vec3 ring = now.world.Site("RoundNut"), peg = now.episode.target;
  const double off = Distance(peg, ring, kFromAbove);
  const bool success = off < 0.02 && ring.z < peg.z;
  const Funnel funnel{success ? 0.02 : 0.01, 0.02, 0.2};
  const double placed =
      Raised(ring.z > 0.02 || off < funnel.radius,
             Distance(peg.AtHeight(funnel(off)), ring, {1, 1, 3}), 0.4);
  return ScoreWrench(now, GraspHandle(now, 0.02).OrReaching(0.01), placed,
                     success);
}

Task Assembly() {
  return {
      .name = "assembly-v3",
      .file = "sawyer_assembly_peg",
      .hand = kHandOverTable32,
      .objects = {{0, 0.6, 0.02}, {0, 0.6, 0.02}},
      .goals = {{{-0.1, 0.75, 0.1}, {0.1, 0.85, 0.1}}},
      .apart = 0.1,
      .fixture = {"peg", &Draw::goal, {0, 0, -0.05}},
      .marker = {"pegTop"},
      .look = [](const World& world) -> Sight {
        return {world.Site("RoundNut-8"), world.BodyQuat("RoundNut")};
      },
      .start = PlaceAsDrawn,
      .score = ScoreAssembly,
  };
}

Task Disassemble() {
  Task task = Assembly();
  task.name = "disassemble-v3";
  task.hand = kHandDrawnBack32;
  task.objects = {{0, 0.6, 0.025}, {0.1, 0.75, 0.02501}};
  task.goals = {{-0.1, 0.6, 0.1699}, {0.1, 0.75, 0.1701}};
  task.shown = kUsualReach;
  task.fixture = {"peg", &Draw::object, {0, 0, 0.03}};
  task.marker.offset = {0, 0, -0.07};
  task.start = [](World& world, Episode& episode) {
    episode.target = episode.object + Vec3{0, 0, 0.15};
    world.PlaceObject(episode.object);
  };
  task.score = [](const Moment& now) {
    const Vec3 ring = now.world.Site("RoundNut"), target = now.episode.target;
    const double placed =
        Raised(ring.z > 0.02, Distance(target + Vec3{0, 0, 0.1}, ring), 0.2);
    return ScoreWrench(now, GraspHandle(now, 0.02).Dense(), placed,
                       now.object.z > target.z);
  };
  return task;
}

Score ScoreHammer(const Moment& now) {
  constexpr int kNailJoint = kObjectJoint + 7;
  const Vec3 head = now.object + Vec3{0.16, 0.06, 0};
  Score score =
      ScoreTool(now, {1, 0, 0, 0}, GraspHandle(now, 0.14).Dense(),
                Raised(head.z > 0.02, Distance(now.episode.target, head), 0.2),
                now.world.qpos()[kNailJoint] > 0.09);
  if (score.success && score.reward.value() > 5) score.reward = kFull;
  return score;
}

Task Hammer() {
  return {
      .name = "hammer-v3",
      .file = "sawyer_hammer",
      .hand = kHandDrawnBack,
      .objects = {{-0.1, 0.4, 0}, {0.1, 0.5, 0}},
      .shown = {{{0.2399, 0.7399, 0.109}, {0.2401, 0.7401, 0.111}}},
      .fixture = {"box", nullptr, {0.24, 0.85, 0}},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Body("hammer"), world.BodyQuat("hammer"),
                world.Body("nail_link"), world.BodyQuat("nail_link")};
      },
      .start =
          [](World& world, Episode& episode) {
            episode.target = world.Site("goal");
            world.PlaceObject(episode.object);
          },
      .score = ScoreHammer,
  };
}

// With a stick, the episode's tool is where the stick was, and its object where
// the jug was. The jug has two sliding joints.
void PlaceStickAndJug(World& world, Episode& episode, double jug_y) {
  constexpr int kJugPosition = kObjectJoint + 7, kJugSpeed = kObjectJoint + 6;
  episode.tool = episode.object.AtHeight(0.02);
  world.qpos()[kJugPosition] = 0;
  world.qpos()[kJugPosition + 1] = jug_y;
  // The reference leaves the speed along x.
  world.qvel()[kJugSpeed + 1] = 0;
  world.PlaceObject(episode.tool);
  episode.object = world.Body("object");
}

Sight SeeStick(const World& world, Vec3 from_handle) {
  return {world.Body("stick"), world.ScipyQuat(mjOBJ_BODY, "stick"),
          world.Site("insertion") + from_handle};
}

bool CarriesStick(const Moment& now, Vec3 stick) {
  return Distance(stick, now.grip) < 0.02 && now.opening > 0 &&
         stick.z - 0.01 > now.episode.tool.z;
}

Score ScoreStickPush(const Moment& now) {
  constexpr double kRadius = 0.12;
  const Episode& first = now.episode;
  const Vec3 stick = now.object + Vec3{0.015, 0, 0};
  const double gap = Distance(now.second, first.target);
  const double stick_placed = Progress(Distance(stick, first.target), kRadius,
                                       Distance(first.tool, first.target));
  Amount grasp = Grasp(now, {0.04, 0.05, 0.01}, stick, first.tool).Dense();
  Amount reward = grasp;
  if (CarriesStick(now, stick)) {
    grasp = 1;
    const double jug_placed = Progress(gap, kRadius, now.FirstFromTarget());
    reward = gap <= kRadius ? kFull : 2 + 5 * stick_placed + 3 * jug_placed;
  }
  const bool is_held = now.opening > 0 && stick.z - 0.01 > first.tool.z &&
                       now.world.Pinches("objGeom");
  return {.reward = reward,
          .success = is_held && gap <= kRadius,
          .near_object = Distance(stick, now.grip) <= 0.03,
          .grasp_success = is_held,
          .grasp_reward = grasp,
          .in_place_reward = stick_placed,
          .obj_to_target = gap};
}

Task StickPush() {
  return {
      .name = "stick-push-v3",
      .file = "sawyer_stick_obj",
      .objects = {{-0.08, 0.58, 0}, {-0.03, 0.62, 0.001}},
      .goals = {{{0.399, 0.55, 0.1319}, {0.401, 0.6, 0.1321}}},
      .apart = 0.1,
      .look = [](const World& world) { return SeeStick(world, {0, 0.09, 0}); },
      .start =
          [](World& world, Episode& episode) {
            episode.target.z = world.Site("insertion").z;
            PlaceStickAndJug(world, episode, 0);
          },
      .score = ScoreStickPush,
  };
}

Score ScoreStickPull(const Moment& now) {
  constexpr Vec3 kToJug{0.05, 0, 0}, kWeights{1, 1, 2};
  const Episode& first = now.episode;
  const Vec3 stick = now.object, handle = now.second, jug = handle + kToJug;
  const Vec3 tip = now.world.Site("stick_end");
  const bool is_through = tip.x >= handle.x &&
                          std::abs(tip.y - handle.y) <= 0.04 &&
                          std::abs(tip.z - handle.z) <= 0.06;
  const double gap = Distance(handle, first.target);
  const bool success = is_through && gap <= 0.12;
  const double at_jug =
      Near(Distance(stick, jug, kWeights), 0.05,
           Distance(first.tool, first.object + kToJug, kWeights));
  const bool is_carried = CarriesStick(now, stick);
  // The reference takes the margins from where the jug was.
  const Amount grasp = is_carried ? 1 : Grasp(now, {0.014, 0.05, 0.01}).Dense();
  Amount reward = Both(grasp, at_jug);
  if (is_carried && is_through) {
    const double stick_placed =
        Near(now.FromTarget(), 0.05, Distance(first.tool, first.target));
    const double jug_placed =
        Near(Distance(jug, first.target), 0.05, now.FirstFromTarget());
    reward = success ? kFull : reward + 6 + 2 * stick_placed + jug_placed;
  } else if (is_carried) {
    reward += 1 + 5 * at_jug;
  }
  return {.reward = reward,
          .success = success,
          .near_object = now.FromGrip() <= 0.03,
          .grasp_success = HoldsUp(now),
          .grasp_reward = grasp,
          .in_place_reward = at_jug,
          .obj_to_target = gap};
}

Task StickPull() {
  return {
      .name = "stick-pull-v3",
      .file = "sawyer_stick_obj",
      .reach = {{-0.5, 0.35, 0.05}, kUsualReach.high},
      .objects = {{-0.1, 0.55, 0}, {0, 0.65, 0.001}},
      .goals = {{{0.35, 0.45, 0.0199}, {0.45, 0.55, 0.0201}}},
      .apart = 0.1,
      .look = [](const World& world) { return SeeStick(world, {}); },
      .start =
          [](World& world, Episode& episode) {
            episode.target.z = 0.02;
            PlaceStickAndJug(world, episode, 0.09);
          },
      .score = ScoreStickPull,
  };
}

}  // namespace

std::vector<Task> ToolTasks() {
  return {Assembly(), Disassemble(), Hammer(), StickPull(), StickPush()};
}

}  // namespace ep2::metaworld
