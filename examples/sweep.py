"""Trains rejax's PPO for several seeds and learning rates, all in one vmap.

The envs of all runs are stepped by one native call, and so are those that evaluate them.
"""

from typing import Any

import jax
import jax.numpy as jnp
import rejax
from absl import app, flags

from envpool2.adapters import gymnax

_TASK = flags.DEFINE_string("task", "Acrobot-v1", "The task.")
_OBSERVATION_KEY = flags.DEFINE_string("observation_key", None, 'For MiniGrid, "image".')
_RATES = flags.DEFINE_list("learning_rates", ["0.0003", "0.001"], "Adam's learning rates.")
_SEEDS = flags.DEFINE_integer("seeds", 2, "Runs for each learning rate.", lower_bound=1)
_STEPS = flags.DEFINE_integer("steps", 131_072, "Env steps in each run.", lower_bound=512)


def main(_: list[str]) -> None:
    env, params = gymnax.make(
        _TASK.value, observation_key=_OBSERVATION_KEY.value, flatten_observation=True
    )
    ppo = rejax.PPO.create(
        env=env,
        env_params=params,
        total_timesteps=_STEPS.value,
        eval_freq=_STEPS.value,
        skip_initial_evaluation=True,
        num_envs=8,
        num_steps=64,
        num_epochs=4,
        num_minibatches=4,
        max_grad_norm=0.5,
        normalize_observations=True,
        agent_kwargs={"activation": "tanh"},
    )

    def final_return(rate: Any, key: jax.Array) -> jax.Array:
        _state, (_lengths, returns) = ppo.replace(learning_rate=rate).train(key)
        return returns[-1].mean()

    sweep = jax.jit(jax.vmap(jax.vmap(final_return, (None, 0)), (0, None)))
    rates = jnp.array([float(rate) for rate in _RATES.value])
    returns = sweep(rates, jax.random.split(jax.random.PRNGKey(0), _SEEDS.value))
    for rate, row in zip(_RATES.value, returns.tolist(), strict=True):
        print(f"learning rate {rate}: returns", *(f"{value:.2f}" for value in row))


if __name__ == "__main__":
    app.run(main)
