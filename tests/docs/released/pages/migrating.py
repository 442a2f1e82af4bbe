import numpy as np

import envpool2.compat as envpool

env = envpool.make("Pong-v5", env_type="gymnasium", num_envs=4, reward_clip=True)
obs, info = env.reset()
obs, reward, terminated, truncated, info = env.step(np.zeros(4, int))
assert env.observation_space.shape == (4, 84, 84)  # Of one env.
assert env.spec.config.max_episode_steps == 27000
assert info["reward"].dtype == np.float32  # Unclipped.

import jax

env = envpool.make("CartPole-v1", env_type="dm", num_envs=8)
env.reset()
handle, recv, send, step = env.xla()
handle, time_steps = jax.lax.scan(step, handle, np.ones((100, 8), np.int32))
assert time_steps.observation.obs.shape == (100, 8, 4)
