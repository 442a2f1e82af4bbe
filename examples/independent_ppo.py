"""Independent PPO with one policy for all agents, on MPE's spread. The whole run is one `jit`.

Each agent is a row of the batch. It acts on its own observation, and learns from its own reward.
"""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from absl import app, flags
from gymnasium.spaces import flatdim
from matplotlib.figure import Figure
from ppo_learner import PPO, Settings, Transitions

import envpool2

_TASK = flags.DEFINE_string("task", "MPE/simple_spread_v4", "Its agents must have equal spaces.")
_TOTAL_STEPS = flags.DEFINE_integer("total_steps", 1_000_000, "Env steps.", lower_bound=1)
_NUM_ENVS = flags.DEFINE_integer("num_envs", 64, "Envs in the pool.", lower_bound=1)
_SEED = flags.DEFINE_integer("seed", 0, "Of the networks and of the envs.")
_CURVE = flags.DEFINE_string("curve", "learning_curve.png", "Where to save the learning curve.")
# Two episodes, each with the step that only resets.
ROLLOUT_STEPS = 52
# Keeps the values near 1.
REWARD_SCALE = 0.1


def as_rows(array: jax.Array) -> jax.Array:
    """Joins the axes of envs and agents."""
    return array.reshape(-1, *array.shape[2:])


def train(x: Any, ppo: PPO, num_updates: int, handle: jax.Array, key: jax.Array) -> jax.Array:
    """For each update, an agent's mean return in the episodes that ended during its rollout."""

    def update(carry: tuple[Any, ...], key: jax.Array) -> tuple[Any, jax.Array]:
        params, optimizer_state, handle, obs = carry

        def step(carry: tuple[jax.Array, jax.Array], key: jax.Array) -> tuple[Any, Any]:
            handle, obs = carry
            action, taken = ppo.act(params, obs, key)
            handle, (next_obs, reward, terminated, truncated, info) = x.step(handle, taken)
            is_step = jnp.broadcast_to(info["elapsed_step"][:, None] > 0, reward.shape)
            ended = terminated | truncated
            row = Transitions(obs, action, REWARD_SCALE * reward, terminated, ended, is_step)
            returns = jnp.where(info["done"], info["episode_return"].mean(1), jnp.nan)
            return (handle, next_obs), (jax.tree.map(as_rows, row), returns)

        act_key, train_key = jax.random.split(key)
        keys = jax.random.split(act_key, ROLLOUT_STEPS)
        (handle, obs), (batch, returns) = jax.lax.scan(step, (handle, obs), keys)
        params, optimizer_state = ppo.train(params, optimizer_state, batch, as_rows(obs), train_key)
        return (params, optimizer_state, handle, obs), jnp.nanmean(returns)

    key, params_key, reset_key = jax.random.split(key, 3)
    params = ppo.new_params(params_key)
    handle, (obs, _) = x.reset(handle, reset_key)
    carry = params, ppo.optimizer.init(params), handle, obs
    return jax.lax.scan(update, carry, jax.random.split(key, num_updates))[1]


def main(_: list[str]) -> None:
    env = envpool2.make_multi_agent(_TASK.value, num_envs=_NUM_ENVS.value)
    seen, acted = (list(each.values()) for each in (env.observation_spaces, env.action_spaces))
    if any(space != spaces[0] for spaces in (seen, acted) for space in spaces):
        raise app.UsageError(f"the agents of {_TASK.value} differ in their spaces")
    steps_per_update = _NUM_ENVS.value * ROLLOUT_STEPS
    num_updates = max(1, _TOTAL_STEPS.value // steps_per_update)
    settings = Settings(
        num_updates, ROLLOUT_STEPS, epochs=2, minibatches=13, learning_rate=2e-3, gamma=0.95
    )
    ppo, x = PPO(flatdim(seen[0]), acted[0], settings), env.xla()

    start = time.perf_counter()
    run = jax.jit(lambda handle, key: train(x, ppo, num_updates, handle, key))
    curve = np.asarray(run(x.handle, jax.random.key(_SEED.value)))
    print(f"seconds: {time.perf_counter() - start:.0f}")
    print(f"first return: {curve[0]:.1f}")
    print(f"last return: {curve[-1]:.1f}")

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(1, num_updates + 1) * steps_per_update, curve)
    axes.set(title=f"Independent PPO on {_TASK.value}", xlabel="env steps")
    axes.set(ylabel="mean return of an agent")
    figure.savefig(_CURVE.value, dpi=100)


if __name__ == "__main__":
    app.run(main)
