"""Gymnasium's vector wrappers give the same results on a pool as on its sync vector env."""

import importlib
import inspect
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector
from parity import assert_follows

import envpool2  # noqa: F401 (It gives Gymnasium the ids.)


def as_pictures(env):
    def draw(obs):
        return np.resize((obs * 99).astype(np.uint8), (4, 6, 3))

    space = spaces.Box(0, 255, (4, 6, 3), np.uint8)
    return vector.VectorizeTransformObservation(
        env, wrappers.TransformObservation, func=draw, observation_space=space
    )


def as_dict(env):
    space = spaces.Dict(a=env.single_observation_space, b=env.single_observation_space)
    return vector.VectorizeTransformObservation(
        env,
        wrappers.TransformObservation,
        func=lambda o: {"a": o, "b": -o},
        observation_space=space,
    )


def torch():
    """Imported only by the cases that need it."""
    return importlib.import_module("torch")


NEED_TORCH = ("NumpyToTorch", "ArrayConversion")
WRAP = {
    "ArrayConversion": lambda env: vector.ArrayConversion(env, env_xp=np, target_xp=torch()),
    "ClipAction": vector.ClipAction,
    "ClipReward": partial(vector.ClipReward, min_reward=-2),
    "DictInfoToList": vector.DictInfoToList,
    "DtypeObservation": partial(vector.DtypeObservation, dtype=np.float64),
    "FilterObservation": lambda env: vector.FilterObservation(as_dict(env), ["b"]),
    "FlattenObservation": vector.FlattenObservation,
    "GrayscaleObservation": lambda env: vector.GrayscaleObservation(as_pictures(env)),
    "NormalizeObservation": vector.NormalizeObservation,
    "NormalizeReward": vector.NormalizeReward,
    "NumpyToTorch": lambda env: vector.NumpyToTorch(env),
    "RecordEpisodeStatistics": vector.RecordEpisodeStatistics,
    "RescaleAction": partial(vector.RescaleAction, min_action=0, max_action=1),
    "RescaleObservation": partial(vector.RescaleObservation, min_obs=0, max_obs=1),
    "ReshapeObservation": partial(vector.ReshapeObservation, shape=(3, 1)),
    "ResizeObservation": lambda env: vector.ResizeObservation(as_pictures(env), (2, 3)),
    "TransformAction": partial(vector.TransformAction, func=np.negative),
    "TransformObservation": partial(vector.TransformObservation, func=np.negative),
    "TransformReward": partial(vector.TransformReward, func=np.negative),
    "VectorizeTransformAction": partial(
        vector.VectorizeTransformAction, wrapper=wrappers.ClipAction
    ),
    "VectorizeTransformObservation": as_dict,
    "VectorizeTransformReward": partial(
        vector.VectorizeTransformReward, wrapper=wrappers.ClipReward, min_reward=-1
    ),
}
# The first two are for envs that give JAX arrays; host/test_rendering.py has the others.
ELSEWHERE = {"JaxToNumpy", "JaxToTorch", "HumanRendering", "RecordVideo"}


@pytest.mark.torch
def test_no_wrapper_is_left_out():
    assert {name for name in vector.__all__ if inspect.isclass(getattr(vector, name))} <= {
        *WRAP,
        *ELSEWHERE,
    }


def plain(value):
    """Without tensors, lists, and the episode's wall-clock time."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items() if key not in ("t", "_t")}
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    return value.numpy() if hasattr(value, "numpy") else value


class KeepsOptions(gymnasium.vector.VectorWrapper):
    """The sync env takes "reset_mask" out of `options`, which hides it from the wrappers."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed, options=options and dict(options))


def run(name, env, mode):
    env = WRAP[name](env)
    env.action_space.seed(0)
    convert = torch().from_numpy if name in NEED_TORCH else np.asarray
    results = [env.reset(seed=0)]
    for step in range(20):
        results.append(env.step(convert(env.action_space.sample())))
        ended = np.asarray(results[-1][3]) | (np.arange(3) * step == 6)
        if mode == AutoresetMode.DISABLED and ended.any():
            results.append(env.reset(options={"reset_mask": convert(ended)}))
    return plain(results)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.torch] * (name in NEED_TORCH)) for name in WRAP]
)
def test_wrapper_gives_the_same_results(name, mode):
    options = {"num_envs": 3, "max_episode_steps": 7}
    reference = gymnasium.make_vec(
        "Pendulum-v1", vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    pool = gymnasium.make_vec("envpool2/Pendulum-v1", autoreset_mode=mode, **options)
    try:
        expected = run(name, KeepsOptions(reference), mode)
    except Exception as unsupported:
        assert mode != AutoresetMode.NEXT_STEP
        with pytest.raises(type(unsupported)):
            run(name, pool, mode)
    else:
        assert_follows(run(name, pool, mode), expected, 1e-5, name)
