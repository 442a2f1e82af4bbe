import pickle
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import is_valid

import envpool2
from families import snapshots
from families.registration import assert_registered_as_in_gymnasium
from families.toy_text.cases import REFERENCE_IDS


@pytest.mark.parametrize("task_id", REFERENCE_IDS)
def test_registration_is_the_references(task_id):
    assert_registered_as_in_gymnasium(task_id)


@pytest.mark.parametrize(
    "desc",
    [("SF", "HG"), [b"SF", b"HG"], [["S", "F"], ["H", "G"]], np.asarray(["SF", "HG"], dtype="c")],
)
def test_a_map_may_have_any_of_the_references_forms(desc):
    assert envpool2.make_spec("FrozenLake-v1", desc=desc).options["desc"] == ["SF", "HG"]


def test_no_map_means_a_random_one_that_the_options_report():
    first, second = (envpool2.make_spec("FrozenLake-v1", map_name=None).options for _ in range(2))
    assert first["desc"] != second["desc"]
    assert is_valid(first["desc"], 8)
    assert envpool2.make_spec("FrozenLake-v1", **first).options == first


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"desc": ["SFF", "FG"]}, ValueError, "ragged: row 1 has 2 cells, and row 0 has 3"),
        ({"desc": ["SG", ""]}, ValueError, "ragged: row 1 has 0 cells"),
        ({"desc": ["FF", "FG"]}, ValueError, "no start"),
        ({"desc": [""]}, ValueError, "no start"),
        ({"desc": []}, ValueError, "no rows"),
        ({"desc": ["S\nG"]}, ValueError, "row 0 of desc"),
        ({"desc": ["S" * 513] * 512}, ValueError, "the limit is 262144"),
        ({"desc": "SFFG"}, TypeError, "list of rows"),
        ({"desc": [[0, 1]]}, TypeError, "letters"),
        ({"map_name": "5x5"}, ValueError, "'4x4' or '8x8', got '5x5'"),
        ({"success_rate": 1.5}, ValueError, "success_rate must be from 0 to 1"),
        ({"reward_schedule": (1, 0)}, TypeError, "three numbers"),
        ({"reward_schedule": (1, np.nan, 0)}, ValueError, r"reward_schedule\[1\].*nan"),
    ],
)
def test_a_bad_lake_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make("FrozenLake-v1", **options)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [*((task_id, {}) for task_id in REFERENCE_IDS), ("FrozenLake-v1", {"desc": ["SFH", "FFG"]})],
)
def test_frames_are_the_references(task_id, options):
    options = options | {"render_mode": "rgb_array"}
    pool = envpool2.make(task_id, **options)
    reference = gymnasium.make_vec(task_id, 1, vectorization_mode="sync", **options)
    pool.reset(seed=1)
    reference.reset(seed=1)
    pool.action_space.seed(1)
    for _ in range(40):
        assert np.array_equal(pool.render()[0], reference.render()[0])
        action = pool.action_space.sample()
        pool.step(action)
        reference.step(action)


@pytest.mark.parametrize("task_id", REFERENCE_IDS)
def test_options_at_their_defaults_count_as_not_given(task_id):
    snapshots.assert_defaults_count_as_not_given(task_id)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [("FrozenLake8x8-v1", {}), ("Blackjack-v1", {}), ("Taxi-v4", {"max_episode_steps": 10})],
)
def test_a_seed_gives_clones_other_luck(task_id, options):
    snapshots.assert_a_seed_replaces_the_stream_alone(task_id, **options)


@pytest.mark.parametrize("started", [False, True])
def test_the_pickle_of_a_pool_on_a_random_map_keeps_that_map(started):
    env = envpool2.make("FrozenLake-v1", num_envs=8, map_name=None, seed=0)
    if started:
        env.reset()
    twin = pickle.loads(pickle.dumps(env))
    assert twin.spec.kwargs["desc"] == env.spec.kwargs["desc"]
    if not started:
        np.testing.assert_equal(twin.reset(), env.reset())
    for action in np.random.default_rng(0).integers(4, size=(40, 8)):
        np.testing.assert_equal(twin.step(action), env.step(action))


def test_a_lakes_options_may_be_any_iterables():
    options = envpool2.make_spec(
        "FrozenLake-v1",
        desc=(iter(row) for row in ["SF", "HG"]),
        map_name=None,
        reward_schedule=iter([True, Fraction(-1, 2), np.float32(2)]),
    ).options
    assert (options["desc"], options["map_name"]) == (["SF", "HG"], "4x4")
    assert options["reward_schedule"] == (1, -0.5, 2)
