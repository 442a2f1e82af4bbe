"""envpool2.wrappers, beside Gymnasium's vector wrappers on its own envs."""

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector
from gymnasium.wrappers.utils import RunningMeanStd
from jax.sharding import PartitionSpec as P
from support import assert_same, random_actions

import envpool2
from envpool2.wrappers import NormalizeObservation, NormalizeReward

ENVS, STEPS, SEED = 4, 40, 3
LIMIT = {"max_episode_steps": 14}
OBSERVATIONS, RETURNS = "observation_statistics", "return_statistics"


def both(env, **options):
    return NormalizeReward(NormalizeObservation(env, **options), gamma=0.9, **options)


def pool(**options):
    return envpool2.make("CartPole-v1", **{"num_envs": ENVS} | LIMIT | options)


def reference(mode):
    vector_kwargs = {"autoreset_mode": mode}
    return gymnasium.make_vec("CartPole-v1", ENVS, "sync", vector_kwargs=vector_kwargs, **LIMIT)


def assert_close(got, expected):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=2e-4, atol=2e-4), got, expected)


def assert_holds(statistics, running):
    assert_close(statistics, {"count": running.count, "mean": running.mean, "var": running.var})


def started(kind, mode):
    if kind == "handle":
        x = pool(autoreset_mode=mode).xla()
        env = both(x)
        return env, *jax.jit(lambda: env.reset(x.handle, SEED))()
    env = both(envpool2.make_pure("CartPole-v1", autoreset_mode=mode, **LIMIT))
    return env, *jax.jit(lambda: env.reset(seed=SEED + np.arange(ENVS)))()


ACTIONS = np.random.default_rng(0).integers(2, size=(STEPS, ENVS))


@pytest.mark.parametrize("kind", ["handle", pytest.param("pure", marks=pytest.mark.long)])
def test_next_step_mode_follows_gymnasium(kind):
    theirs = vector.NormalizeReward(vector.NormalizeObservation(reference("NextStep")), gamma=0.9)
    env, state, (obs, _) = started(kind, "NextStep")
    assert obs.dtype == np.float32
    assert_close(obs, theirs.reset(seed=SEED)[0])
    state, results = jax.lax.scan(env.step, state, ACTIONS)
    expected = [np.stack(each) for each in zip(*(theirs.step(a)[:4] for a in ACTIONS), strict=True)]
    assert expected[2].any() and expected[3].any()
    assert_close(list(results[:4]), expected)
    assert_holds(state[OBSERVATIONS], theirs.env.obs_rms)
    assert_holds(state[RETURNS], theirs.return_rms)


@pytest.mark.parametrize("kind", ["pure", pytest.param("handle", marks=pytest.mark.long)])
def test_same_step_mode_follows_gymnasium_and_scales_final_observations(kind):
    """Gymnasium's NormalizeObservation refuses this mode, so its statistics are fed by hand."""
    theirs = vector.NormalizeReward(reference(AutoresetMode.SAME_STEP), gamma=0.9)
    running = RunningMeanStd(shape=(4,))
    running.update(theirs.reset(seed=SEED)[0])
    env, state, _ = started(kind, "SameStep")
    _, (obs, reward, *_, info) = jax.device_get(jax.lax.scan(env.step, state, ACTIONS))
    ends = 0
    for t, action in enumerate(ACTIONS):
        raw, scaled, *_, their_info = theirs.step(action)
        running.update(raw)
        deviation = np.sqrt(running.var + 1e-8)
        assert_close((obs[t], reward[t]), ((raw - running.mean) / deviation, scaled))
        for i in np.flatnonzero(their_info.get("_final_obs", [])):
            final = (their_info["final_obs"][i] - running.mean) / deviation
            assert_close(info["final_obs"][t, i], final)
            ends += 1
    assert ends >= 2 * ENVS


def test_without_autoreset_a_masked_reset_counts_and_clears_only_its_envs():
    theirs = vector.NormalizeReward(reference(AutoresetMode.DISABLED), gamma=0.9)
    running = RunningMeanStd(shape=(4,))
    running.update(theirs.reset(seed=SEED)[0])
    env, state, _ = started("handle", "Disabled")

    def step_and_reset(state, action):
        state, (_, reward, terminated, truncated, _) = env.step(state, action)
        return env.reset(state, mask=terminated | truncated)[0], reward

    state, rewards = jax.lax.scan(step_and_reset, state, ACTIONS)
    for action, reward in zip(ACTIONS, np.asarray(rewards), strict=True):
        raw, scaled, terminated, truncated, _ = theirs.step(action)
        running.update(raw)
        assert_close(reward, scaled)
        if (ended := terminated | truncated).any():
            others = np.where(ended, 0, theirs.accumulated_reward)
            running.update(theirs.reset(options={"reset_mask": ended})[0][ended])
            theirs.accumulated_reward[:] = others
    assert_holds(state[OBSERVATIONS], running)


def test_a_pure_env_that_has_ended_is_not_counted_again():
    env, state, _ = started("pure", "Disabled")
    state, (*_, info) = jax.lax.scan(env.step, state, ACTIONS)
    steps = int(info["elapsed_step"][-1].sum())
    assert steps < STEPS * ENVS
    assert_close((state[RETURNS]["count"], state[OBSERVATIONS]["count"]), (steps, steps + ENVS))


def test_masks_and_ids_move_only_their_envs():
    x = pool().xla()
    env = both(x)
    reset = jax.jit(lambda handle: env.reset(handle, SEED)[0])
    first = reset(x.handle[::-1])
    masked, _ = jax.jit(env.step)(first, ACTIONS[0], mask=np.array([True, False, True, False]))
    first = reset(masked["env"])
    by_id, _ = jax.jit(env.step)(first, ACTIONS[0][[2, 0]], env_id=np.array([1, 3]))
    assert masked["discounted_return"].tolist() == [1, 0, 1, 0]
    assert_close(masked | {"env": 0}, by_id | {"env": 0})


