// Tasks that swing, slide or turn a part of a fixture.
#include <cmath>

#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {
namespace {

// From the grip to the part of the wrist that shoves a lock or a lever.
constexpr Vec3 kToShoulder{0, 0.055, 0.07};

Sight SeeDoor(const World& world) {
  return {world.Geom("handle"), world.ScipyQuat(mjOBJ_GEOM, "handle")};
}

Score ScoreDoorOpen(const Moment& now) {
  const Vec3 edge = now.object + Vec3{-0.05, 0, 0};
  const double floor =
      Funnel{0.12, 0.04, 0.4}(Distance(now.hand, edge, kFromAbove));
  const Amount ready =
      Both(Above(now.hand.z, floor, floor / 2),
           Near(Distance(now.hand, edge + Vec3{0.05, 0.03, -0.01}), 0.06, 0.5));
  const double angle = -now.world.qpos()[kObjectJoint];
  const double opened = 0.2 * (angle > mjPI / 90) +
                        0.8 * Near(2 * mjPI / 3 - angle, 0.5, mjPI / 3);
  const bool success = std::abs(now.object.x - now.episode.target.x) <= 0.08;
  const double effort = Effort(now);
  return {.reward = success ? kFull : 2 * Both(ready, effort) + 8 * opened,
          .success = success,
          .near_object = ready,
          .grasp_success = effort >= 0.5,
          .grasp_reward = effort,
          .in_place_reward = opened,
          .obj_to_target = 0};
}

Task DoorOpen() {
  return {
      .name = "door-open-v3",
      .file = "sawyer_door_pull",
      .objects = {{0, 0.85, 0.15}, {0.1, 0.95, 0.15}},
      .shown = {{{-0.3, 0.4, 0.1499}, {-0.2, 0.5, 0.1501}}},
      .fixture = {"door"},
      .look = SeeDoor,
      .start =
          [](World& world, Episode& episode) {
            episode.target = episode.object + Vec3{-0.3, -0.45, 0};
            world.SetObjectJoint(0);
          },
      .score = ScoreDoorOpen,
  };
}

Task DoorClose() {
  static constexpr Vec3 kHand = Rounded(-0.5, 0.6, 0.2);
  Task task = DoorOpen();
  task.name = "door-close-v3";
  task.hand = kHand;
  task.shown = {{0.2, 0.65, 0.1499}, {0.3, 0.75, 0.1501}};
  task.start = [](World& world, Episode& episode) {
    episode.target = episode.object + Vec3{0.2, -0.2, 0};
    world.SetObjectJoint(-1.5708);
  };
  task.score = [](const Moment& now) -> Score {
    const double gap = now.FromTarget();
    const double closed = Near(gap, 0.05, now.FirstFromTarget(), kGaussian);
    const double follows = Near(Distance(now.grip, now.episode.target), 0.0125,
                                Distance(kHand, now.object) + 0.1, kGaussian);
    return {.reward = gap < 0.05 ? kFull : 3 * follows + 6 * closed,
            .success = gap <= 0.08,
            .near_object = 0,
            .grasp_success = true,
            .grasp_reward = 1,
            .in_place_reward = follows,
            .obj_to_target = gap};
  };
  return task;
}

constexpr Vec3 kLockWeights{0.25, 1, 0.5};

// The hand's `distance` from the lock earns `near`, of which `ready` is paid.
Score ScoreLock(const Moment& now, double Vec3::* axis, double distance,
                double near, Amount ready) {
  const double gap = std::abs(now.episode.target.*axis - now.object.*axis);
  const double turned = Near(gap, 0.005, 0.1);
  return {.reward = 2 * ready + 8 * turned,
          .success = gap <= 0.02,
          .near_object = distance <= 0.05,
          .grasp_success = now.opening > 0,
          .grasp_reward = near,
          .in_place_reward = turned,
          .obj_to_target = gap};
}

Task DoorLock() {
  return {
      .name = "door-lock-v3",
      .file = "sawyer_door_lock",
      .hand = kHandOverTable32,
      .reach = kDeepReach,
      .objects = {{-0.1, 0.8, 0.15}, {0.1, 0.85, 0.15}},
      .fixture = {"door"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Site("lockStartLock"), world.BodyQuat("door_link")};
      },
      .start =
          [](World& world, Episode& episode) {
            world.Run(kSubsteps);
            episode.target = world.Body("lock_link") + Vec3{0, -0.04, -0.1};
          },
      .score =
          [](const Moment& now) {
            const double distance =
                Distance(now.object, now.world.Body("leftpad"), kLockWeights);
            // The reference's first place of the finger moves with it.
            const double near = Near(distance, 0.01, distance);
            return ScoreLock(now, &Vec3::z, distance, near,
                             Both(now.opening, near));
          },
  };
}

