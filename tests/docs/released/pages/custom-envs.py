import gymnasium

import envpool2


def make_env():
    return gymnasium.wrappers.TimeAwareObservation(gymnasium.make("FrozenLake-v1"))


with envpool2.from_gymnasium(make_env, num_envs=8, info_keys=["prob"], seed=0) as env:
    x = env.xla()
    handle, (obs, info) = x.reset(x.handle)

envpool2.load_plugin("corridor.so")
env = envpool2.make("Corridor-v0", num_envs=64, length=5, params={"slip": 0.2})
envpool2.testing.check_task("Corridor-v0")
