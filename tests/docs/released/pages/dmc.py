import envpool2

env = envpool2.make_dm("WalkerWalk-v1", num_envs=32, frame_skip=2)  # a batched dm_env.Environment
env = envpool2.make("WalkerWalk-v1", num_envs=32)  # Gymnasium, with Dict observations
