import jax

import envpool2

x = envpool2.make("CartPole-v1", num_envs=4096, seed=0).xla()


@jax.jit
def rollout(handle, key):
    handle, (obs, info) = x.reset(handle)
    actions = jax.random.randint(key, (128, 4096), 0, 2)
    return jax.lax.scan(x.step, handle, actions)


handle, (obs, reward, terminated, truncated, info) = rollout(x.handle, jax.random.key(0))
