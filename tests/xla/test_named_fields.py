"""get_fields and set_fields on handles and on pure envs, held to the host's."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, started

import envpool2
from envpool2.testing import _x64

STATES = np.array([[0.1, -0.2], [3.0, 1.0], [-2.0, 0.5], [0.7, 0.0]])
MASK = np.array([True, False, True, True])


def pure_states(pool):
    pure = envpool2.make_pure("Pendulum-v1", autoreset_mode="NextStep")
    return pure, pure.from_rows(pool.get_state())


def test_a_handle_sets_the_rows_of_its_mask_and_reads_all(lowering):
    pool, twin = started("Pendulum-v1", 4), started("Pendulum-v1", 4)
    x = pool.xla()

    @jax.jit
    def pose(handle, states):
        handle, (obs, _) = x.set_fields(handle, {"state": states}, MASK)
        return *x.get_fields(handle, ["state"]), obs

    given = np.where(MASK[:, None], STATES, np.nan).astype(np.float32)
    _, fields, obs = pose(x.handle, given)
    twin.set_fields({"state": given[MASK]}, env_id=np.flatnonzero(MASK))
    assert_same(pool.get_state(), twin.get_state())
    assert_same(np.asarray(fields["state"]), twin.get_fields(["state"])["state"].astype(np.float32))
    assert_same(np.asarray(obs), twin.set_fields({})[0])


def test_values_from_the_host_and_x64_lose_no_bit():
    pool = started("Pendulum-v1", 4)
    x = pool.xla()
    handle, _ = x.set_fields(x.handle, {"state": STATES})
    assert_same(pool.get_fields(["state"])["state"], STATES)
    with _x64(True):
        handle, _ = jax.jit(x.set_fields)(handle, {"state": STATES / 3})
        assert_same(np.asarray(x.get_fields(handle, ["state"])[1]["state"]), STATES / 3)


def test_vmap_gives_each_lane_its_own_values():
    pool = started("Pendulum-v1", 4)
    x = pool.xla()

    def pose(handle, state):
        handle, _ = x.set_fields(handle, {"state": state})
        return x.get_fields(handle, ["state"])[1]["state"]

    read = jax.vmap(pose)(x.handle.reshape(2, 2, -1), jnp.array([[1, 2], [3, 4]]))
    assert read.tolist() == [[[1, 2], [1, 2]], [[3, 4], [3, 4]]]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e7])
def test_a_bad_value_is_refused_by_a_handle_and_changes_no_env(value):
    pool = started("Pendulum-v1", 4)
    before, x = pool.get_state(), pool.xla()
    with pytest.raises(Exception, match="env 3: field state"):
        jax.block_until_ready(
            x.set_fields(x.handle, {"state": jnp.asarray(STATES).at[3, 1].set(value)})
        )
    assert_same(pool.get_state(), before)


def test_a_pure_env_sets_and_reads_as_a_pool_does(lowering):
    pool = started("Pendulum-v1", 4)
    pool.step(np.ones((4, 1)))
    pure, state = pure_states(pool)
    assert (pure.field_spec, pure.writable_fields) == (pool.field_spec, ("state",))
    given = STATES.astype(np.float32)
    state = jax.jit(jax.vmap(pure.set_fields))(state, {"state": given})
    obs, _ = pool.set_fields({"state": given})
    assert_same(np.asarray(pure.to_rows(state)), pool.get_state())
    assert_same(np.asarray(pure.observe(state)[0]), obs)
    read = jax.jit(jax.vmap(lambda one: pure.get_fields(one, ["state"])))(state)
    assert_same(np.asarray(read["state"]), given)
    assert pure.get_fields(state, []) == {}


def test_a_bad_value_fails_its_own_pure_state_alone():
    pure, state = pure_states(started("Pendulum-v1", 4))
    state = pure.set_fields(state, {"state": np.where(MASK[:, None], STATES, np.inf)})
    assert pure.observe(state)[1]["failed"].tolist() == (~MASK).tolist()
    np.testing.assert_array_equal(
        pure.get_fields(state, ["state"])["state"],
        np.where(MASK[:, None], STATES, np.nan).astype(np.float32),
    )


def test_mistakes_are_named_while_tracing():
    pool = started("Pendulum-v1", 4)
    x, (pure, state) = pool.xla(), pure_states(pool)
    for calls, first in ((x, x.handle), (pure, state)):
        with pytest.raises(ValueError, match="unknown field 'stat'"):
            calls.get_fields(first, ["stat"])
        with pytest.raises(ValueError, match=r"field state has shape \(3,\), expected \(4, 2\)"):
            calls.set_fields(first, {"state": jnp.zeros(3)})
        with pytest.raises(TypeError, match="must be a dict"):
            calls.set_fields(first, STATES)
    with pytest.raises(TypeError, match="set_fields"):
        x.set_state(x.handle, STATES, STATES)
    with pytest.raises(TypeError, match="set_fields"):
        pool.set_state(STATES, STATES)
