"""Run with `-m gpu`. They need a CUDA device, classic control, and no network."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, random_actions, replay, started

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def on_the_gpu():
    assert jax.default_backend() == "gpu", "JAX sees no GPU"


def test_a_long_scan_with_a_policy_on_the_device_equals_a_host_replay():
    env, twin = started(num_envs=64), started(num_envs=64)
    x = env.xla()
    first, second = (jax.random.normal(jax.random.key(0), shape) for shape in [(4, 256), (256,)])

    def body(carry, _):
        handle, obs = carry
        action = (jnp.tanh(obs @ first) @ second > 0).astype(int)
        handle, results = x.step(handle, action)
        return (handle, results[0]), (action, results[:4])

    rollout = jax.jit(lambda *carry: jax.lax.scan(body, carry, length=10_000)[1])
    actions, results = rollout(x.handle, jnp.zeros((64, 4)))
    assert_same(results, replay(twin, np.asarray(actions)))


def test_the_other_calls_and_vmap():
    env, twin = started("Pendulum-v1"), started("Pendulum-v1")
    x, (action,) = env.xla(), random_actions(env, 1)

    @jax.jit
    def run(handle):
        handle, _ = jax.vmap(x.reset)(handle, jnp.zeros(4, int))
        handle, state = x.get_state(x.set_params(handle, {"g": 2.0}))
        handle, _ = x.set_state(handle, state[::-1])
        return x.recv(x.send(handle, action))[1][:4]

    twin.reset(seed=0)
    twin.set_params({"g": 2.0})
    twin.set_state(twin.get_state()[::-1])
    assert_same(run(x.handle), twin.step(action)[:4])
