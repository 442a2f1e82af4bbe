"""The calls of xla() under JAX's control flow."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import (
    EARN,
    END,
    IDLE,
    assert_same,
    random_actions,
    replay,
    run_script,
    started,
    steps_taken,
)

import envpool2

pytestmark = pytest.mark.usefixtures("lowering")


def test_eager_calls_mix_with_host_calls_in_program_order():
    env, twin = started(), started()
    handle, _, _, step = env.xla()
    for i, action in enumerate(random_actions(env, 60)):
        expected = twin.step(action)[:4]
        assert_same(env.step(action)[:4] if i % 3 else step(handle, action)[1][:4], expected)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_scan_equals_the_host(mode):
    env, twin = (started(num_envs=300, autoreset_mode=mode) for _ in range(2))
    x, actions = env.xla(), random_actions(env, 50)
    _, results = jax.jit(lambda h, a: jax.lax.scan(x.step, h, a))(x.handle, actions)
    assert_same(results[:4], replay(twin, actions))


def test_fori_while_and_cond(probe):
    env = started(probe, 2)
    x = env.xla()

    def once(handle):
        return x.step(handle, jnp.zeros(2, int))[0]

    @jax.jit
    def run(handle, count):
        handle = jax.lax.fori_loop(0, count, lambda _, h: once(h), handle)
        handle, _ = jax.lax.while_loop(
            lambda c: c[1] < 10, lambda c: (once(c[0]), c[1] + 1), (handle, 0)
        )
        return jax.lax.cond(count > 3, once, lambda h: h, handle)

    run(run(x.handle, 3), 4)
    assert steps_taken(env) == [13 + 15] * 2


def test_unused_and_repeated_calls_run_exactly_once(probe):
    env = started(probe, 2)
    x, action = env.xla(), jnp.zeros(2, int)

    @jax.jit
    def run(handle):
        x.step(handle, action)
        x.step(handle, action)
        jax.lax.scan(lambda h, _: (x.step(h, action)[0], None), handle, length=3)

    run(x.handle)
    assert steps_taken(env) == [5, 5]


def test_seeds():
    env = envpool2.make("CartPole-v1", num_envs=4)
    x = env.xla()
    reset = jax.jit(lambda seed: x.reset(x.handle, seed)[1][0])
    assert_same(reset(7), env.reset(seed=7)[0])
    assert_same(reset(jnp.array([9, 2, 2, 0])), env.reset(seed=[9, 2, 2, 0])[0])
    assert_same(x.reset(x.handle, 2**70)[1][0], env.reset(seed=2**70)[0])
    assert_same(x.reset(x.handle[2:], 7)[1][0], env.reset(seed=7)[0][2:])
    by_key = np.concatenate([reset(jax.random.key(i)) for i in (0, 1)])
    assert len(np.unique(by_key)) == by_key.size
    assert_same(reset(jax.random.key(0)), by_key[:4])


def test_masked_rows_are_not_touched(probe):
    env = started(probe, 3)
    x, mask = env.xla(), jnp.array([True, False, False])
    handle, (before, *_) = x.step(x.handle, jnp.array([EARN, EARN, END]))
    # The action of a masked row is not even checked.
    handle, (obs, reward, *flags, info) = jax.jit(x.step)(
        handle, jnp.array([EARN, 99, 0]), mask=mask
    )
    assert_same(obs["draw"][1:], before["draw"][1:])
    assert reward.tolist() == [1, 0, 0]
    assert not np.any(flags)
    assert info["elapsed_step"].tolist() == [2, 1, 1]
    _, (obs, info) = jax.jit(x.reset)(handle, mask=mask)
    assert obs["count"]["resets"].tolist() == [2, 1, 1]
    assert_same(obs["draw"][1:], before["draw"][1:])


def test_same_step_info_is_dense_and_the_same_for_reset_and_step(probe):
    x = envpool2.make(probe, num_envs=2, autoreset_mode="SameStep").xla()
    handle, (_, first) = x.reset(x.handle)
    _, (obs, *_, info) = x.step(handle, jnp.array([IDLE, END]))
    assert jax.tree.map(jax.typeof, first) == jax.tree.map(jax.typeof, info)
    assert not any(key.startswith("_") for key in info)
    assert info["final_obs"]["count"]["resets"].tolist() == [1, 1]
    assert obs["count"]["resets"].tolist() == [1, 2]
    assert info["final_obs"]["draw"][0] == obs["draw"][0]
    assert info["final_info"]["elapsed_step"].tolist() == [1, 1]


def test_rows_and_ids_choose_the_envs(probe):
    env = started(probe, 4)
    x = env.xla()
    assert x.step(x.handle[::-2], jnp.zeros(2, int))[1][4]["env_id"].tolist() == [3, 1]
    x.step(x.handle, jnp.zeros(1, int), env_id=jnp.array([1]))
    x.step(x.handle[0], IDLE)
    assert x.step(x.handle[:0], jnp.zeros(0, int))[1][1].shape == (0,)
    assert steps_taken(env) == [1, 2, 0, 1]


def test_async_loop(probe):
    env = envpool2.make(probe, num_envs=5, batch_size=2, num_threads=2)
    handle, recv, send, _ = env.xla()
    env.async_reset()

    def body(handle, _):
        handle, (obs, *_, info) = recv(handle)
        return send(handle, jnp.zeros(2, int), info["env_id"]), (info["env_id"], obs["count"])

    _, (ids, counts) = jax.jit(lambda h: jax.lax.scan(body, h, length=40))(handle)
    for i in range(5):
        assert counts["steps"][ids == i].tolist() == list(range((ids == i).sum()))
    assert sum(steps_taken(env)) == 80


@pytest.mark.parametrize(("x64", "dtype"), [(0, "float32"), (1, "float64")])
def test_wide_fields_follow_x64(probe, x64, dtype):
    script = f"""
        env, twin = (envpool2.make("Probe-v0", num_envs=300, seed=0) for _ in range(2))
        x = env.xla()
        obs, _ = x.reset(x.handle)[1]
        assert obs["draw"].dtype == "{dtype}"
        assert (obs["draw"] == twin.reset()[0]["draw"].astype("{dtype}")).all()
    """
    run_script(script, JAX_ENABLE_X64=x64)


def test_subnormal_numbers_survive_as_on_the_host():
    env, twin = (
        started("MountainCar-v0", params={"force": 1e-310, "gravity": 0}) for _ in range(2)
    )
    x, actions = env.xla(), np.full((3, 4), 2)
    jax.lax.scan(x.step, x.handle, actions)
    replay(twin, actions)
    assert (twin.get_state()[:, -8:].view(np.float64) > 0).all()
    assert_same(env.get_state(), twin.get_state())


def test_state_and_params_in_jit():
    env, twin = (started("Pendulum-v1", 3) for _ in range(2))
    x, actions = env.xla(), random_actions(env, 5)

    @jax.jit
    def run(handle, g):
        handle = x.set_params(handle, {"g": g, "m": 1.1}, mask=jnp.array([True, True, False]))
        handle, state = x.get_state(handle)
        handle, (obs, _) = x.set_state(handle, state[::-1])
        return obs, jax.lax.scan(x.step, handle, actions)[1][:4]

    obs, results = run(x.handle, jnp.array([1.5, 2.5, np.nan]))
    twin.set_params({"g": [1.5, 2.5], "m": 1.1}, env_id=[0, 1])
    assert_same(obs, twin.set_state(twin.get_state()[::-1])[0])
    assert_same(results, replay(twin, actions))
    assert_same(env.get_state(), twin.get_state())


def test_set_state_loads_and_reseeds_where_the_mask_is_true():
    env, twin = (started(num_envs=300) for _ in range(2))
    x, mask = env.xla(), np.random.default_rng(0).random(300) < 0.5
    twin.step(np.ones(300, int))
    rows = np.where(mask[:, None], twin.get_state([7]), np.uint8(0))
    twin.set_state(env.get_state())
    _, (obs, info) = jax.jit(lambda handle: x.set_state(handle, rows, mask, seed=5))(x.handle)
    ids = np.flatnonzero(mask)
    twin.set_state(rows[ids], ids, seed=5)
    assert_same(env.get_state(), twin.get_state())
    assert_same(info["elapsed_step"], mask.astype(np.int32))
    assert_same(obs, twin.set_state(twin.get_state())[0])
    assert len(np.unique(env.reset()[0][ids], axis=0)) == len(ids)
