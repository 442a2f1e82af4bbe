from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import envpool2
from envpool2.sb3 import PoolVecEnv

pool = envpool2.make("Pendulum-v1", num_envs=8, autoreset_mode="SameStep")
env = VecNormalize(VecMonitor(PoolVecEnv(pool)))
model = PPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0, device="cpu").learn(256)

env.set_attr("g", 1.62, indices=[0, 1])
assert env.get_attr("g", indices=[1, 2]) == [1.62, 10.0]
env.close()
