"""What an env finds in its worker: the parent's context, its seeds and its threads."""

import contextlib
import functools
import random
import warnings

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from sample_envs import Counter
from support import run_script

import envpool2


def test_a_worker_has_the_context_of_a_script_without_a_main_guard(tmp_path):
    (tmp_path / "beside.py").write_text("START = 4")
    done = run_script(f"""
        import functools, gymnasium, jax, pickle
        jax.numpy.zeros(1).block_until_ready()
        os.register_at_fork(before=lambda: print("forked"))
        print("main ran")
        sys.argv += ["--level", "6"]
        sys.path.append({str(tmp_path)!r})
        class Level:
            start = 5
        class Local(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(9)
            def __init__(self, start): self.start, self.level = start, Level()
            def reset(self, seed, options): return self.start, {{}}
            def step(self, action): return action, 0, False, False, {{}}
        register = functools.partial(gymnasium.register, disable_env_checker=True)
        register("Local-v0", Local, kwargs={{"start": 1}})
        register("ByName-v0", "__main__:Local", kwargs={{"start": 2}})
        register("Unused-v0", Local, kwargs={{"start": threading.Lock()}})
        gymnasium.registry["CartPole-v1"].max_episode_steps = 7
        stored, method = pickle.dumps(Level()), Local.reset
        env = envpool2.from_gymnasium([
            lambda: gymnasium.Wrapper(gymnasium.make("Local-v0")),
            lambda: gymnasium.make("ByName-v0"),
            lambda: Local(3),
            lambda: Local(__import__("beside").START),
            lambda: Local(pickle.loads(stored).start),
            lambda: Local(int(sys.argv[-1])),
            lambda: Local(gymnasium.spec("CartPole-v1").max_episode_steps),
        ], num_threads=2)
        assert env.reset()[0].tolist() == [1, 2, 3, 4, 5, 6, 7]
        assert all(type(level) is Level for level in env.get_attr("level"))
        assert type(env.get_attr("unwrapped")[2]) is Local and Local.reset is method
        assert envpool2.from_gymnasium("ByName-v0").reset()[0] == 2
    """)
    assert (done.stdout, done.stderr) == ("main ran\n", "")


def test_a_process_that_an_env_forks_has_the_registry_and_the_script_s_functions():
    run_script("""
        import gymnasium, multiprocessing
        gymnasium.register("Short-v0", gymnasium.spec("Taxi-v4").entry_point, max_episode_steps=9)
        gymnasium.register("Unused-v0", "unused:Unused", kwargs={"lock": threading.Lock()})
        def limit_of(env_id):
            return gymnasium.make(env_id).spec.max_episode_steps
        def make_env():
            env = gymnasium.make("CartPole-v1")
            with multiprocessing.get_context("fork").Pool(1) as helpers:
                env.limits = helpers.map(limit_of, ["Short-v0", "FrozenLake-v1"])
            return env
        assert envpool2.from_gymnasium(make_env).get_attr("limits") == ([9, 100],)
    """)


def test_a_class_keeps_its_state_in_the_worker_when_it_is_sent_again():
    class Level:
        resets = 0

    class Counting(Counter):
        def reset(self, *, seed=None, options=None):
            Level.resets += 1
            return np.array([Level.resets / 8]), {}

    with envpool2.from_gymnasium(Counting) as env:
        env.reset()
        env.set_attr("level", Level())
        assert env.reset()[0] == 2 / 8
        assert env.reset(options={"level": Level()})[0] == 3 / 8


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_an_autoreset_leaves_the_defaults_of_reset_to_the_env(mode):
    class Reseeding(Counter):
        length = 1

        def reset(self, *, seed=42, options=None):
            super().reset(seed=seed)
            return self.np_random.random(1), {}

    def run(env):
        with contextlib.closing(env):
            first = [env.reset(seed=0)[0], env.reset()[0]]
            return [*first, *(env.step(np.zeros(1, int))[0] for _ in range(4))]

    np.testing.assert_array_equal(
        run(envpool2.from_gymnasium(Reseeding, autoreset_mode=mode)),
        run(SyncVectorEnv([Reseeding], autoreset_mode=mode)),
    )


def test_an_autoreset_gives_none_to_a_reset_without_defaults():
    class Demanding(Counter):
        length = 1

        def reset(self, seed, options):
            return super().reset(seed=seed)

    class Passing(gymnasium.Wrapper):
        def reset(self, **arguments):
            return self.env.reset(**arguments)

    with envpool2.from_gymnasium(lambda: Passing(Demanding()), autoreset_mode="SameStep") as env:
        env.reset(seed=1)
        env.step([0])
        assert env.get_attr("given_seed") == (None,)


@pytest.mark.parametrize("own_choice", [None, "2"])
def test_libraries_get_one_thread_and_the_environment_stays_as_it_is(own_choice):
    run_script(f"""
        import gymnasium, subprocess
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.pop(name, None)
        if {own_choice!r}:
            os.environ["OMP_NUM_THREADS"] = {own_choice!r}
        def environment():
            return sorted(subprocess.check_output(["env", "-0"]).split(b"\\0"))
        def make_env():
            import scipy.linalg
            env = gymnasium.make("CartPole-v1")
            scipy.linalg.inv(np.eye(300) @ np.eye(300))
            env.threads, env.seen = len(os.listdir("/proc/self/task")), environment()
            return env
        env = envpool2.from_gymnasium(make_env)
        assert env.get_attr("seen") == (environment(),)
        has_pool = bool({own_choice!r}) and len(os.sched_getaffinity(0)) > 1
        assert (env.get_attr("threads")[0] > 1) == has_pool
    """)


@pytest.mark.long
@pytest.mark.torch
def test_pytorch_gets_one_thread(monkeypatch):
    def make_env():
        import torch

        env = Counter()
        env.threads = torch.get_num_threads()
        return env

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with envpool2.from_gymnasium(make_env) as env:
        assert env.get_attr("threads") == (1,)


def test_envs_get_the_seeds_that_other_vector_envs_give():
    with envpool2.from_gymnasium(Counter, num_envs=8, num_threads=1) as env:
        env.reset()
        assert env.get_attr("given_seed") == (None,) * 8
        x = env.xla()
        x.reset(x.handle, jax.random.key(0))
        seeds = env.get_attr("given_seed")
        assert len(set(seeds)) == 8 and max(seeds) < 2**31
    with envpool2.from_gymnasium(Counter, num_envs=2, num_threads=1, seed=[None, 2**70]) as env:
        env.reset()
        assert env.get_attr("given_seed") == (None, 2**70)


@pytest.mark.parametrize(
    ("observation", "name"),
    [
        (lambda t: np.random.rand(1), "np.random"),  # noqa: NPY002
        (lambda t: [random.random() if t == 199 else 0], "random"),
    ],
)
def test_an_env_that_uses_a_global_generator_is_warned_of_once(observation, name):
    with (
        pytest.warns(UserWarning, match=f"global generator of {name},.*num_threads") as said,
        envpool2.from_gymnasium(functools.partial(Counter, observation), num_envs=2) as env,
    ):
        env.reset(seed=0)
        for _ in range(200):
            env.step([0, 0])
    assert len(said) == 1


def test_a_well_behaved_env_gives_no_warning():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        with envpool2.from_gymnasium("Taxi-v4", num_envs=2, seed=0, info_keys=["prob"]) as env:
            env.reset()
            env.step([0, 1])
    assert [str(each.message) for each in said] == []
