"""Swings a pendulum up by planning: each step clones its state into many slots, inside jit."""

from typing import Any

import jax
import jax.numpy as jnp
from absl import app, flags

import envpool2

_CANDIDATES = flags.DEFINE_integer("candidates", 512, "Plans to try at each step.")
_HORIZON = flags.DEFINE_integer("horizon", 25, "Steps in a plan.", lower_bound=1)
_STEPS = 200


def main(_: list[str]) -> None:
    num_envs = 1 + _CANDIDATES.value
    x = envpool2.make("Pendulum-v1", num_envs=num_envs, seed=0, max_episode_steps=-1).xla()

    def act(handles: tuple[jax.Array, jax.Array], key: jax.Array) -> Any:
        real, clones = handles
        real, state = x.get_state(real)
        clones, _ = x.set_state(clones, jnp.tile(state, (len(clones), 1)))
        plans = 2 * jax.random.normal(key, (_HORIZON.value, len(clones), 1))
        clones, (_, rewards, *_) = jax.lax.scan(x.step, clones, plans)
        real, (_, reward, *_) = x.step(real, plans[0, rewards.sum(0).argmax()])
        return (real, clones), reward

    @jax.jit
    def episode(handle: jax.Array, key: jax.Array) -> jax.Array:
        real, _ = x.reset(handle[0])
        return jax.lax.scan(act, (real, handle[1:]), jax.random.split(key, _STEPS))[1].sum()

    print(f"return: {episode(x.handle, jax.random.key(0)):.1f}")


if __name__ == "__main__":
    app.run(main)