Task DoorUnlock() {
  Task task = DoorLock();
  task.name = "door-unlock-v3";
  task.shown = {{0, 0.64, 0.21}, {0.2, 0.7, 0.2111}};
  task.look = [](const World& world) -> Sight {
    return {world.Site("lockStartUnlock"), world.BodyQuat("door_link")};
  };
  task.start = [](World& world, Episode& episode) {
    world.SetObjectJoint(1.5708);
    episode.target = world.Body("lock_link") + Vec3{0.1, -0.04, 0};
  };
  task.score = [](const Moment& now) {
    const double distance =
        Distance(now.hand + kToShoulder, now.object, kLockWeights);
    const double near =
        Near(distance, 0.02,
             Distance(now.episode.grip + kToShoulder,
                      now.world.Body("lock_link"), kLockWeights));
    return ScoreLock(now, &Vec3::x, distance, near, near);
  };
  return task;
}

Task DrawerOpen() {
  static constexpr double kTravel = 0.2;
  return {
      .name = "drawer-open-v3",
      .file = "sawyer_drawer",
      .hand = kHandOverTable32,
      .objects = {{-0.1, 0.9, 0}, {0.1, 0.9, 0}},
      .fixture = {"drawer"},
      .look = [](const World& world) -> Sight {
        return {world.Body("drawer_link") + Vec3{0, -0.16, 0},
                world.BodyQuat("drawer_link")};
      },
      .start =
          [](World&, Episode& episode) {
            episode.object = episode.object + Vec3{0, -0.16, 0.09};
            episode.target = episode.object + Vec3{0, -kTravel, 0};
          },
      .score = [](const Moment& now) -> Score {
        constexpr Vec3 kWeights{3, 3, 1};
        const double gap = now.FromTarget();
        const double opened = Near(gap, 0.02, kTravel);
        const double near =
            Near(Distance(now.object, now.hand, kWeights), 0.01,
                 Distance(now.episode.object, now.episode.grip, kWeights));
        return {.reward = 5 * (near + opened),
                .success = gap <= 0.03,
                .near_object = Distance(now.object, now.hand) <= 0.03,
                .grasp_success = now.opening > 0,
                .grasp_reward = near,
                .in_place_reward = opened,
                .obj_to_target = gap};
      },
  };
}

// The terms of a handle that a closed hand is to move to the target.
struct Shove {
  // The hand is to be at `touch`, which was at the episode's object at first.
  Shove(const Moment& now, Vec3 handle, Vec3 touch, double target_radius,
        double hand_radius)
      : gap(Distance(handle, now.episode.target)),
        moved(Progress(gap, target_radius, now.FirstFromTarget())),
        distance(Distance(touch, now.grip)),
        near(Progress(distance, hand_radius,
                      Distance(now.episode.object, now.episode.grip),
                      kGaussian)) {}

  Score With(Amount reward, Amount grasp, double success_gap) const {
    return {.reward = reward,
            .success = gap <= success_gap,
            .near_object = distance <= 0.01,
            .grasp_success = true,
            .grasp_reward = grasp,
            .in_place_reward = moved,
            .obj_to_target = gap};
  }

  double gap, moved, distance, near;
};

Sight SeeOpenDrawer(const World& world) {
  return {world.Body("drawer_link") + Vec3{0, -0.16, 0.05}};
}

Task DrawerClose() {
  Task task = DrawerOpen();
  task.name = "drawer-close-v3";
  task.look = SeeOpenDrawer;
  task.start = [](World& world, Episode& episode) {
    episode.target = episode.object + Vec3{0, -0.16, 0.09};
    world.qpos()[kObjectJoint] = -0.15;
    world.Update();
    episode.object = SeeOpenDrawer(world).object;
  };
  task.score = [](const Moment& now) {
    constexpr double kShut = 0.065;
    const Shove shove(now, now.object, now.object, 0.05, 0.005);
    const Amount grasp = Both(shove.near, Squeezing(now));
    return shove.With(
        shove.gap <= kShut ? kFull : kFull * Both(grasp, shove.moved), grasp,
        kShut);
  };
  return task;
}

Sight SeeDial(const World& world) {
  const double angle = world.qpos()[kObjectJoint];
  const Vec3 to_rim{0.05 * std::sin(angle), -0.05 * std::cos(angle), 0};
  return {world.Body("dial") + to_rim, world.BodyQuat("dial")};
}

