import envpool2

env = envpool2.make("FrozenLake-v1", num_envs=4096, desc=["SFH", "FFG"], is_slippery=False)
