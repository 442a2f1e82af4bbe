"""A whole rollout, with a random policy, in one jitted scan."""

from typing import Any

import jax
from absl import app, flags

import envpool2

_NUM_ENVS = flags.DEFINE_integer("num_envs", 1024, "Envs in the pool.")
_STEPS = flags.DEFINE_integer("steps", 500, "Steps of each env.")


def main(_: list[str]) -> None:
    x = envpool2.make("CartPole-v1", num_envs=_NUM_ENVS.value, seed=0).xla()

    def body(handle: jax.Array, key: jax.Array) -> Any:
        action = jax.random.randint(key, (len(handle),), 0, 2)
        handle, (_, _, terminated, truncated, info) = x.step(handle, action)
        return handle, (terminated | truncated, info["episode_return"])

    @jax.jit
    def mean_return(handle: jax.Array, key: jax.Array) -> jax.Array:
        handle, _ = x.reset(handle)
        _, (ended, returns) = jax.lax.scan(body, handle, jax.random.split(key, _STEPS.value))
        return returns.mean(where=ended)

    print(f"mean return: {mean_return(x.handle, jax.random.key(0)):.1f}")


if __name__ == "__main__":
    app.run(main)
