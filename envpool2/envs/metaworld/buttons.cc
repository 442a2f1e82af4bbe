// Tasks that press a button or a handle.
#include <cmath>

#include "envpool2/envs/metaworld/objects.h"
#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {
namespace {

// The terms of a button that moves along one axis.
struct Press {
  Press(const Moment& now, double Vec3::* axis, double radius)
      : now(now),
        distance(now.FromGrip()),
        gap(std::abs(now.episode.target.*axis - now.object.*axis)),
        near(Near(distance, radius, Distance(now.object, now.episode.grip))),
        pressed(Near(gap, 0.005, now.episode.first_gap)) {}

  Score With(Amount reward, double success_gap) const {
    return {.reward = reward,
            .success = gap <= success_gap,
            .near_object = distance <= 0.05,
            .grasp_success = now.opening > 0,
            .grasp_reward = near,
            .in_place_reward = pressed,
            .obj_to_target = gap};
  }

  const Moment& now;
  double distance, gap, near, pressed;
};

void AimAtHole(const World& world, Episode& episode, double Vec3::* axis) {
  episode.target = world.Site("hole");
  episode.first_gap =
      std::abs(episode.target.*axis - world.Site("buttonStart").*axis);
}

// `fingers` is the reward for how far they are open.
Score ScoreFromAbove(const Moment& now, double fingers) {
  const Press press(now, &Vec3::z, 0.01);
  Amount reward = 5 * Both(fingers, press.near);
  if (press.distance <= 0.03) reward += 5 * press.pressed;
  return press.With(reward, 0.024);
}

Score ScoreFromFront(const Moment& now) {
  const Press press(now, &Vec3::y, 0.05);
  Amount reward = 2 * Both(now.opening, press.near);
  if (press.distance <= 0.05) reward += 8 * press.pressed;
  return press.With(reward, 0.02);
}

Task ButtonPressTopdown() {
  return {
      .name = "button-press-topdown-v3",
      .file = "sawyer_button_press_topdown",
      .hand = kHandDrawnBack32,
      .objects = {{-0.1, 0.8, 0.115}, {0.1, 0.9, 0.115}},
      .fixture = {"box"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Body("button") + Vec3{0, 0, 0.193},
                world.BodyQuat("button")};
      },
      .start =
          [](World& world, Episode& episode) {
            world.Update();
            AimAtHole(world, episode, &Vec3::z);
          },
      .score =
          [](const Moment& now) {
            return ScoreFromAbove(now, 1 - now.opening);
          },
  };
}

Task ButtonPressTopdownWall() {
  Task task = ButtonPressTopdown();
  task.name = "button-press-topdown-wall-v3";
  task.file = "sawyer_button_press_topdown_wall";
  task.score = [](const Moment& now) {
    return ScoreFromAbove(now, now.opening);
  };
  return task;
}

Task ButtonPress() {
  return {
      .name = "button-press-v3",
      .file = "sawyer_button_press",
      .hand = kHandDrawnBack32,
      .objects = {{-0.1, 0.85, 0.115}, {0.1, 0.9, 0.115}},
      .fixture = {"box"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Body("button") + Vec3{0, -0.193, 0},
                world.BodyQuat("button")};
      },
      .start =
          [](World& world, Episode& episode) {
            world.SetObjectJoint(0);
            AimAtHole(world, episode, &Vec3::y);
          },
      .score = ScoreFromFront,
  };
}

Task ButtonPressWall() {
  Task task = ButtonPress();
  task.name = "button-press-wall-v3";
  task.file = "sawyer_button_press_wall";
  task.objects = {{-0.05, 0.85, 0.1149}, {0.05, 0.9, 0.1151}};
  task.score = [](const Moment& now) {
    const Press press(now, &Vec3::y, 0.01);
    const Amount on_the_way = 2 * Both((1 - now.opening) / 2, press.near);
    const Amount there =
        2 + 2 * (1 + now.opening) + 4 * press.pressed * press.pressed;
    return press.With(press.distance > 0.07 ? on_the_way : there, 0.03);
  };
  return task;
}

Task CoffeeButton() {
  return {
      .name = "coffee-button-v3",
      .file = "sawyer_coffee",
      .hand = kHandDrawnBack,
      .objects = {{-0.1, 0.8, -0.001}, {0.1, 0.9, 0.001}},
      .fixture = {"coffee_machine"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Site("buttonStart"), {1, 0, 0, 0}};
      },
      .start =
          [](World& world, Episode& episode) {
            const Vec3 mug = episode.object + Vec3{0, -0.22, 0};
            PlaceMug(world, mug);
            episode.first_gap = 0.03;
            episode.target = mug + Vec3{0, episode.first_gap, 0.3};
          },
      .score = ScoreFromFront,
  };
}

Task HandlePressSide() {
  return {
      .name = "handle-press-side-v3",
      .file = "sawyer_handle_press_sideways",
      .objects = {{-0.35, 0.65, -0.001}, {-0.25, 0.75, 0.001}},
      .fixture = {"box"},
      .marker = {},
      .look = [](const World& world) -> Sight {
        return {world.Site("handleStart")};
      },
      .start =
          [](World& world, Episode& episode) {
            world.SetObjectJoint(-0.001);
            episode.target = world.Site("goalPress");
            episode.object = world.Site("handleStart");
          },
      .score = [](const Moment& now) -> Score {
        const Episode& first = now.episode;
        const double gap = std::abs(now.object.z - first.target.z);
        const double pressed =
            Progress(gap, 0.02, std::abs(first.object.z - first.target.z));
        const double near =
            Progress(now.FromGrip(), 0.02, Distance(first.object, first.grip));
        return {.reward = gap <= 0.02 ? kFull : kFull * Both(near, pressed),
                .success = gap <= 0.02,
                .near_object = now.FromGrip() <= 0.05,
                .grasp_success = true,
                .grasp_reward = near,
                .in_place_reward = pressed,
                .obj_to_target = gap};
      },
  };
}

Task HandlePress() {
  Task task = HandlePressSide();
  task.name = "handle-press-v3";
  task.file = "sawyer_handle_press";
  task.objects = {{-0.1, 0.8, -0.001}, {0.1, 0.9, 0.001}};
  task.shown = {{-0.1, 0.55, 0.04}, {0.1, 0.7, 0.08}};
  return task;
}

}  // namespace

std::vector<Task> ButtonTasks() {
  return {ButtonPress(),        ButtonPressWall(),
          ButtonPressTopdown(), ButtonPressTopdownWall(),
          CoffeeButton(),       HandlePress(),
          HandlePressSide()};
}

}  // namespace ep2::metaworld
