"""An actor that acts on the envs that are ready, while the others still step."""

import numpy as np
from absl import app, flags

import envpool2

_NUM_ENVS = flags.DEFINE_integer("num_envs", 64, "Envs in the pool.")
_BATCH_SIZE = flags.DEFINE_integer("batch_size", 16, "Envs in each batch.")
_EPISODES = flags.DEFINE_integer("episodes", 200, "Episodes to finish.", lower_bound=1)


def main(_: list[str]) -> None:
    num_envs, batch_size = _NUM_ENVS.value, _BATCH_SIZE.value
    returns: list[float] = []
    with envpool2.make("CartPole-v1", num_envs=num_envs, batch_size=batch_size, seed=0) as env:
        env.async_reset()
        while len(returns) < _EPISODES.value:
            obs, _, terminated, truncated, info = env.recv()
            returns.extend(info["episode_return"][terminated | truncated])
            falls_right = obs[:, 2] + obs[:, 3] > 0
            env.send(falls_right.astype(int), info["env_id"])
    print(f"mean return: {np.mean(returns):.1f}")


if __name__ == "__main__":
    app.run(main)
