"""MaMuJoCo against Gymnasium-Robotics."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from agent_parity import AgentCase
from gymnasium.vector import AutoresetMode
from parity import ALL_MODES

# The first of each is envpool2's default.
CONFS = {
    "Ant": ["2x4", "2x4d", "4x2"],
    "HalfCheetah": ["2x3", "6x1"],
    "Hopper": ["3x1"],
    "Humanoid": ["9|8"],
    "HumanoidStandup": ["9|8"],
    "InvertedDoublePendulum": [None],
    "InvertedPendulum": [None],
    "ManySegmentAnt": ["2x3", "3x1"],
    "ManySegmentSwimmer": ["10x2", "2x1"],
    "Pusher": ["3p"],
    "Reacher": ["2x1"],
    "Swimmer": ["2x1"],
    "Walker2d": ["2x3"],
}
IDS = [f"MaMuJoCo/{scenario}" for scenario in CONFS]
FALLING = ("Hopper", "Humanoid", "InvertedDoublePendulum", "InvertedPendulum", "Walker2d")


def reference(scenario, **options):
    from gymnasium_robotics.envs.multiagent_mujoco import mujoco_multi, obsk

    options.setdefault("agent_conf", CONFS[scenario][0])
    # It sorts sets of nodes by their labels, and three of Pusher's have the same one.
    order = (lambda node: node.act_ids or 0) if scenario == "Pusher" else object.__hash__
    with (
        mock.patch.object(obsk.Node, "__hash__", order),
        # Else it writes its models into its own folder, where two processes would collide.
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(mujoco_multi, "__file__", f"{folder}/env.py"),
    ):
        Path(folder, "assets").mkdir()
        return mujoco_multi.parallel_env(scenario, **options)


def same_physics(pool, references):
    fields = pool.get_fields(["qpos", "qvel"])
    for i, env in enumerate(references):
        for name, values in fields.items():
            theirs = getattr(env.single_agent_env.unwrapped.data, name)
            np.testing.assert_array_equal(values[i], theirs)


def case(scenario, name, steps=25, *, mode=AutoresetMode.NEXT_STEP, **options):
    return AgentCase(
        f"MaMuJoCo/{scenario}",
        steps,
        functools.partial(reference, scenario),
        name=name,
        options={"max_episode_steps": 20} | options,
        pool_options={"state_info": True},
        modes=(mode,),
        num_envs=1,
        tolerance=1e-9,
        min_episodes=1,
        also_compare=same_physics,
    )


VARIANTS = [
    replace(case("Hopper", "modes", 70, max_episode_steps=25), modes=ALL_MODES, num_envs=2),
    case("Ant", "far", agent_conf="4x2", agent_obsk=2, contact_force_range=(-3, 20)),
    case("HalfCheetah", "undivided", agent_conf=None),
    case("HalfCheetah", "no_depth", agent_obsk=None),
    case("HalfCheetah", "options", agent_obsk=0, ctrl_cost_weight=0.3, frame_skip=3),
    case(
        "Humanoid",
        "categories",
        local_categories=[["cfrc_ext", "qvel"], ["qfrc_actuator", "cvel"]],
        global_categories=("qvel",),
    ),
    case("Reacher", "categories", local_categories=[["cvel", "cfrc_ext"], ["fingertip_dist"]]),
    case("Walker2d", "categories", global_categories=("qfrc_actuator", "qpos", "cinert")),
]


def parity_cases(task_id):
    scenario = task_id.removeprefix("MaMuJoCo/")
    whole = replace(
        case(scenario, "whole", 1010),
        options={},
        min_terminations=int(scenario in FALLING),
        long=True,
    )
    depths = [
        replace(case(scenario, f"{conf}-{depth}", agent_conf=conf, agent_obsk=depth), long=True)
        for conf in filter(None, CONFS[scenario])
        for depth in (0, 2, 3, 30)
    ]
    return [
        case(scenario, "default"),
        *(case(scenario, conf, agent_conf=conf) for conf in CONFS[scenario][1:]),
        *(each for each in VARIANTS if each.task_id == task_id),
        whole,
        *depths,
    ]
