import envpool2

env = envpool2.make("ALE/Pong-v5", num_envs=16, seed=0)  # ale-py's protocol
env = envpool2.make("Pong-v5", num_envs=16, seed=0)  # EnvPool's
