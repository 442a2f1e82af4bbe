"""Pure envs under JAX's transformations, and on several devices."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P
from support import assert_same

import envpool2

ENV = envpool2.make_pure("Pendulum-v1", max_episode_steps=3)
SEEDS = np.arange(8, dtype=np.int32)
ACTIONS = np.linspace(-2, 2, 8 * 5, dtype=np.float32).reshape(8, 5, 1)


def episode(seed, actions):
    state, _ = ENV.reset(seed=seed)
    state, (obs, reward, *_) = jax.lax.scan(ENV.step, state, actions)
    return state, obs, reward


@pytest.fixture(scope="module")
def expected():
    run = jax.jit(episode)
    return jax.tree.map(lambda *leaves: np.stack(leaves), *map(run, SEEDS, ACTIONS))


def in_lanes(tree, *lanes):
    return jax.tree.map(lambda leaf: leaf.reshape(*lanes, *leaf.shape[1:]), tree)


def test_nested_vmap_is_one_call_in_place(expected):
    nested = jax.jit(jax.vmap(jax.vmap(episode)))
    arguments = in_lanes((SEEDS, ACTIONS), 2, 4)
    assert_same(nested(*arguments), in_lanes(expected, 2, 4))
    text = nested.lower(*arguments).as_text()
    assert text.count("@envpool2_pure") == 2
    assert text.count("output_operand_alias<") == 1
    assert not jax.make_jaxpr(nested)(*arguments).effects


def test_one_state_has_many_futures(expected):
    state, _ = ENV.reset(seed=0)
    _, (obs, *_) = jax.vmap(ENV.step, (None, 1))(state, ACTIONS[:, 0].T)
    assert len(np.unique(obs, axis=0)) == 8
    assert_same(obs[0], expected[1][0, 0])


def test_cond_and_while_loop_under_vmap(expected):
    def advance(seed, actions):
        def body(carry):
            t, state = carry
            step = lambda: ENV.step(state, actions[t])[0]  # noqa: E731
            return t + 1, jax.lax.cond(t < 5, step, lambda: state)

        start = 0, ENV.reset(seed=seed)[0]
        return jax.lax.while_loop(lambda carry: carry[0] < 5 + seed, body, start)[1]

    assert_same(jax.jit(jax.vmap(advance))(SEEDS, ACTIONS), expected[0])


def test_grad_and_checkpoint_of_what_surrounds_a_step(expected):
    def loss(weight, shield=jax.lax.stop_gradient):
        return (weight * episode(0, shield(weight * ACTIONS[0]))[2]).sum()

    gradient = jax.jit(jax.grad(jax.checkpoint(loss)))(1.0)
    np.testing.assert_allclose(gradient, expected[2][0].sum(), rtol=1e-6)
    with pytest.raises(TypeError, match="step has no gradient"):
        jax.grad(loss)(1.0, lambda action: action)


def test_no_envs():
    state, _ = ENV.reset(seed=jnp.zeros(0, int))
    assert ENV.step(state, np.zeros((0, 1)))[1][0].shape == (0, 3)


def test_pmap(expected):
    got = jax.pmap(jax.vmap(episode))(*in_lanes((SEEDS, ACTIONS), 4, 2))
    assert_same(got, in_lanes(expected, 4, 2))


def test_shard_map(expected):
    mesh = jax.sharding.Mesh(jax.devices(), "a")
    options = {"mesh": mesh, "in_specs": P("a"), "out_specs": P("a"), "check_vma": True}
    assert_same(jax.jit(jax.shard_map(jax.vmap(episode), **options))(SEEDS, ACTIONS), expected)

    def from_one_state(action):
        obs = ENV.step(ENV.reset(seed=[0, 0])[0], action)[1][0]
        # Were `obs` taken to be the same on all devices, this would be four times one device's.
        return obs, jax.lax.psum(obs, "a")

    obs, total = jax.jit(jax.shard_map(from_one_state, **options))(ACTIONS[:, 0])
    np.testing.assert_allclose(total[:2], np.reshape(obs, (4, 2, 3)).sum(0), rtol=1e-6)


@pytest.mark.parametrize("axis_type", ["Auto", "Explicit"])
def test_jit_on_sharded_arrays_moves_no_state(expected, axis_type):
    mesh = jax.make_mesh((4,), ("a",), axis_types=(getattr(jax.sharding.AxisType, axis_type),))
    arguments = jax.device_put((SEEDS, ACTIONS), jax.NamedSharding(mesh, P("a")))
    with (jax.set_mesh if hasattr(jax, "set_mesh") else jax.sharding.use_mesh)(mesh):
        compiled = jax.jit(jax.vmap(episode)).lower(*arguments).compile()
        got = compiled(*arguments)
    assert_same(got, expected)
    assert "all-gather" not in compiled.as_text()
    assert jax.tree.leaves(got)[0].addressable_shards[0].data.shape[0] == 2
