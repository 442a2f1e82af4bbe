"""from_gymnasium: parity with Gymnasium's sync vector env."""

import pickle
import sys

import cloudpickle
import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from parity import assert_follows
from support import assert_same, run_script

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


def highway():
    import highway_env  # noqa: F401

    return gymnasium.make("highway-fast-v0", config={"duration": 6, "vehicles_count": 4})


def compare(make_env, info_keys, mode, options=None):
    reference = SyncVectorEnv([make_env] * 3, autoreset_mode=mode)
    pool = {"num_envs": 3, "num_threads": 2, "autoreset_mode": mode, "info_keys": info_keys}

    def carried(info):
        return {
            key: carried(value) if key == "final_info" else value
            for key, value in info.items()
            if key.lstrip("_") in (*info_keys, "final_obs", "final_info")
        }

    with envpool2.from_gymnasium(make_env, **pool) as env:
        assert env.observation_space == reference.observation_space
        assert env.action_space == reference.action_space
        env.action_space.seed(0)
        actions = [env.action_space.sample() for _ in range(25)]
        assert_same(
            env.reset(seed=1, options=options)[0], reference.reset(seed=1, options=options)[0]
        )
        expected = []
        for action in actions:
            *results, info = reference.step(action)
            assert_follows(env.step(action), (*results, carried(info)), 0, "step")
            expected.append(tuple(results))
        assert sum((result[2] | result[3]).sum() for result in expected) > 3

        x, stacked = env.xla(), jax.tree.map(lambda *leaves: np.stack(leaves), *actions)
        handle, _ = x.reset(x.handle, 5)
        _, results = jax.jit(lambda h: jax.lax.scan(x.step, h, stacked))(handle)
        reference.reset(seed=5)
        expected = [reference.step(action)[:4] for action in actions]
        assert_same(results[:4], jax.tree.map(lambda *leaves: np.stack(leaves), *expected))
        assert set(info_keys) <= results[4].keys()


def test_a_wrapped_env():
    compare(wrapped, [], AutoresetMode.NEXT_STEP)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_nested_spaces_info_and_reset_options(mode):
    compare(EverySpace, {"pair": (np.float32, (2,)), "success": bool}, mode, {"offset": 2})


def test_a_third_party_package():
    compare(highway, ["crashed"], AutoresetMode.NEXT_STEP)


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
        for call in (env.get_state, lambda: x.get_state(x.handle)):
            with pytest.raises(RuntimeError, match="cannot save or load"):
                call()
        with pytest.raises(TypeError, match="cannot pickle"):
            pickle.dumps(env)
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


def test_a_script_needs_no_main_guard_and_is_not_forked(tmp_path):
    done = run_script("""
        import gymnasium, jax
        jax.numpy.zeros(1).block_until_ready()
        os.register_at_fork(before=lambda: print("forked"))
        print("main ran")
        class Local(gymnasium.Env):
            observation_space = action_space = gymnasium.spaces.Discrete(5)
            def __init__(self, start): self.start = start
            def reset(self, seed, options): return self.start, {}
            def step(self, action): return action, 0, False, False, {}
        gymnasium.register("Local-v0", Local, kwargs={"start": 2})
        assert envpool2.from_gymnasium(lambda: Local(3)).reset()[0] == 3
        assert envpool2.from_gymnasium("Local-v0").reset()[0] == 2
    """)
    assert (done.stdout, done.stderr) == ("main ran\n", "")


def with_observation_space(space):
    return lambda: gymnasium.wrappers.TransformObservation(gymnasium.make("Taxi-v4"), str, space)


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (
            with_observation_space(spaces.Dict(name=spaces.Text(5))),
            {},
            TypeError,
            "'name' is a Text",
        ),
        ("Cartpole-v1", {}, RuntimeError, "Did you mean: `CartPole`"),
        (lambda: 1 / 0, {}, RuntimeError, "ZeroDivisionError"),
        (lambda: 3, {}, RuntimeError, "expected a gymnasium.Env"),
        (lambda: sys.exit(4), {}, RuntimeError, "died at its start: status 4"),
        (EverySpace(), {}, TypeError, "a function that makes an env"),
        (wrapped, {"num_env": 2}, TypeError, "Did you mean 'num_envs'"),
        (wrapped, {"num_envs": 0}, ValueError, "num_envs"),
        (wrapped, {"info_keys": "abc"}, TypeError, "list of names"),
        (wrapped, {"info_keys": ["env_id"]}, ValueError, "cannot have 'env_id'"),
        (wrapped, {"render_mode": "rgb_array"}, ValueError, "cannot render"),
    ],
)
def test_refusals(source, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.from_gymnasium(source, **options)


def test_an_info_key_that_was_not_seen_warns():
    with pytest.warns(UserWarning, match="Did you mean 'pair'"):
        envpool2.from_gymnasium(EverySpace, info_keys=["pari"]).close()
