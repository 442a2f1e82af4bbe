"""Runs a pool beside its reference environment. tests/families/ says what to compare."""

from collections.abc import Callable
from dataclasses import dataclass, field

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

import envpool2

ALL_MODES = tuple(AutoresetMode)


def gymnasium_sync(case, mode):
    return gymnasium.make_vec(
        case.task_id,
        case.num_envs,
        vectorization_mode="sync",
        vector_kwargs={"autoreset_mode": mode},
        **case.options,
    )


@dataclass
class Case:
    task_id: str
    steps: int
    name: str = "default"
    options: dict = field(default_factory=dict)
    reset_options: dict | None = None
    modes: tuple = ALL_MODES
    num_envs: int = 2
    seed: int = 7
    tolerance: float = 0.0  # absolute, and relative to values above 1
    min_episodes: int = 2  # that must end, over all envs
    min_terminations: int = 0
    long: bool = False  # runs only with -m long
    # (case, mode) -> a vector env
    reference: Callable = gymnasium_sync
    # (reference, its last observation, random actions) -> actions
    policy: Callable | None = None
    # (pool, reference) -> None, after every step
    also_compare: Callable | None = None


def assert_follows(ours, theirs, tolerance, where):
    """Our info has keys that the reference lacks; all of the reference's must match."""
    if isinstance(theirs, dict):
        for key, value in theirs.items():
            assert key in ours, f"{where}: no {key!r}"
            assert_follows(ours[key], value, tolerance, f"{where}[{key!r}]")
    elif theirs is None:
        assert ours is None, where
    elif isinstance(theirs, tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for i, (mine, value) in enumerate(zip(ours, theirs, strict=True)):
            assert_follows(mine, value, tolerance, f"{where}[{i}]")
    else:
        assert np.shape(ours) == np.shape(theirs), where
        if isinstance(theirs, np.ndarray):
            assert ours.dtype == theirs.dtype, where
        if not np.array_equal(ours, theirs):
            allowed = tolerance if np.asarray(theirs).dtype.kind == "f" else 0
            np.testing.assert_allclose(ours, theirs, rtol=allowed, atol=allowed, err_msg=where)


def run(case, mode):
    reference = case.reference(case, mode)
    pool = envpool2.make(case.task_id, num_envs=case.num_envs, autoreset_mode=mode, **case.options)
    assert pool.single_observation_space == reference.single_observation_space
    assert pool.single_action_space == reference.single_action_space
    pool.action_space.seed(case.seed)

    def reset(seed, options, where):
        theirs = reference.reset(seed=seed, options=None if options is None else dict(options))
        obs, info = pool.reset(seed=seed, options=options)
        if options and "reset_mask" in options:
            # The reference gives info for the envs that it reset, the pool for all.
            rows = options["reset_mask"]
            keys = [key for key in theirs[1] if not key.startswith("_")]
            info, expected = ({key: each[key][rows] for key in keys} for each in (info, theirs[1]))
            theirs = theirs[0], expected
        assert_follows((obs, info), theirs, case.tolerance, where)
        return theirs[0]

    obs = reset(case.seed, case.reset_options, "reset")
    episodes = terminations = 0
    for step in range(case.steps):
        action = pool.action_space.sample()
        if case.policy:
            action = case.policy(reference, obs, action)
        theirs = reference.step(action)
        assert_follows(pool.step(action), theirs, case.tolerance, f"step {step}")
        if case.also_compare:
            case.also_compare(pool, reference)
        obs, _, terminated, truncated, _ = theirs
        ended = terminated | truncated
        episodes += ended.sum()
        terminations += terminated.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            obs = reset(None, {"reset_mask": ended}, f"reset after step {step}")
    assert episodes >= case.min_episodes
    assert terminations >= case.min_terminations
    pool.close()
    reference.close()
