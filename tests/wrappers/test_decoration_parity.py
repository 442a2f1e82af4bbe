"""action_repeat, flatten_observation and frame_stack beside Gymnasium's wrappers."""

import dataclasses
import functools
import itertools

import families
import gymnasium
import numpy as np
import parity
import pytest
from gymnasium import spaces, wrappers
from gymnasium.vector import SyncVectorEnv

import envpool2

# The limit is no multiple of the repeat, so the last step of an episode is cut short.
LIMIT = {"max_episode_steps": 10}
STEPS = 16
ALL_THREE = {"action_repeat": 3, "flatten_observation": True, "frame_stack": 3}
NESTED = {"action_repeat": 3, "frame_stack": 2}
POOL_KEYS = ("env_id", "elapsed_step", "episode_return")


def wrapped(env, action_repeat=1, flatten_observation=False, frame_stack=None):
    env = wrappers.RepeatAction(env, action_repeat)
    if flatten_observation:
        env = wrappers.FlattenObservation(env)
    return wrappers.FrameStackObservation(env, frame_stack) if frame_stack else env


class PlainTask(gymnasium.Env):
    """One env of a pool without the options. The task's own parity cases vouch for that."""

    def __init__(self, task_id, options):
        self._pool = envpool2.make(task_id, autoreset_mode="Disabled", **options)
        self.observation_space = self._pool.single_observation_space
        self.action_space = self._pool.single_action_space

    def reset(self, seed=None, options=None):
        return self._first_row(*self._pool.reset(seed=seed, options=options))

    def step(self, action):
        obs, *flags, info = self._pool.step(np.asarray(action)[None])
        obs, info = self._first_row(obs, info)
        return obs, *(each[0] for each in flags), info

    def _first_row(self, obs, info):
        (first,) = gymnasium.vector.utils.iterate(self._pool.observation_space, obs)
        return first, {key: info[key][0] for key in info if key[0] != "_" and key not in POOL_KEYS}

    def close(self):
        self._pool.close()


def follow_wrappers(case, mode, decoration, make_envs):
    def reference(_, mode):
        functions = [functools.partial(wrapped, env, **decoration) for env in make_envs()]
        return SyncVectorEnv(functions, autoreset_mode=mode)

    parity.run(
        dataclasses.replace(case, options=case.options | decoration, reference=reference), mode
    )


def short_case(family, task_id):
    first = families.module_of(family, "cases").parity_cases(task_id)[0]
    changes = {"policy": None, "also_compare": None, "min_terminations": 0, "min_episodes": 4}
    return dataclasses.replace(
        first, steps=STEPS, num_envs=2, options=first.options | LIMIT, **changes
    )


def plain_tasks(case):
    return [PlainTask(case.task_id, case.options) for _ in range(case.num_envs)]


@pytest.mark.parametrize("mode", parity.ALL_MODES)
@pytest.mark.parametrize(
    ("family", "task_id"),
    [
        pytest.param(family, task_id, marks=[pytest.mark.long] if i else [])
        for family in families.BUILT
        for i, task_id in enumerate(families.module_of(family, "samples").TASKS)
    ],
)
def test_the_options_follow_wrappers_around_the_reference(family, task_id, mode):
    case = short_case(family, task_id)

    def make_envs():
        # Atari's references have no single env to wrap, and CarRacing's has other pixels.
        if family == "atari" or task_id == "CarRacing-v3":
            return plain_tasks(case)
        return case.reference(case, mode).envs

    for decoration in (ALL_THREE, NESTED):
        follow_wrappers(case, mode, decoration, make_envs)


@pytest.mark.long
@pytest.mark.parametrize(
    ("task_id", "mode"), list(zip(envpool2.list_all_envs(), itertools.cycle(parity.ALL_MODES)))
)
def test_the_options_follow_wrappers_around_every_task(task_id, mode):
    (family,) = (name for name, each in families.BUILT.items() if task_id in each.task_ids())
    case = short_case(family, task_id)
    follow_wrappers(case, mode, ALL_THREE, lambda: plain_tasks(case))


