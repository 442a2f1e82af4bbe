"""Uses of JAX that would silently repeat, skip or spoil a call."""

import warnings

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, started, steps_taken

import envpool2

ZEROS = np.zeros(4, np.int32)


@pytest.fixture(params=["CartPole-v1", "probe"])
def env(request):
    return started(request.getfixturevalue("probe") if request.param == "probe" else request.param)


def elapsed(env):
    return env.reset(options={"reset_mask": ZEROS != 0})[1]["elapsed_step"].tolist()


@pytest.mark.parametrize("carries_handle", [False, True])
def test_grad_may_not_move_a_step_out_of_its_scan(env, carries_handle):
    x = env.xla()

    def loss(weight):
        def body(carry, _):
            handle, total = carry
            reward = x.step(handle if carries_handle else x.handle, ZEROS)[1][1]
            return (handle, total + weight * reward.sum()), None

        return jax.lax.scan(body, (x.handle, 0.0), length=3)[0][1]

    if jax.__version_info__ >= (0, 12, 2):  # It moves nothing out of a scan.
        jax.jit(jax.grad(loss))(1.0)
        assert elapsed(env) == [3] * 4
        env.reset()
    else:
        with pytest.raises(ValueError, match="keep the handle in the carry"):
            jax.jit(jax.grad(loss))(1.0)
    assert elapsed(env) == [0] * 4
    jax.jit(loss)(1.0)
    assert elapsed(env) == [3] * 4


def test_grad_keeps_calls_that_vary_or_are_outside_the_scan(probe):
    env = started(probe)
    x = env.xla()

    def loss(weight):
        def body(total, action):
            x.step(x.handle, action)  # Nothing uses its results.
            return total + weight * x.step(x.handle, action)[1][1].sum(), None

        total = weight * x.step(x.handle, ZEROS)[1][1].sum()
        return jax.lax.scan(body, total, np.ones((3, 4), np.int32))[0]

    assert jax.jit(jax.grad(loss))(1.0) == 12
    assert steps_taken(env) == [7] * 4


def test_cond_under_vmap_warns_unless_the_call_has_a_mask(env):
    x = env.xla()

    def reset_if(done, handle, **mask):
        return jax.lax.cond(done, lambda handle: x.reset(handle, **mask)[0], lambda h: h, handle)

    with pytest.warns(RuntimeWarning, match="pass the condition as mask="):
        jax.make_jaxpr(jax.vmap(reset_if))(ZEROS == 0, x.handle)
    with warnings.catch_warnings(action="error"):
        jax.make_jaxpr(jax.vmap(reset_if, (None, 0)))(True, x.handle)
        jax.make_jaxpr(jax.vmap(lambda done, h: reset_if(done, h, mask=done)))(ZEROS == 0, x.handle)


@pytest.mark.parametrize("debugging", [jax.debug_nans, jax.debug_infs])
def test_debugging_nans_warns_of_second_steps(debugging):
    x = started().xla()
    with debugging(True), pytest.warns(RuntimeWarning, match="step a second time"):
        jax.make_jaxpr(x.step)(x.handle, ZEROS)


@pytest.mark.parametrize("strict", [False, True])
def test_the_handle_may_be_donated(env, strict):
    x = env.xla(strict=strict)
    step = jax.jit(x.step, donate_argnums=0)
    for _ in range(3):
        given = x.handle
        step(given, ZEROS)
        assert given.is_deleted()
    assert elapsed(env) == [3] * 4


def test_a_prng_key_is_a_key(env):
    x = env.xla()
    old, new = jax.random.PRNGKey(3), jax.random.key(3)

    def check(reset, old, new):
        first = jax.block_until_ready(reset(x.handle, old))[1][0]
        second = reset(x.handle, new)[1][0]
        assert_same(*(obs["draw"] if isinstance(obs, dict) else obs for obs in (first, second)))

    check(x.reset, old, new)
    for reset in (x.reset, jax.vmap(x.reset)):
        check(reset, jax.random.split(old, 4), jax.random.split(new, 4))


def test_two_uint32_seeds_for_two_envs_stay_seeds_and_warn():
    env = started(num_envs=2)
    x = env.xla()
    with pytest.warns(RuntimeWarning, match="If it is a PRNGKey"):
        _, (obs, _) = x.reset(x.handle, jax.random.PRNGKey(5))
    assert_same(obs, env.reset(seed=[0, 5])[0])


def test_a_wrong_seed_under_vmap_is_explained():
    x = started().xla()
    with pytest.raises(ValueError, match=r"shape \(3,\), expected \(\): the handle is one env's"):
        jax.vmap(x.reset)(x.handle, jnp.zeros((4, 3), int))


def test_an_integer_that_does_not_fit_32_bits_warns():
    class Echo(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-(2**40), 2**40, (), np.int64)
        action_space = gymnasium.spaces.Discrete(4)

        def reset(self, **_):
            return np.array(0), {}

        def step(self, action):
            return np.array([2**31 - 1, -(2**31), 2**31, -(2**31) - 1][action]), 0, False, False, {}

    with envpool2.from_gymnasium(Echo, num_envs=1, info_keys=[]) as env:
        x = env.xla()
        handle, _ = x.reset(x.handle)
        for action in range(4):
            with warnings.catch_warnings(record=True, action="always") as said:
                jax.block_until_ready(x.step(handle, [action]))
                env.get_params()
            assert ["jax_enable_x64" in str(each.message) for each in said] == [True] * (action > 1)
