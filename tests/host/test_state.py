"""Saved states, copies of pools, and per-env parameters."""

import copy
import pickle
import struct
import zlib

import gymnasium
import numpy as np
import pytest
import samples
from support import IDLE, SLEEP, assert_same, random_actions, replay, run_script, started

import envpool2


def test_a_row_has_the_documented_format():
    env = started(num_envs=1, params={"gravity": 3.0})
    obs, *_ = env.step([1])
    row = env.get_state()[0].tobytes()
    magic, version, checksum, size, _, task, limit, total, elapsed, mode, phase = struct.unpack(
        "<4sIIIQIidiBBxx", row[:48]
    )
    assert (magic, version, size, checksum) == (b"EP2S", 2, len(row), zlib.crc32(row[12:]))
    assert (task, limit) == (zlib.crc32(b"CartPole-v1"), 500)
    assert (total, elapsed, mode, phase) == (1, 1, 0, 1)
    assert np.frombuffer(row[48:96]).tolist() == [3.0, 1.0, 0.1, 0.5, 10.0, 0.02]
    assert_same(np.frombuffer(row[-32:]).astype(np.float32), obs[0])


def with_version(states, version):
    states[:, 4] = version
    return states


@pytest.mark.parametrize(
    ("states", "error", "message"),
    [
        (lambda: started("CartPole-v0").get_state(), ValueError, "another task than CartPole-v1"),
        (lambda: started("Acrobot-v1").get_state(), ValueError, "another task"),
        (lambda: started(sutton_barto_reward=True).get_state(), ValueError, "other options"),
        (lambda: started(max_episode_steps=9).get_state(), ValueError, "9 there and 500 here"),
        (lambda: started(autoreset_mode="Disabled").get_state(), ValueError, "autoreset_mode"),
        (lambda: with_version(started().get_state(), 3), ValueError, "unknown format version 3"),
        (lambda: started().get_state()[:, :-1], ValueError, "truncated"),
        (lambda: started().get_state() * 0, ValueError, "not a saved state"),
        (lambda: started().get_state()[:3], ValueError, r"\(3, 160\), expected \(4, 160\)"),
        (lambda: started().get_state().astype(int), TypeError, "uint8"),
    ],
)
def test_unfit_rows_are_refused_with_the_cause(states, error, message):
    env = started(seed=30)
    before = env.get_state()
    with pytest.raises(error, match=message):
        env.set_state(states())
    assert_same(env.get_state(), before)


def test_one_row_clones_into_many_slots_with_its_parameters():
    source = started("Pendulum-v1", 1, params={"g": 1.62}, max_episode_steps=5)
    clones = envpool2.make("Pendulum-v1", num_envs=300, max_episode_steps=5)
    clones.set_state(np.repeat(source.get_state(), 300, axis=0))
    assert (clones.get_params()["g"] == 1.62).all()
    actions = random_actions(source, 12)
    expected = [np.repeat(each, 300, axis=1) for each in replay(source, actions)]
    assert_same(list(replay(clones, np.repeat(actions, 300, axis=1))), expected)
    assert_same(clones.reset()[0][-1:], source.reset()[0])


@samples.each_family
def test_a_pickled_pool_goes_on_in_another_process(task_id, tmp_path):
    env = started(task_id, 2, max_episode_steps=4)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(8)]
    replay(env, actions[:2])
    (tmp_path / "in").write_bytes(pickle.dumps((env, actions[2:])))
    run_script(f"""
        import pickle
        env, actions = pickle.load(open({str(tmp_path / "in")!r}, "rb"))
        pickle.dump([env.step(a)[:4] for a in actions], open({str(tmp_path / "out")!r}, "wb"))
    """)
    expected = [env.step(action)[:4] for action in actions[2:]]
    assert_same(pickle.loads((tmp_path / "out").read_bytes()), expected)


def test_a_copy_of_an_unreset_pool_has_its_seeds_and_parameters():
    env = envpool2.make("Pendulum-v1", num_envs=3, params={"m": [1, 2, 3]})
    env.reset(env_id=[1])
    twin = copy.deepcopy(env)
    assert_same(twin.reset(), env.reset())
    assert_same(twin.get_state(), env.get_state())


def test_a_copy_of_an_async_pool_has_the_results_in_flight(probe):
    env = started(probe, 4, batch_size=2, sleep_ms=20)
    env.step([SLEEP, IDLE, SLEEP, IDLE])
    twin = copy.deepcopy(env)
    assert_same(twin.step([IDLE, IDLE]), env.step([IDLE, IDLE]))


def test_a_pickle_of_an_unknown_version_is_refused():
    restore, (image,) = started().__reduce__()
    with pytest.raises(ValueError, match="unknown format version 7"):
        restore(image | {"version": 7})


@pytest.mark.parametrize(
    "task_id",
    ["CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1"],
)
def test_envs_with_their_own_parameters_follow_gymnasium(task_id):
    env = envpool2.make(task_id, num_envs=3, max_episode_steps=60)
    random = np.random.default_rng(0)
    params = {name: each * random.uniform(0.7, 1.3, 3) for name, each in env.get_params().items()}
    env.set_params(params)
    reference = gymnasium.make_vec(task_id, 3, "sync", max_episode_steps=60)
    for i, each in enumerate(wrapped.unwrapped for wrapped in reference.envs):
        for name, values in params.items():
            assert hasattr(each, name)
            setattr(each, name, float(values[i]))
        if task_id == "CartPole-v1":
            each.total_mass = each.masspole + each.masscart
            each.polemass_length = each.masspole * each.length
    env.reset(seed=2), reference.reset(seed=2)
    actions = random_actions(env, 150)
    for got, expected in zip(replay(env, actions), replay(reference, actions), strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-5)
    assert_same(env.get_params(), params)


def test_parameters_of_some_envs_and_with_shapes(probe):
    env = envpool2.make(probe, num_envs=3, params={"weights": [1, 2]})
    env.set_params({"weights": [[3, 4], [5, 6]], "gain": 2}, env_id=[2, 0])
    assert env.get_params()["weights"].tolist() == [[5, 6], [1, 2], [3, 4]]
    assert env.get_params([1, 2])["gain"].tolist() == [1, 2]
    assert env.param_spec["gain"] == gymnasium.spaces.Box(0, 10, (), np.float64)


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"mass": 1}, ValueError, "unknown parameter 'mass'.* Valid: dt, g, l, m"),
        ({"g": [1, 2, 3]}, ValueError, r"shape \(3,\), expected \(2,\)"),
        ({"g": 5, "m": [1, 0]}, ValueError, "env 1: parameter m is 0, .* above 0"),
        ({"g": np.nan}, ValueError, "parameter g is nan"),
        ({"g": "moon"}, TypeError, "real numbers"),
        ({"g": None}, TypeError, "real numbers"),
        ([9.8], TypeError, "must be a dict"),
    ],
)
def test_bad_parameters(params, error, message):
    with pytest.raises(error, match=message):
        envpool2.make("Pendulum-v1", num_envs=2, params=params)
    env = started("Pendulum-v1", 2)
    with pytest.raises(error, match=message):
        env.set_params(params)
    assert_same(env.get_state(), started("Pendulum-v1", 2).get_state())