@pytest.mark.parametrize("mode", parity.ALL_MODES)
@pytest.mark.parametrize(
    ("task_id", "decoration"),
    [
        ("CartPole-v1", {"action_repeat": 4}),
        ("CartPole-v1", {"frame_stack": 4}),
        ("Pendulum-v1", {"frame_stack": 1}),
        ("MountainCar-v0", {"frame_stack": 5, "flatten_observation": True}),
        ("Blackjack-v1", {"flatten_observation": True}),
        ("FrozenLake-v1", {"frame_stack": 3}),
    ],
    ids=str,
)
def test_each_option_alone_with_episodes_that_end_by_themselves(task_id, decoration, mode):
    case = parity.Case(task_id, 60, options={"max_episode_steps": 25}, num_envs=3, tolerance=1e-5)
    family = "toy_text" if task_id in families.BUILT["toy_text"].task_ids() else "classic_control"
    reference = short_case(family, task_id).reference
    follow_wrappers(case, mode, decoration, lambda: reference(case, mode).envs)


def boxes(*dtypes):
    return spaces.Tuple(spaces.Box(-100 * (np.dtype(d).kind != "u"), 100, (2,), d) for d in dtypes)


SPACES = {
    "nested": spaces.Dict(
        [
            ("z", spaces.Discrete(3, start=-1)),
            ("a", spaces.Tuple([spaces.MultiBinary(3), spaces.Box(-1, 1, (2, 150))])),
            ("m", spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[0, 5], [-2, 1]])),
        ]
    ),
    "to float16": boxes(np.int8, np.uint8, np.float16),
    "from float16": boxes(np.float16, np.int16),
    "to int16": boxes(np.int8, np.uint8),
    "to int64": boxes(np.int32, np.uint32, np.uint16),
    "to float64": boxes(np.int64, np.uint64),
}


def drawn_env(space):
    class Drawn(gymnasium.Env):
        def __init__(self):
            self.observation_space, self.action_space = space, spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return self.step(0)[0], {}

        def step(self, action):
            self.observation_space.seed(int(self.np_random.integers(1000)))
            ends = self.np_random.random() < 0.15
            return (
                self.observation_space.sample(),
                self.np_random.random() + action,
                ends,
                False,
                {},
            )

    return Drawn


@pytest.mark.parametrize(
    ("name", "decoration", "mode"),
    [
        ("nested", ALL_THREE, "NextStep"),
        ("nested", NESTED, "SameStep"),
        pytest.param("nested", ALL_THREE, "Disabled", marks=pytest.mark.long),
        *(
            pytest.param(name, ALL_THREE, "SameStep", marks=pytest.mark.long)
            for name in SPACES
            if name != "nested"
        ),
    ],
    ids=str,
)
def test_python_envs_follow_the_wrappers(name, decoration, mode):
    make = drawn_env(SPACES[name])
    theirs = SyncVectorEnv([lambda: wrapped(make(), **decoration)] * 3, autoreset_mode=mode)
    options = {"num_envs": 3, "num_threads": 1, "autoreset_mode": mode}
    with envpool2.from_gymnasium(make, **options, **decoration) as pool:
        assert pool.single_observation_space == theirs.single_observation_space
        assert pool.single_observation_space.dtype == theirs.single_observation_space.dtype
        parity.assert_follows(pool.reset(seed=1)[0], theirs.reset(seed=1)[0], 0, "reset")
        ends = 0
        for step in range(STEPS):
            if step == STEPS // 2:
                rows = pool.get_state()
                pool.reset()
                pool.set_state(rows)
            action = (np.arange(3) + step) % 2
            expected = theirs.step(action)
            parity.assert_follows(pool.step(action), expected, 0, f"step {step}")
            ends += expected[2].sum()
            if mode == "Disabled" and expected[2].any():
                obs = (
                    each.reset(options={"reset_mask": expected[2]})[0] for each in (pool, theirs)
                )
                parity.assert_follows(*obs, 0, f"reset after step {step}")
    assert ends >= 3
