"""An env written in Python, stepped by worker processes inside a jitted rollout."""

from typing import Any

import gymnasium
import jax
import numpy as np
from absl import app, flags

import envpool2

_NUM_ENVS = flags.DEFINE_integer("num_envs", 8, "Envs in the pool.")


class Target(gymnasium.Env):
    """Push a point to the origin."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = self.np_random.normal(0, 3, 2)
        return self.position, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.position = self.position + 0.5 * action
        distance = float(np.linalg.norm(self.position))
        return self.position, -distance, distance < 0.1, False, {"distance": distance}


def main(_: list[str]) -> None:
    env = envpool2.from_gymnasium(Target, num_envs=_NUM_ENVS.value, info_keys=["distance"], seed=0)
    x = env.xla()

    def body(carry: Any, _: Any) -> Any:
        handle, obs = carry
        handle, (obs, _, terminated, _, _) = x.step(handle, (-obs).clip(-1, 1))
        return (handle, obs), terminated

    @jax.jit
    def arrivals(handle: jax.Array) -> jax.Array:
        handle, (obs, _) = x.reset(handle)
        return jax.lax.scan(body, (handle, obs), length=100)[1].sum()

    print(f"arrivals: {arrivals(x.handle)}")


if __name__ == "__main__":
    app.run(main)
