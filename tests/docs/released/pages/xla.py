import jax
import jax.numpy as jnp
import numpy as np

import envpool2

env = envpool2.make("CartPole-v1", num_envs=8, seed=0)
handle, recv, send, step = x = env.xla()


def rollout(handle, key):
    reset_key, action_key = jax.random.split(key)
    handle, (obs, info) = x.reset(handle, seed=reset_key)
    actions = jax.random.randint(action_key, (100, len(handle)), 0, 2)
    handle, (obs, reward, terminated, truncated, info) = jax.lax.scan(x.step, handle, actions)
    return reward.sum(0)


returns = jax.jit(rollout)(handle, jax.random.key(0))

_, (obs, *_) = x.step(handle[:2], jnp.array([0, 1]))

strict = env.xla(strict=True)
next_handle, _ = strict.reset(strict.handle)  # strict.handle is now spent

keys = jax.random.split(jax.random.key(0), 4)
returns = jax.vmap(rollout)(handle.reshape(4, 2, -1), keys)  # 4 seeds of 2 envs
_, (obs, *_) = jax.vmap(x.step)(handle, jnp.zeros(8, int))  # single-env style

def episode_return(handle):
    def body(carry):
        handle, total, done = carry
        handle, (_, reward, terminated, truncated, _) = x.step(handle, 1, mask=~done)
        return handle, total + reward, done | terminated | truncated

    return jax.lax.while_loop(lambda carry: ~carry[2], body, (x.reset(handle)[0], 0.0, False))[1]


returns = jax.vmap(episode_return)(handle)

from jax.sharding import PartitionSpec as P

mesh = jax.sharding.Mesh(np.array(jax.devices()), "d")
keys = jax.random.split(jax.random.key(0), mesh.size)
on_device = lambda handle, keys: rollout(handle, keys[0])
sharded = jax.jit(jax.shard_map(on_device, mesh=mesh, in_specs=P("d"), out_specs=P("d")))
returns = sharded(handle, keys)

env = envpool2.make("CartPole-v1", num_envs=4 * jax.local_device_count(), seed=0)
x = env.xla()
handle = x.global_handle(mesh)
reset = jax.jit(jax.shard_map(x.reset, mesh=mesh, in_specs=P("d"), out_specs=P("d")))
handle, (obs, info) = reset(handle)

compiled = jax.jit(rollout).lower(x.handle, keys[0]).compile()
other = envpool2.make("CartPole-v1", num_envs=env.num_envs).xla()
returns = compiled(other.handle, keys[0])

from jax import export

allowed = [export.DisabledSafetyCheck.custom_call(f"envpool2_{name}") for name in ("reset", "step")]
exported = export.export(jax.jit(rollout), disabled_checks=allowed)(x.handle, keys[0])
returns = exported.call(other.handle, keys[0])

import os

os.environ["ENVPOOL2_HOST_CALLBACK"] = "1"
x = env.xla()
handle, (obs, info) = jax.jit(x.reset)(x.handle)
