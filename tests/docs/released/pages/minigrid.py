import envpool2
from envpool2.envs.minigrid import decode_mission

env = envpool2.make("MiniGrid-Fetch-8x8-N3-v0", num_envs=256)
obs, info = env.reset(seed=0)
decode_mission(obs["mission"][0])  # a string; for a batch, a list of strings
