"""What a pool takes as input, and what its results are."""

import array
import gc
import importlib

import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, started

TORQUES = [[0.5], [-1.0], [1.5], [0.0]]
PUSHES = [1, 0, 1, 1]


def with_torch(convert):
    """A case that imports PyTorch only if it runs."""
    return pytest.param(
        lambda x: convert(importlib.import_module("torch"), x), marks=pytest.mark.torch
    )


class OnlyDlpack:
    def __init__(self, inner):
        self.__dlpack__ = inner.__dlpack__
        self.__dlpack_device__ = inner.__dlpack_device__


class RefusesNumpy(OnlyDlpack):
    def __array__(self, *arguments, **options):
        raise TypeError("no implicit conversion")


def unaligned(values):
    data = np.array(values, np.float32)
    return np.frombuffer(b"\0" + data.tobytes(), np.float32, offset=1).reshape(data.shape)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        unaligned,
        lambda x: np.array(x, np.float16),
        lambda x: np.array(x, ">f8"),
        lambda x: np.array(x[::-1])[::-1],
        lambda x: np.repeat(x, 3, axis=1)[:, 1:2],
        lambda x: jnp.array(x, jnp.bfloat16),
        lambda x: OnlyDlpack(np.array(x)),
        lambda x: RefusesNumpy(np.array(x)),
        with_torch(lambda torch, x: torch.tensor(x, dtype=torch.bfloat16)),
        with_torch(lambda torch, x: torch.tensor(x, requires_grad=True)),
        with_torch(lambda torch, x: OnlyDlpack(torch.tensor(x, dtype=torch.bfloat16))),
    ],
)
def test_continuous_actions_of_any_kind(convert):
    expected = started("Pendulum-v1").step(np.array(TORQUES, np.float32))
    assert_same(started("Pendulum-v1").step(convert(TORQUES)), expected)


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        jnp.array,
        with_torch(lambda torch, x: torch.tensor(x)),
        lambda x: array.array("h", x),
        lambda x: memoryview(np.array(x, np.uint8)),
        lambda x: np.array(x, np.uint64),
        lambda x: np.repeat(x, 2)[::2],
    ],
)
def test_discrete_actions_and_ids_of_any_kind(convert):
    expected = started().step(np.array(PUSHES))
    assert_same(started().step(convert(PUSHES), env_id=convert([0, 1, 2, 3])), expected)


@pytest.mark.parametrize("num_envs", [1, 5, 1000])
def test_results_are_writable_aligned_and_shared_through_dlpack(num_envs):
    *arrays, info = started(num_envs=num_envs).step(np.zeros(num_envs, int))
    for result in [*arrays, *info.values()]:
        assert result.flags.writeable
        assert result.ctypes.data % 64 == 0
    obs = arrays[0]
    assert jnp.from_dlpack(obs).unsafe_buffer_pointer() == obs.ctypes.data


@pytest.mark.torch
@pytest.mark.parametrize("num_envs", [1, 1000])
def test_torch_takes_results_without_a_copy(num_envs):
    import torch

    obs = started(num_envs=num_envs).step(np.zeros(num_envs, int))[0]
    assert torch.from_dlpack(obs).data_ptr() == obs.ctypes.data


@pytest.mark.parametrize("num_envs", [2, 1000])
@pytest.mark.parametrize(
    "hold",
    [
        lambda x: x,
        lambda x: x[1:],
        jnp.from_dlpack,
        with_torch(lambda torch, x: torch.from_dlpack(x)),
    ],
)
def test_kept_results_never_change(num_envs, hold):
    env = started(num_envs=num_envs)
    action = np.ones(num_envs, int)
    kept = hold(env.step(action)[0])
    expected = np.asarray(kept).copy()
    for _ in range(1000):
        env.step(action)
    env.close()
    del env
    gc.collect()
    started(num_envs=num_envs, seed=50).step(action)
    assert_same(np.asarray(kept), expected)


def test_writing_to_results_does_not_reach_the_pool():
    env, twin = started(), started()
    *arrays, info = env.step(PUSHES)
    twin.step(PUSHES)
    for result in [*arrays, *info.values()]:
        result[...] = 0
    del arrays, info, result
    assert_same(env.step(PUSHES), twin.step(PUSHES))
