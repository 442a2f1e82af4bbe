"""A policy that is trained on the SIMD engine does as well in Gymnasium's own env."""

import gymnasium
import numpy as np
import pytest

import envpool2

CANDIDATES, ELITE, HORIZON, ROUNDS = 64, 10, 150, 40
# The steps of one stride.
PERIOD = 6
EPISODES = 80


def features(obs, step, tilt):
    """A clock, a constant and the torso's tilt. With so few, a gait is found in seconds."""
    angle = 2 * np.pi * step / PERIOD
    return np.c_[np.tile([np.sin(angle), np.cos(angle), 1], (len(obs), 1)), 2 * obs[:, tilt]]


def run_episodes(envs, weights, tilt, *, seed, steps):
    """The return of each env's first episode under a linear policy."""
    obs, _ = envs.reset(seed=seed)
    returns, running = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    for step in range(steps):
        action = np.clip((weights @ features(obs, step, tilt)[..., None])[..., 0], -1, 1)
        obs, reward, terminated, truncated, _ = envs.step(action.astype(np.float32))
        returns += reward * running
        running &= ~(terminated | truncated)
    return returns


def train(task_id, tilt, spread):
    """An evolution strategy: each round goes on from the mean of its best candidates."""
    envs = envpool2.make(task_id, num_envs=CANDIDATES, engine="simd")
    rng, weights = np.random.default_rng(0), np.zeros((envs.action_space.shape[1], 3 + len(tilt)))
    for turn in range(ROUNDS):
        tried = rng.normal(weights, spread * (1 - turn / 55), (CANDIDATES, *weights.shape))
        # All start from the same state, so that only their weights tell the returns apart.
        returns = run_episodes(envs, tried, tilt, seed=[turn] * CANDIDATES, steps=HORIZON)
        weights = tried[np.argsort(returns)[-ELITE:]].mean(axis=0)
    return weights


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("task_id", "tilt", "spread"), [("HalfCheetah-v5", [1], 0.25), ("Ant-v5", [2, 3, 4], 0.1)]
)
def test_the_mean_return_carries_over(task_id, tilt, spread):
    weights = train(task_id, tilt, spread)
    ours, theirs = (
        run_episodes(envs, weights, tilt, seed=1000, steps=1000)
        for envs in (
            envpool2.make(task_id, num_envs=EPISODES, engine="simd"),
            gymnasium.make_vec(task_id, EPISODES, vectorization_mode="sync"),
        )
    )
    error = np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / EPISODES)
    print(f"{task_id}: {ours.mean():.1f} here, {theirs.mean():.1f} there, error {error:.1f}")
    # An ant that stands still earns 1,000.
    assert theirs.mean() > 1200
    # Equal means miss by more than one standard error in a third of all runs.
    assert abs(ours.mean() - theirs.mean()) <= 3 * error