def test_async_batches_keep_each_envs_own_return():
    x = pool(batch_size=2, max_episode_steps=-1).xla()
    env = both(x)
    state, _ = jax.jit(env.reset)(x.handle, SEED)
    state = env.send(state, np.zeros(ENVS, int))

    def exchange(state, _):
        state, (*_, info) = env.recv(state)
        return env.send(state, info["elapsed_step"] % 2), info["env_id"]

    state, ids = jax.lax.scan(exchange, state, length=5)
    steps = np.bincount(np.ravel(ids), minlength=ENVS)
    assert_close(state["discounted_return"], (1 - 0.9**steps) / (1 - 0.9))


def test_a_lane_of_vmap_equals_its_solo_run():
    def run(env, handle, seed, actions):
        state, results = jax.lax.scan(env.step, env.reset(handle, seed)[0], actions)
        return state[OBSERVATIONS], state[RETURNS], results[:2]

    seeds = np.arange(2 * ENVS).reshape(2, ENVS)
    wide, narrow = pool(num_envs=2 * ENVS).xla(), pool().xla()
    lanes = jax.vmap(lambda handle, seed: run(both(wide), handle, seed, ACTIONS))
    together = jax.device_get(jax.jit(lanes)(wide.handle.reshape(2, ENVS, -1), seeds))
    alone = jax.jit(lambda: run(both(narrow), narrow.handle, seeds[1], ACTIONS))()
    assert_close(jax.tree.map(lambda leaf: leaf[1], together), alone)
    assert not np.allclose(*together[0]["mean"])


@pytest.mark.parametrize("axis_name", ["devices", pytest.param(None, marks=pytest.mark.long)])
def test_devices_share_statistics_only_along_a_named_axis(axis_name):
    x = pool().xla()
    env = both(x, axis_name=axis_name)

    def run(handle, actions):
        state, _ = jax.lax.scan(env.step, env.reset(handle, SEED)[0], actions)
        return jax.tree.map(lambda leaf: leaf[None], (state[OBSERVATIONS], state[RETURNS]))

    mesh = jax.sharding.Mesh(np.array(jax.devices()[:2]), "devices")
    specs = {"in_specs": (P("devices"), P(None, "devices")), "out_specs": P("devices")}
    got = jax.device_get(jax.jit(jax.shard_map(run, mesh=mesh, **specs))(x.handle, ACTIONS))
    rows = slice(None) if axis_name else slice(2, None)
    env = both(x)
    expected = jax.jit(run)(x.handle[rows], ACTIONS[:, rows])
    assert_close(jax.tree.map(lambda leaf: leaf[1:], got), expected)


def test_a_frozen_wrapper_uses_the_statistics_of_training_and_keeps_them():
    env, trained, _ = started("handle", "NextStep")
    trained, _ = jax.lax.scan(env.step, trained, ACTIONS)
    pure = envpool2.make_pure("CartPole-v1")
    frozen = both(pure, frozen=True)
    stored = jax.device_get({key: trained[key] for key in (OBSERVATIONS, RETURNS)})
    state, _ = jax.jit(lambda: frozen.reset(seed=1, statistics=stored))()
    state, (obs, reward, *_) = jax.jit(frozen.step)(state, 1)
    assert_same({key: state[key] for key in stored}, stored)
    mean, variance = stored[OBSERVATIONS]["mean"], stored[OBSERVATIONS]["var"]
    assert_close(obs, (pure.observe(state["env"])[0] - mean) / np.sqrt(variance))
    assert_close(reward, 1 / np.sqrt(stored[RETURNS]["var"]))


def test_each_array_of_a_nested_observation_has_its_own_statistics(probe):
    with envpool2.make(probe, num_envs=3, seed=0) as made:
        x, actions = made.xla(), random_actions(made, 5) % 2
        env = NormalizeObservation(x)
        state, (obs, *_) = jax.lax.scan(env.step, jax.jit(env.reset)(x.handle)[0], actions)
    assert_close(state[OBSERVATIONS]["mean"]["count"], {"resets": 1, "steps": 2.5})
    assert {leaf.dtype for leaf in jax.tree.leaves(obs)} == {np.dtype(np.float32)}


def test_mistakes_are_named():
    x, pure = pool().xla(), envpool2.make_pure("Pendulum-v1")
    state, _ = jax.jit(NormalizeObservation(x).reset)(x.handle)
    for error, words, call in [
        (TypeError, "gymnasium.wrappers.vector", lambda: NormalizeReward(pool())),
        (ValueError, "gamma must be from 0 to 1", lambda: NormalizeReward(x, gamma=1.5)),
        (ValueError, "epsilon must be positive", lambda: NormalizeObservation(x, 0)),
        (TypeError, "frozen must be a bool", lambda: NormalizeObservation(x, frozen="no")),
        (ValueError, "already has", lambda: NormalizeObservation(both(x))),
        (TypeError, "wrapper's reset gave", lambda: both(x).step(x.handle, ACTIONS[0])),
        (ValueError, "statistics=", lambda: both(pure, frozen=True).reset(seed=0)),
        (ValueError, RETURNS, lambda: both(x).reset(x.handle, statistics=state)),
        (ValueError, "another task", lambda: both(pure).reset(seed=0, statistics=state)),
        (TypeError, "never async", lambda: NormalizeObservation(pure).recv(state)),
    ]:
        with pytest.raises(error, match=words):
            jax.eval_shape(call)