Task DialTurn() {
  static constexpr Vec3 kToTouch{0.05, 0.02, 0.09};
  return {
      .name = "dial-turn-v3",
      .file = "sawyer_dial",
      .hand = kHandOverTable32,
      .objects = {{-0.1, 0.7, 0}, {0.1, 0.8, 0}},
      .shown = {{{-0.1, 0.73, 0.0299}, {0.1, 0.83, 0.0301}}},
      .fixture = {"dial"},
      .look = SeeDial,
      .start =
          [](World& world, Episode& episode) {
            episode.target = episode.object + Vec3{0, 0.03, 0.03};
            episode.object = SeeDial(world).object + kToTouch;
          },
      .score =
          [](const Moment& now) {
            const Shove shove(now, now.object, now.object + kToTouch, 0.07,
                              0.005);
            const Amount grasp = Both(shove.near, Squeezing(now));
            return shove.With(kFull * Both(grasp, shove.moved), grasp, 0.07);
          },
  };
}

Score ScoreFaucet(const Moment& now, Vec3 handle) {
  const Shove shove(now, handle, handle, 0.07, 0.01);
  return shove.With(
      shove.gap <= 0.07 ? kFull : 4 * shove.near + 6 * shove.moved, shove.near,
      0.07);
}

Sight SeeFaucet(const World& world, const char* site) {
  return {world.Site(site) + Vec3{0, 0, -0.01}, world.BodyQuat("faucetBase")};
}

Task FaucetOpen() {
  return {
      .name = "faucet-open-v3",
      .file = "sawyer_faucet",
      .hand = kHandDrawnBack,
      .reach = kDeepReach,
      .objects = {{-0.05, 0.8, 0}, {0.05, 0.85, 0}},
      .fixture = {"faucetBase"},
      .marker = {"goal_open"},
      .look =
          [](const World& world) {
            return SeeFaucet(world, "handleStartOpen");
          },
      .start =
          [](World&, Episode& episode) {
            episode.target = episode.object + Vec3{0.175, 0, 0.125};
          },
      .score =
          [](const Moment& now) {
            return ScoreFaucet(now, now.object + Vec3{-0.04, 0, 0.03});
          },
  };
}

Task FaucetClose() {
  Task task = FaucetOpen();
  task.name = "faucet-close-v3";
  task.objects = {{-0.1, 0.8, 0}, {0.1, 0.85, 0}};
  task.marker = {"goal_close"};
  task.look = [](const World& world) {
    return SeeFaucet(world, "handleStartClose");
  };
  task.start = [](World& world, Episode& episode) {
    episode.target = episode.object + Vec3{-0.175, 0, 0.125};
    world.Update();
  };
  task.score = [](const Moment& now) { return ScoreFaucet(now, now.object); };
  return task;
}

// The episode's tool is where the handle was.
Score ScoreWindow(const Moment& now, Falloff falloff) {
  const Episode& first = now.episode;
  const double gap = std::abs(now.object.x - first.target.x);
  const double slid =
      Progress(gap, 0.05, std::abs(first.object.x - first.target.x));
  const double near =
      Progress(now.FromGrip(), 0.02, Distance(first.tool, first.grip), falloff);
  return {.reward = kFull * Both(near, slid),
          .success = gap <= 0.05,
          .near_object = now.FromGrip() <= 0.05,
          .grasp_success = true,
          .grasp_reward = near,
          .in_place_reward = slid,
          .obj_to_target = gap};
}

constexpr double kWindowTravel = 0.2;

Task WindowOpen() {
  return {
      .name = "window-open-v3",
      .file = "sawyer_window_horizontal",
      .hand = kHandDrawnBack32,
      .objects = {{-0.1, 0.7, 0.16}, {0.1, 0.9, 0.16}},
      .fixture = {"window"},
      .look = [](const World& world) -> Sight {
        return {world.Site("handleOpenStart")};
      },
      .start =
          [](World& world, Episode& episode) {
            episode.target = episode.object + Vec3{kWindowTravel, 0, 0};
            episode.tool = world.Site("handleOpenStart");
            world.qpos()[kObjectJoint] = 0;
          },
      .score = [](const Moment& now) { return ScoreWindow(now, kLongTail); },
  };
}

Task WindowClose() {
  Task task = WindowOpen();
  task.name = "window-close-v3";
  task.objects = {{0, 0.75, 0.2}, {0, 0.9, 0.2}};
  task.look = [](const World& world) -> Sight {
    return {world.Site("handleCloseStart")};
  };
  // With no Update, the first observation shows the window shut.
  task.start = [](World& world, Episode& episode) {
    episode.target = episode.object;
    episode.object = episode.tool =
        world.Site("handleCloseStart") + Vec3{kWindowTravel, 0, 0};
    world.qpos()[kObjectJoint] = kWindowTravel;
  };
  task.score = [](const Moment& now) { return ScoreWindow(now, kGaussian); };
  return task;
}

