import pickle

import numpy as np

import envpool2

env = envpool2.make("Pendulum-v1", num_envs=4, seed=0)
env.reset()
state = env.get_state()  # uint8, one row for each env
obs, info = env.set_state(state[[0, 0]], env_id=[2, 3])  # envs 2 and 3 become clones of env 0
twin = pickle.loads(pickle.dumps(env))  # or copy.deepcopy

import jax

x = env.xla()


@jax.jit
def clone_first(handle):
    handle, state = x.get_state(handle)
    return x.set_state(handle, state[np.zeros(4, int)])


handle, (obs, info) = clone_first(x.handle)

env = envpool2.make("Pendulum-v1", num_envs=2, params={"g": [9.81, 1.62]})
assert env.param_spec["m"].shape == ()  # a Box for each name, with its bounds
env.set_params({"m": 2.0}, env_id=[1])
assert env.get_params()["m"].tolist() == [1.0, 2.0]

x = env.xla()
randomise = jax.jit(lambda handle, g, mask: x.set_params(handle, {"g": g}, mask))
handle = randomise(x.handle, np.array([5.0, 6.0]), np.array([True, False]))
