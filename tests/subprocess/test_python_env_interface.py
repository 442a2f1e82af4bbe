"""The rest of the vector interface: arguments, attributes, methods and frames."""

import functools

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import SyncVectorEnv
from sample_envs import Counter

import envpool2


def test_each_env_has_its_own_function():
    functions = [functools.partial(Counter, lambda t, i=i: [i / 10]) for i in range(3)]
    with envpool2.from_gymnasium(functions, num_threads=2) as env:
        assert env.reset()[0][:, 0].tolist() == [0, 0.1, 0.2]


def test_a_name_that_the_pool_takes_reaches_the_env_through_env_kwargs(monkeypatch):
    class Generated(Counter):
        def __init__(self, seed=None):
            super().__init__()
            self.level_seed = seed

    class Derived(Generated):
        def __init__(self, **arguments):
            super().__init__(**arguments)

    spec = gymnasium.envs.registration.EnvSpec("Generated-v0", Derived)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with pytest.warns(UserWarning, match=r"seed= is an option of the pool.*env_kwargs=\{'seed'"):
        envpool2.from_gymnasium(spec.id, seed=7).close()
    arguments = {"seed": 7, "max_episode_steps": 2}
    with envpool2.from_gymnasium(spec.id, env_kwargs=arguments, seed=3) as env:
        env.reset()
        assert env.get_attr("level_seed") + env.get_attr("given_seed") == (7, 3)
        assert [env.step([0])[3][0] for _ in range(2)] == [False, True]
        assert env.get_attr("spec")[0].max_episode_steps == 2


def test_call_get_attr_and_set_attr_are_those_of_sync_vector_env():
    class Levels(Counter):
        level = 1

        def scaled(self, factor, name=0):
            return self.level * factor + name

    def make_env():
        return gymnasium.Wrapper(Levels())

    def use(env):
        env.set_attr("level", [2, 3, 4])
        results = [env.get_attr("level"), env.call("level"), env.call("scaled", factor=10)]
        env.set_attr("level", np.int8(5))
        with pytest.raises(AttributeError, match="levle"):
            env.get_attr("levle")
        with pytest.raises(TypeError, match="factor"):
            env.call("scaled")
        with pytest.raises(ValueError, match="2"):
            env.set_attr("level", (1, 2))
        return [*results, env.call("scaled", 2, 1)]

    with envpool2.from_gymnasium(make_env, num_envs=3, num_threads=2, batch_size=1) as env:
        assert use(env) == use(SyncVectorEnv([make_env] * 3))
        assert env.call("scaled", 1, name=1) == (6, 6, 6)
        with pytest.raises(ValueError, match="the pool's own reset"):
            env.call("reset")
        env.reset()
        env.send([0, 0, 0])
        assert env.get_attr("t") == (1, 1, 1)
    with pytest.raises(RuntimeError, match="closed"):
        env.get_attr("level")


@pytest.mark.parametrize(
    ("env_id", "mode", "source"),
    [
        ("CartPole-v1", "rgb_array", "CartPole-v1"),
        ("CartPole-v1", "rgb_array", [lambda: gymnasium.make("CartPole-v1")] * 2),
        ("Taxi-v4", "ansi", lambda render_mode: gymnasium.make("Taxi-v4", render_mode=render_mode)),
    ],
)
def test_frames_are_those_of_sync_vector_env(env_id, mode, source):
    reference = gymnasium.make_vec(env_id, 2, "sync", render_mode=mode)
    with envpool2.from_gymnasium(source, num_envs=2, num_threads=1, render_mode=mode) as env:
        for each in (env, reference):
            each.reset(seed=0)
            each.step(np.array([0, 1]))
        np.testing.assert_array_equal(env.render(), reference.render())
        np.testing.assert_array_equal(env.render([1]), reference.render()[1:])
        assert (env.render_mode, env.metadata) == (reference.render_mode, reference.metadata)


def test_native_pools_give_their_parameters_and_options_or_say_why_not():
    with envpool2.make("Pendulum-v1", num_envs=2, render_mode="rgb_array") as env:
        env.set_attr("g", [1.5, 2.5])
        assert env.get_attr("g") == env.call("g") == (1.5, 2.5)
        assert env.get_params()["g"].tolist() == [1.5, 2.5]
        env.reset()
        np.testing.assert_array_equal(env.call("render"), env.render())
        with pytest.raises(AttributeError, match="only those of from_gymnasium have more"):
            env.call("action_masks")
        with pytest.raises(AttributeError, match="unknown parameter 'gravity'"):
            env.set_attr("gravity", 1)
    with envpool2.make("CartPole-v1", sutton_barto_reward=True) as env:
        assert env.get_attr("sutton_barto_reward") == (True,)
        with pytest.raises(AttributeError, match="fixed when a native pool is made"):
            env.set_attr("sutton_barto_reward", False)
