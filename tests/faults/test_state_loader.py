"""Seeded random damage to saved states. `make test-native` runs this under ASan too."""

import contextlib
import zlib

import jax
import numpy as np
import pytest
import samples

import envpool2
from envpool2._make import make_either_kind

HEADER_BYTES = 48


def damaged(row, random):
    if random.random() < 0.1:
        return np.resize(row, random.choice([random.integers(len(row)), len(row) + 8]))
    # Most of a large row is pixels or unused, and what steers the loader is near an end.
    parts = [np.arange(HEADER_BYTES), np.flatnonzero(row), np.arange(len(row))]
    parts += [parts[2][:1500], parts[2][-300:]]
    places = np.unique(random.choice(parts[random.integers(len(parts))], random.integers(1, 5)))
    row = row.copy()
    row[places] ^= random.integers(1, 256, len(places), np.uint8)
    return row


@pytest.fixture
def env(task_id):
    with make_either_kind(task_id, seed=0, max_episode_steps=20) as env:
        env.reset()
        env.action_space.seed(0)
        for _ in range(3):
            env.step(env.action_space.sample())
        yield env


@samples.each_task_of_either_kind
def test_damage_is_refused_and_changes_nothing(env):
    good, random = env.get_state(), np.random.default_rng(0)
    for _ in range(300):
        with pytest.raises(ValueError, match=r"state row 0 is (damaged|truncated)"):
            env.set_state(damaged(good[0], random)[None])
    np.testing.assert_array_equal(env.get_state(), good)


@samples.each_task_of_either_kind
def test_damage_behind_a_right_checksum_does_no_harm(env, task_id):
    good, random, loaded = env.get_state(), np.random.default_rng(1), 0
    for _ in range(30 if task_id == "CarRacing-v3" else 150):
        row = damaged(good[0], random)
        if len(row) >= 12:
            row[8:12].view("<u4")[0] = zlib.crc32(row[12:])
        with contextlib.suppress(ValueError, RuntimeError):
            env.set_state(row[None])
            loaded += 1
            for _ in range(2):
                env.step(env.action_space.sample())
    assert loaded > 0
    env.set_state(good)
    np.testing.assert_array_equal(env.get_state(), good)


@samples.each_task_of_either_kind
def test_pure_states_of_zeros_and_noise_do_no_harm(task_id):
    env, random = envpool2.make_pure(task_id), np.random.default_rng(2)
    good = jax.device_get(env.reset(seed=0)[0])
    states = jax.tree.map(lambda leaf: np.repeat(leaf[None], 12, axis=0), good)
    for leaf in states.values():
        leaf[1] = 0
        leaf[2] = random.integers(2**32, size=leaf.shape[1])
    # The first four words of a body are the pool's. With those intact, the family sees the rest.
    snapshots = jax.tree.leaves(states)[0][:, 4:]
    snapshots[3] = 0
    for row, share in enumerate([1, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001], 4):
        places = random.random(snapshots.shape[1]) < share
        snapshots[row, places] = random.integers(2**32, size=places.sum())
    env.action_space.seed(0)
    actions = np.repeat(np.asarray(env.action_space.sample())[None], 12, axis=0)
    step = jax.jit(lambda states: (env.observe(states), *env.step(states, actions)))
    for _ in range(3):
        (_, shown), states, (*_, info) = step(states)
        assert shown["failed"][:3].tolist() == info["failed"][:3].tolist() == [False, True, True]
