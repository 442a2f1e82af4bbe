import numpy as np

import envpool2

env = envpool2.make("CartPole-v1", num_envs=8, seed=0)
obs, info = env.reset()
obs, reward, terminated, truncated, info = env.step(env.action_space.sample())

env.reset(seed=1, options={"reset_mask": np.arange(8) < 2})  # resets two envs, gives all rows
env.reset(env_id=[5, 2])  # only these envs, a row for each
obs, reward, terminated, truncated, info = env.step([1, 0], env_id=[5, 2])
assert info["env_id"].tolist() == [5, 2]

with envpool2.make("CartPole-v1", num_envs=8, batch_size=3) as pool:
    pool.async_reset()
    for _ in range(10):
        obs, reward, terminated, truncated, info = pool.recv()
        pool.send(np.ones(3, int), info["env_id"])

import gymnasium

pool = gymnasium.make_vec("envpool2/CartPole-v1", num_envs=8)
pool = gymnasium.wrappers.vector.RecordEpisodeStatistics(pool)

pool = envpool2.make_dm("CartPole-v1", num_envs=4)
time_step = pool.reset()
time_step = pool.step(np.zeros(4, int))
assert time_step.observation.obs.shape == (4, 4) and time_step.mid().all()

with envpool2.make("CartPole-v1", num_envs=4, render_mode="rgb_array") as pool:
    pool.reset()
    frames = pool.render(env_id=[0, 3])  # all envs by default
