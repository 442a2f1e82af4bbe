"""A policy that is trained on the SIMD engine does as well in Gymnasium's own env."""

import gymnasium
import numpy as np
import pytest

import envpool2

DIRECTIONS, ELITE = 32, 12


class LinearPolicy:
    """On the joints' positions and velocities, scaled by what training has seen of them."""

    def __init__(self, inputs, outputs):
        self.weights = np.zeros((outputs, inputs))
        self.mean, self.scale = np.zeros(inputs), np.ones(inputs)

    def act(self, obs, weights):
        scaled = (obs[:, : len(self.mean)] - self.mean) / self.scale
        return np.clip((weights @ scaled[..., None])[..., 0], -1, 1).astype(np.float32)


def run_episodes(envs, policy, weights, *, seed, steps, bonus=0):
    """The return of each env's first episode less `bonus` for each step, and the observations."""
    obs, _ = envs.reset(seed=seed)
    returns, running, seen = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool), []
    for _ in range(steps):
        obs, reward, terminated, truncated, _ = envs.step(policy.act(obs, weights))
        returns += (reward - bonus) * running
        running &= ~(terminated | truncated)
        seen.append(obs[:, : len(policy.mean)].copy())
    return returns, np.concatenate(seen)


def train(task_id, *, inputs, bonus, horizon, rounds):
    """Augmented random search, from Mania, Guy and Recht (2018)."""
    envs = envpool2.make(task_id, num_envs=2 * DIRECTIONS, engine="simd")
    policy, rng = LinearPolicy(inputs, envs.single_action_space.shape[0]), np.random.default_rng(0)
    for seed in range(rounds):
        noise = rng.normal(size=(DIRECTIONS, *policy.weights.shape))
        weights = policy.weights + 0.03 * np.concatenate([noise, -noise])
        returns, seen = run_episodes(envs, policy, weights, seed=seed, steps=horizon, bonus=bonus)
        returns = returns.reshape(2, DIRECTIONS)
        best = np.argsort(returns.max(axis=0))[-ELITE:]
        gains = (returns[0, best] - returns[1, best]) / returns[:, best].std()
        policy.weights += 0.03 * np.tensordot(gains, noise[best], 1) / ELITE
        policy.mean += (seen.mean(axis=0) - policy.mean) / (seed + 1)
        policy.scale += (seen.std(axis=0) + 1e-2 - policy.scale) / (seed + 1)
    return policy


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("task_id", "training", "episodes"),
    [
        ("HalfCheetah-v5", {"inputs": 17, "bonus": 0, "horizon": 150, "rounds": 90}, 300),
        # An ant that trains on short runs, with no reward for staying up, flips in a whole episode.
        ("Ant-v5", {"inputs": 27, "bonus": 0.5, "horizon": 500, "rounds": 140}, 100),
    ],
)
def test_the_mean_return_carries_over(task_id, training, episodes):
    policy = train(task_id, **training)
    ours, theirs = (
        run_episodes(envs, policy, policy.weights, seed=1000, steps=1000)[0]
        for envs in (
            envpool2.make(task_id, num_envs=episodes, engine="simd"),
            gymnasium.make_vec(task_id, episodes, vectorization_mode="sync"),
        )
    )
    error = np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / episodes)
    print(f"{task_id}: {ours.mean():.0f} here, {theirs.mean():.0f} there, error {error:.0f}")
    # Standing still earns less.
    assert theirs.mean() > 1000
    # Equal means miss by more than one standard error in a third of all runs.
    assert abs(ours.mean() - theirs.mean()) <= 3 * error
