"""Saved states and copies of Python envs."""

import copy
import pickle
import threading

import gymnasium
import jax
import numpy as np
import pytest
from sample_envs import Counter
from support import assert_same, random_actions, replay, run_script

import envpool2


def lake():
    env = gymnasium.make("FrozenLake-v1", max_episode_steps=6)
    return gymnasium.wrappers.FrameStackObservation(env, 2)


def test_rows_load_into_any_env_of_any_pool_on_the_host_and_inside_jit():
    options = {"num_envs": 3, "info_keys": ["prob"]}
    with (
        envpool2.from_gymnasium(lake, num_threads=2, **options) as env,
        envpool2.from_gymnasium(lake, num_threads=1, **options) as other,
    ):
        actions = random_actions(env, 30)
        env.reset(seed=0)
        obs, *_, info = env.step(actions[0])
        rows = env.get_state()
        expected = replay(env, actions)
        assert_same(other.set_state(rows), (obs, info))
        assert_same(replay(other, actions), expected)
        other.set_state(rows[::-1])
        assert_same(replay(other, actions[:, ::-1])[0], expected[0][:, ::-1])

        x = env.xla()

        @jax.jit
        def twice(handle):
            handle, saved = x.get_state(x.set_state(handle, rows)[0])
            handle, first = jax.lax.scan(x.step, handle, actions)
            _, second = jax.lax.scan(x.step, x.set_state(handle, saved)[0], actions)
            return first[:4], second[:4]

        assert_same(twice(x.handle), (expected, expected))

        other.set_state(rows[[0, 0, 0]], seed=[1, 1, 2])
        futures = replay(other, actions[:, [0, 0, 0]])[0]
        assert (futures[:, 0] == futures[:, 1]).all() and (futures[:, 0] != futures[:, 2]).any()
    with (
        envpool2.from_gymnasium("Taxi-v4", num_envs=3, num_threads=1) as taxi,
        pytest.raises(ValueError, match="other options"),
    ):
        taxi.set_state(rows)


def test_a_copy_goes_on_as_the_original_does():
    with envpool2.from_gymnasium(
        lambda: Counter(lambda t: [t / 9], lambda t: {"name": f"t{t}"}),
        num_envs=3,
        num_threads=1,
        batch_size=2,
        seed=4,
        info_keys=["name"],
    ) as env:
        env.set_attr("length", [7, 8, 9])
        env.reset(env_id=[0, 1])
        env.send([0, 0], [0, 1])
        with copy.deepcopy(env) as twin:
            obs, *_, info = twin.recv()
            assert obs.tolist() == [[1 / 9]] * 2 and info["name"].tolist() == ["t1"] * 2
            twin.reset(env_id=[2])
            assert twin.get_attr("given_seed") == (4, 5, 6)
            assert twin.get_attr("length") == (7, 8, 9)


def test_a_pickled_pool_of_a_script_s_class_opens_in_another_process(tmp_path):
    path = tmp_path / "pool.pickle"
    run_script(f"""
        import gymnasium, pathlib, pickle
        class Walk(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(10**6)
            def reset(self, seed, options): return super().reset(seed=seed) or 0, {{}}
            def step(self, action): return self.np_random.integers(10**6), 0, False, False, {{}}
        env = envpool2.from_gymnasium(Walk, seed=0)
        env.reset()
        pathlib.Path({str(path)!r}).write_bytes(pickle.dumps((pickle.dumps(env), env.step([0]))))
    """)
    stored, expected = pickle.loads(path.read_bytes())
    with pickle.loads(stored) as env:
        assert_same(env.step([0]), expected)


def test_a_state_that_outgrows_its_row_is_whole_on_the_host_and_an_error_inside_jit():
    history = np.random.default_rng(0).random(10_000)
    with envpool2.from_gymnasium(Counter, num_envs=2, num_threads=1) as env:
        env.reset()
        usual_width = env.get_state().shape[1]
        env.set_attr("history", [history[:1], history])
        rows = env.get_state()
        assert rows.shape[1] > history.nbytes * 0.9 > usual_width
        env.set_state(rows[::-1])
        with copy.copy(env) as twin:
            assert_same(twin.get_attr("history"), (history, history[:1]))
        x = env.xla()
        with pytest.raises(Exception, match=r"env 0 failed(.|\n)*a larger state_bytes"):
            jax.block_until_ready(x.get_state(x.handle))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda: Counter(info=threading.Lock().locked), "cannot pickle '_thread.lock'"),
        ("LunarLander-v3", "LunarLander is an EzPickle"),
    ],
)
def test_an_env_whose_pickle_lacks_its_state_is_refused_with_the_cause(source, cause):
    with envpool2.from_gymnasium(source) as env:
        with pytest.raises(RuntimeError, match=f"cannot save or load.*{cause}"):
            env.get_state()
        with pytest.raises(TypeError, match=f"cannot pickle.*{cause}"):
            pickle.dumps(env)
        x = env.xla()
        with pytest.raises(RuntimeError, match="cannot save or load"):
            x.get_state(x.handle)


def test_an_env_that_no_longer_pickles_keeps_its_episode():
    class Locking(Counter):
        def lock(self):
            self.held = threading.Lock()

    with envpool2.from_gymnasium(Locking) as env:
        env.reset()
        env.call("lock")
        with pytest.raises(RuntimeError, match="does not pickle"):
            env.get_state()
        assert env.step([0])[4]["elapsed_step"] == 1


def test_an_env_s_own_pickling_code_runs_only_when_it_is_saved():
    class Disconnecting(Counter):
        def __init__(self):
            super().__init__()
            self.connection, self.map = threading.Lock(), np.zeros(2**16, np.uint8)

        def __getstate__(self):
            self.connection = None
            return vars(self)

        def is_connected(self):
            return self.connection is not None

    with envpool2.from_gymnasium(lambda: gymnasium.Wrapper(Disconnecting())) as env:
        env.reset()
        assert env.call("is_connected") == (True,)
        assert env.get_state().shape[1] > 2**17
        assert env.call("is_connected") == (False,)
