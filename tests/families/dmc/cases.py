import os
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from parity import Case

from envpool2.envs.dmc import FAMILY

# MuJoCo and dm_control pick their OpenGL when they are imported.
os.environ.setdefault("MUJOCO_GL", "osmesa")

from dm_control import suite


def _camel_case(name):
    return "".join(word[0].upper() + word[1:] for word in name.split("_"))


REFERENCE_IDS = [f"{_camel_case(domain)}{_camel_case(task)}-v1" for domain, task in suite.ALL_TASKS]

SUITE_NAMES = {task_id: FAMILY.suite_names(task_id) for task_id in FAMILY.task_ids()}
# Whole episodes of all tasks are a long test. The default run follows one task of each domain.
WHOLE_BY_DEFAULT = dict(SUITE_NAMES.values()) | {
    "manipulator": "bring_ball",
    "quadruped": "escape",
    "stacker": "stack_2",
}


class SuiteEnv(gymnasium.Env):
    """A seeded reset loads the task anew, as that is the only way to seed it."""

    def __init__(self, task_id, frame_skip=1, **options):
        self.load = lambda seed: suite.load(*SUITE_NAMES[task_id], {"random": seed, **options})
        self.frame_skip = frame_skip
        self.env = self.load(0)
        self.observation_space = spaces.Dict(
            {
                key: spaces.Box(-np.inf, np.inf, spec.shape, spec.dtype)
                for key, spec in self.env.observation_spec().items()
            }
        )
        action = self.env.action_spec()
        self.action_space = spaces.Box(action.minimum, action.maximum, dtype=action.dtype)

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.env = self.load(seed)
        # Or the quadruped's escape would open an OpenGL context, to upload its terrain.
        with mock.patch.object(type(self.env.physics), "contexts", None):
            return self.env.reset().observation, {}

    def step(self, action):
        reward = 0
        for _ in range(self.frame_skip):
            result = self.env.step(action)
            reward += result.reward
            if result.last():
                break
        terminated = result.discount == 0
        return result.observation, reward, terminated, result.last() and not terminated, {}


def suite_sync(case, mode):
    options = dict(case.options)
    limit = options.pop("max_episode_steps", None)

    def make():
        env = SuiteEnv(case.task_id, **options)
        return gymnasium.wrappers.TimeLimit(env, limit) if limit else env

    return SyncVectorEnv([make] * case.num_envs, autoreset_mode=mode)


def modest(reference, obs, random):
    """The motors of lqr have no limits, and their space spans 1e10."""
    return random / np.maximum(1, reference.single_action_space.high)


def one_env(task_id, steps, name, options=None, **changes):
    settings = {
        "tolerance": 1e-6,
        "reference": suite_sync,
        "policy": modest,
        "modes": (AutoresetMode.NEXT_STEP,),
        "num_envs": 1,
        "min_episodes": 1,
    }
    return Case(task_id, steps, name, options or {}, **settings | changes)


def whole_episode(task_id, **changes):
    endless = SUITE_NAMES[task_id][0] == "lqr"
    return one_env(task_id, 1020, "whole", {"time_limit": 30} if endless else {}, **changes)


def parity_cases(task_id):
    if task_id not in REFERENCE_IDS:
        return []
    domain, task = SUITE_NAMES[task_id]
    case = partial(one_env, task_id)
    cases = [case(66, "resets", {"max_episode_steps": 10}, min_episodes=6)]
    if WHOLE_BY_DEFAULT[domain] == task:
        cases.append(whole_episode(task_id))
    if task_id in ("StackerStack4-v1", "ManipulatorBringPeg-v1"):
        cases.append(case(30, "blind", {"fully_observable": False, "time_limit": 0.205}))
    if task_id == "CartpoleThreePoles-v1":
        cases.append(case(30, "poles", {"num_poles": 5, "sparse": True, "time_limit": 0.2}))
    if task_id == "WalkerWalk-v1":
        repeated = {"frame_skip": 4, "time_limit": 1}
        cases.append(case(25, "repeat", repeated, modes=tuple(AutoresetMode), num_envs=2))
    return cases