Task LeverPull() {
  return {
      .name = "lever-pull-v3",
      .file = "sawyer_lever_pull",
      .hand = kHandDrawnBack32,
      .reach = kDeepReach,
      .objects = {{-0.1, 0.7, 0}, {0.1, 0.8, 0}},
      .fixture = {"lever"},
      .look = [](const World& world) -> Sight {
        return {world.Site("leverStart"),
                world.ScipyQuat(mjOBJ_GEOM, "objGeom")};
      },
      .start =
          [](World&, Episode& episode) {
            const Vec3 pivot = episode.object + Vec3{0.12, 0, 0.25};
            episode.object = pivot + Vec3{0, -0.2, 0};
            episode.target = pivot + Vec3{0, 0, 0.2};
          },
      .score = [](const Moment& now) -> Score {
        constexpr Vec3 kWeights{4, 1, 4};
        const Episode& first = now.episode;
        const double distance =
            Distance(now.hand + kToShoulder, now.object, kWeights);
        const double ready =
            Near(distance, 0.02,
                 Distance(first.grip + kToShoulder, first.object, kWeights));
        const double raised =
            Near(now.FromTarget(), 0.04, now.FirstFromTarget());
        const double off = std::abs(now.world.qpos()[kObjectJoint] + mjPI / 2);
        return {.reward = kFull * Both(ready, raised),
                .success = off <= mjPI / 24,
                .near_object = distance < 0.03,
                .grasp_success = ready > 0.9,
                .grasp_reward = ready,
                .in_place_reward = Near(off, mjPI / 48, 5 * mjPI / 12),
                .obj_to_target = distance};
      },
  };
}

// `is_rising` tells that the handle has left its start.
Score ScoreHandlePull(const Moment& now, const Cage& cage, Vec3 weights,
                      bool is_rising, double success_gap) {
  const Episode& first = now.episode;
  const double gap = Distance(now.object, first.target, weights);
  const double pulled =
      Near(gap, 0.05, Distance(first.object, first.target, weights));
  const Amount grasp = Grasp(now, cage).Dense();
  Amount reward = Both(grasp, pulled);
  if (now.FromGrip() < 0.035 && now.opening > 0 && is_rising) {
    reward += 1 + 5 * pulled;
  }
  return {.reward = gap < 0.05 ? kFull : reward,
          .success = gap <= success_gap,
          .near_object = now.FromGrip() <= 0.05,
          .grasp_success = now.opening > 0 && now.IsLifted(0.03),
          .grasp_reward = grasp,
          .in_place_reward = pulled,
          .obj_to_target = gap};
}

void LowerHandle(World& world, Episode& episode) {
  world.SetObjectJoint(-0.1);
  episode.target = world.Site("goalPull");
}

Task HandlePull() {
  return {
      .name = "handle-pull-v3",
      .file = "sawyer_handle_press",
      .objects = {{-0.1, 0.8, -0.001}, {0.1, 0.9, 0.001}},
      .shown = {{{-0.1, 0.55, 0.04}, {0.1, 0.7, 0.18}}},
      .fixture = {"box"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Site("handleRight")};
      },
      .start = LowerHandle,
      .score =
          [](const Moment& now) {
            // The reference compares y with a height, so it always is rising.
            return ScoreHandlePull(now, {0.022, 0.05, 0.01}, {0, 0, 1},
                                   now.object.y - 0.01 > now.episode.object.z,
                                   0.05);
          },
  };
}

Task HandlePullSide() {
  return {
      .name = "handle-pull-side-v3",
      .file = "sawyer_handle_press_sideways",
      .objects = {{-0.35, 0.65, 0}, {-0.25, 0.75, 0}},
      .fixture = {"box"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Site("handleCenter")};
      },
      .start =
          [](World& world, Episode& episode) {
            LowerHandle(world, episode);
            episode.object = world.Site("handleCenter");
          },
      .score =
          [](const Moment& now) {
            return ScoreHandlePull(now, {0.032, 0.06, 0.01}, {1, 1, 1},
                                   now.IsLifted(0.01), 0.08);
          },
  };
}

}  // namespace

std::vector<Task> MechanismTasks() {
  return {DialTurn(),    DoorClose(),   DoorLock(),       DoorOpen(),
          DoorUnlock(),  DrawerClose(), DrawerOpen(),     FaucetClose(),
          FaucetOpen(),  HandlePull(),  HandlePullSide(), LeverPull(),
          WindowClose(), WindowOpen()};
}

}  // namespace ep2::metaworld
