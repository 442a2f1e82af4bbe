"""vmap over the rows of a handle."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, started

import envpool2

pytestmark = pytest.mark.usefixtures("lowering")


def train(x, handle, key):
    reset_key, action_key = jax.random.split(key)
    handle, (first, _) = x.reset(handle, reset_key)
    actions = jax.random.randint(action_key, (40, *handle.shape[:-1]), 0, 2)
    return first, jax.lax.scan(x.step, handle, actions)[1][:4]


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 2), (6,)])
def test_each_lane_equals_a_solo_run(shape):
    x = envpool2.make("CartPole-v1", num_envs=np.prod(shape)).xla()
    lanes = shape[:-1] or shape
    keys = jax.random.split(jax.random.key(0), lanes)
    mapped = lambda handle, key: train(x, handle, key)  # noqa: E731
    for _ in lanes:
        mapped = jax.vmap(mapped)
    together = jax.jit(mapped)(x.handle.reshape(*shape, -1), keys)

    solo = envpool2.make("CartPole-v1", num_envs=np.prod(shape) // np.prod(lanes)).xla()
    alone = jax.jit(lambda key: train(solo, solo.handle.reshape(*shape[len(lanes) :], -1), key))
    for lane in np.ndindex(lanes):
        assert_same(jax.tree.map(lambda leaf, lane=lane: leaf[lane], together), alone(keys[lane]))


def test_other_axes_and_shared_actions():
    x, twin = started(num_envs=6).xla(), started(num_envs=6)
    handle = x.handle.reshape(2, 3, -1)
    _, (obs, *_) = jax.vmap(x.step, in_axes=(1, None), out_axes=1)(handle, jnp.array([0, 1]))
    assert_same(obs.reshape(6, 4), twin.step([0, 0, 0, 1, 1, 1])[0])


def test_an_unbatched_handle_is_refused_at_trace_time():
    x = started().xla()
    with pytest.raises(ValueError, match=r"unbatched handle.*handle\.reshape"):
        jax.make_jaxpr(jax.vmap(lambda action: x.step(x.handle, action)))(jnp.zeros((2, 4), int))
    with pytest.raises(ValueError, match="whole pool"):
        jax.vmap(x.recv)(x.handle.reshape(2, 2, -1))


def test_a_while_loop_with_unequal_episodes_gives_the_right_returns():
    env, twin = started(num_envs=8), started(num_envs=8)
    x = env.xla()

    def evaluate(handle, action):
        def body(carry):
            handle, total, done = carry
            handle, (_, reward, terminated, truncated, _) = x.step(handle, action, mask=~done)
            return handle, total + reward, done | terminated | truncated

        return jax.lax.while_loop(lambda carry: ~carry[2], body, (handle, 0.0, False))[1]

    returns = jax.jit(jax.vmap(evaluate))(x.handle, jnp.arange(8) % 2)
    for i in range(8):
        while not (result := twin.step([i % 2], env_id=[i]))[2]:
            pass
        assert returns[i] == result[4]["episode_return"]
    assert len(set(returns.tolist())) > 1
    assert_same(env.get_state(), twin.get_state())


def test_state_and_params():
    env, twin = started("Pendulum-v1"), started("Pendulum-v1")
    x = env.xla()

    def swap(handle, g):
        handle, state = x.get_state(x.set_params(handle, {"g": g, "l": 0.7}))
        return x.set_state(handle, state[::-1])[1][0]

    obs = jax.vmap(swap)(x.handle.reshape(2, 2, -1), jnp.array([1.0, 2.0]))
    twin.set_params({"g": [1, 1, 2, 2], "l": 0.7})
    assert_same(obs.reshape(4, 3), twin.set_state(twin.get_state([1, 0, 3, 2]))[0])
    assert_same(env.get_state(), twin.get_state())
