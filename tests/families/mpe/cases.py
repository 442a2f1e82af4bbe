import importlib
from dataclasses import replace
from functools import partial

import numpy as np
from agent_parity import AgentCase
from gymnasium.vector import AutoresetMode
from mpe2.all_modules import mpe_environments

REFERENCE_IDS = [name.replace("mpe/", "MPE/") for name in mpe_environments]

NEAREST = {"num_agent_neighbors": 2, "num_landmark_neighbors": 1}
SIGHTS = {
    "nearest": NEAREST,
    "spare-slots": {"num_agent_neighbors": 9, "num_landmark_neighbors": 9},
    "radius": {"radius": 0.9},
    "masked": NEAREST | {"radius": 1.2, "knn_mode": "masked"},
    "masked-without-a-limit": {"knn_mode": "masked"},
}
# The tasks that have the options above, and other sizes for each.
SIZES = {
    "simple_spread_v4": {"N": 5, "local_ratio": 0.2},
    "simple_adversary_v3": {"N": 3},
    "simple_push_v3": {},
    "simple_tag_v4": {"num_good": 2, "num_adversaries": 2, "num_obstacles": 3},
    "simple_world_comm_v3": {"num_good": 1, "num_adversaries": 3, "num_forests": 3, "num_food": 1},
    "collect_treasure_v1": {"num_collectors": 2, "num_deposits": 3, "num_treasures": 3},
}
MEASURED = {*SIZES, "simple_crypto_v3", "simple_speaker_listener_v4"} - {"simple_push_v3"}


def reference(task_id, stage=0, **options):
    env = importlib.import_module(task_id.replace("MPE/", "mpe2.")).parallel_env(**options)
    scenario = env.unwrapped.scenario
    # MPE2's set_curriculum_stage does nothing, since its base class's property is always 0.
    scenario.__class__ = type("Staged", (type(scenario),), {"curriculum_stage": stage})
    scenario.benchmark_data = partial(as_array, scenario.benchmark_data, task_id)
    return env


def as_array(measure, task_id, agent, world):
    data = measure(agent, world)
    if "adversary" in task_id and agent.adversary:
        data = [data] + [0] * len(world.landmarks)
    return np.nan_to_num(np.array(data, float), nan=-1)  # None is NaN here.


def steering(goals_of):
    """A policy that takes each agent to its place in `goals_of(world)`, and brakes in time."""

    def policy(env, observations, random):
        world, actions = env.unwrapped.world, {}
        for agent, goal in zip(world.agents, goals_of(world), strict=True):
            x, y = 8 * (goal - agent.state.p_pos) - 3 * agent.state.p_vel
            actions[agent.name] = np.float32([0, -x, x, -y, y]).clip(0, 1)
        return actions

    return policy


def places(entities):
    return np.array([each.state.p_pos for each in entities])


def on_circle(world):
    angles = 1 + np.linspace(0, 2 * np.pi, len(world.agents), endpoint=False)
    return places(world.landmarks) + 0.5 * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def to_treasures(world):
    """The deposits wait in the middle."""
    return [
        world.landmarks[i].state.p_pos.clip(-1, 1)
        if agent.collector and agent.holding is None
        else np.zeros(2)
        for i, agent in enumerate(world.agents)
    ]


# Where the agents go to succeed.
GOALS = {
    "simple_spread_v4": lambda world: places(world.landmarks),
    "simple_formation_v2": on_circle,
    "simple_line_v2": lambda world: np.linspace(*places(world.landmarks), len(world.agents)),
    "simple_tag_v4": lambda world: np.zeros((len(world.agents), 2)),
}


def parity_cases(task_id):
    if task_id not in REFERENCE_IDS:
        return []
    name = task_id.removeprefix("MPE/")

    def case(label, options, steps=8, max_cycles=5, stage=None, **more):
        pool_options = {"state_info": True}
        if stage is not None:
            pool_options["params"] = {"curriculum_stage": stage}
        return AgentCase(
            task_id,
            steps,
            partial(reference, task_id, stage or 0),
            label,
            options | {"max_cycles": max_cycles, "benchmark_data": name in MEASURED},
            pool_options,
            modes=(AutoresetMode.SAME_STEP,),
            num_envs=1,
            min_episodes=1,
            # Sums of rewards run in another order.
            tolerance=1e-12,
            **more,
        )

    sizes, smooth = SIZES.get(name, {}), {"continuous_actions": True}
    cases = [case("default", {}, steps=28, max_cycles=25), case("continuous", sizes | smooth)]
    if name in SIZES:
        cases += [case(label, sizes | sight, 4, 3) for label, sight in SIGHTS.items()]
    if name in GOALS:
        options = smooth | {"terminate_on_success": True}
        policy = steering(GOALS[name])
        cases.append(case("success", options, 45, 60, policy=policy, min_terminations=1))
    for stage in range({"simple_spread_v4": 2, "simple_tag_v4": 3}.get(name, 0)):
        crowd = steering(GOALS["simple_tag_v4"])
        options = smooth | {"curriculum": True}
        cases.append(case(f"stage-{stage}", options, 14, 12, stage, policy=crowd))
    if name == "collect_treasure_v1":
        cases.append(case("delivery", sizes | smooth, 80, 70, policy=steering(to_treasures)))
    longer = partial(replace, steps=150, num_envs=2, seed=100, long=True)
    return cases + [
        longer(each, name=f"{each.name}-long", options=each.options | {"max_cycles": 70})
        for each in cases
    ]
