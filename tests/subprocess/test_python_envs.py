"""from_gymnasium: parity with Gymnasium's sync vector env."""

import sys

import cloudpickle
import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from sample_envs import Counter, Echo
from support import assert_same
from vector_parity import compare

import envpool2

cloudpickle.register_pickle_by_value(sys.modules[__name__])


class EverySpace(gymnasium.Env):
    """Shows its action again, so that both directions are compared."""

    def __init__(self):
        self.action_space = spaces.Dict(
            {
                "a/b": spaces.Tuple((spaces.Discrete(3, start=-1), spaces.MultiBinary((2, 2)))),
                "#grip": spaces.MultiDiscrete([2, 5], start=[1, 0]),
                "force": spaces.Box(-1, 1, (2,), np.float16),
                "dial": spaces.Box(0, 9, (), np.uint16),
            }
        )
        self.observation_space = spaces.Dict(
            {"echo": self.action_space, "noise": spaces.Box(0, 9, (2, 1), np.float64)}
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.action_space.seed(int(self.np_random.integers(100)))
        self.offset = (options or {}).get("offset", 0)
        return self.observe(self.action_space.sample()), {}

    def step(self, action):
        assert action | {"dial": np.array(action["dial"])} in self.action_space
        ends = self.np_random.random() < 0.2
        info = {"pair": np.float32([1, self.offset])} | ({"success": True} if ends else {})
        return self.observe(action), float(action["force"][0]), ends, False, info

    def observe(self, action):
        return {"echo": action, "noise": self.np_random.random((2, 1)) + self.offset}


def wrapped():
    env = gymnasium.make("Pendulum-v1", max_episode_steps=9)
    return gymnasium.wrappers.FrameStackObservation(gymnasium.wrappers.NormalizeReward(env), 3)


def test_a_wrapped_env():
    compare(wrapped, AutoresetMode.NEXT_STEP)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_nested_spaces_info_and_reset_options(mode):
    info_keys = {"pair": (np.float32, (2,)), "success": bool}
    compare(EverySpace, mode, info_keys=info_keys, reset_options={"offset": 2})


def test_an_id_with_async_batches_masks_and_vmap():
    options = {"num_envs": 4, "seed": 0, "sutton_barto_reward": True, "max_episode_steps": 600}
    native = envpool2.make("CartPole-v1", **options)
    with envpool2.from_gymnasium("CartPole-v1", autoreset_mode="Disabled", **options) as env:
        assert (env.spec.max_episode_steps, env.spec.reward_threshold) == (600, 475)
        assert_same(env.reset(), native.reset())
        x, mask = env.xla(), np.array([True, False, True, True])
        obs = jax.vmap(lambda h, m: x.step(h, 1, mask=m))(x.handle, mask)[1][0]
        assert_same(obs[mask], native.step([1] * 3, env_id=[0, 2, 3])[0])
        with pytest.raises(ValueError, match="env 2: action is 2"):
            env.step([0, 0, 2, 0])
    with envpool2.from_gymnasium("CartPole-v1", batch_size=2, **options) as env:
        env.async_reset()
        first = native.reset(seed=0)[0]
        for obs, *_, info in (env.recv(), env.recv()):
            assert_same(obs, first[info["env_id"]])


def test_an_id_keeps_its_registered_time_limit():
    with envpool2.from_gymnasium("Pendulum-v1") as env:
        env.reset()
        truncated = [env.step([[0.0]])[3][0] for _ in range(201)]
    assert np.flatnonzero(truncated).tolist() == [199]


PATHS = spaces.Dict(path=spaces.Sequence(spaces.Discrete(2)))


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (Echo, {"env_kwargs": {"space": PATHS}}, TypeError, "action space at 'path' is a Sequence"),
        (lambda: Counter(space=PATHS), {"env_type": "dm"}, TypeError, '"dm" needs.*a Sequence'),
        (lambda: Counter(space=PATHS), {"on_error": "truncate"}, TypeError, "truncate. needs"),
        ("Cartpole-v1", {}, RuntimeError, "Did you mean: `CartPole`"),
        (lambda: 1 / 0, {}, RuntimeError, "ZeroDivisionError"),
        (lambda: 3, {}, RuntimeError, "expected a gymnasium.Env"),
        (lambda: sys.exit(4), {}, RuntimeError, "died at its start: status 4"),
        (EverySpace(), {}, TypeError, "a function that makes an env"),
        (wrapped, {"num_env": 2}, TypeError, "Did you mean 'num_envs'"),
        (wrapped, {"num_envs": 0}, ValueError, "num_envs"),
        (wrapped, {"info_keys": "abc"}, TypeError, "list of names"),
        (wrapped, {"info_keys": ["env_id"]}, ValueError, "cannot have 'env_id'"),
        (wrapped, {"render_mode": "ansi"}, RuntimeError, "offers .'human', 'rgb_array'."),
        (wrapped, {"info_keys": {"name": str}}, TypeError, "is not a number"),
        (wrapped, {"env_kwargs": ["g"]}, TypeError, "env_kwargs must be a dict"),
        (wrapped, {"info_keys": ["failed"], "on_error": "truncate"}, ValueError, "'failed'"),
        (wrapped, {"text_bytes": 0}, ValueError, "text_bytes"),
        ("Pendulum-v1", {"g": 1, "env_kwargs": {"g": 2}}, TypeError, "g is given twice"),
        ([], {}, TypeError, "a list of such functions"),
        ([wrapped] * 2, {"num_envs": 3}, ValueError, "there are 2 functions"),
        ([wrapped, EverySpace], {"num_threads": 1}, ValueError, "need the same spaces"),
    ],
)
def test_refusals(source, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.from_gymnasium(source, **options)


def test_an_info_key_that_was_not_seen_warns():
    with pytest.warns(UserWarning, match="Did you mean 'pair'"):
        envpool2.from_gymnasium(EverySpace, info_keys=["pari"]).close()
