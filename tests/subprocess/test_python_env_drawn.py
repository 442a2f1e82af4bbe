"""Drawn nests of spaces, forms of values and infos, beside SyncVectorEnv."""

import copy

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from sample_envs import INFO_VALUES, SCALAR_FORMS, Drawn
from vector_parity import compare

DTYPES = [
    np.float16,
    np.float32,
    np.float64,
    np.int8,
    np.uint8,
    np.int16,
    np.uint16,
    np.int64,
    np.uint64,
]
KEYS = st.sampled_from(["a", "b", "a/b", "#0", "", "two words", "é"])
SHAPES = st.lists(st.integers(1, 3), max_size=3).map(tuple)
STARTS = st.integers(-2, 2)


def boxes(dtypes, shapes):
    return st.builds(lambda dtype, shape: spaces.Box(0, 1, shape, dtype), dtypes, shapes)


def nests(leaves, min_size):
    return st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, min_size=min_size, max_size=3).map(spaces.Tuple)
            | st.dictionaries(KEYS, inner, min_size=min_size, max_size=3).map(spaces.Dict)
        ),
        max_leaves=6,
    )


LEAVES = st.one_of(
    boxes(st.sampled_from(DTYPES), SHAPES),
    st.builds(spaces.Discrete, st.integers(1, 4), start=STARTS),
    st.builds(lambda start: spaces.MultiDiscrete([2, 3], start=[start, 0]), STARTS),
    st.builds(spaces.MultiBinary, SHAPES.filter(len)),
)
OBSERVED_LEAVES = st.one_of(
    LEAVES,
    boxes(st.sampled_from([np.float32, np.bool_]), SHAPES | st.just((0,))),
    st.builds(spaces.Text, st.integers(1, 9), charset=st.sampled_from(["ab ", "é🙂"])),
)
INFOS = st.dictionaries(
    st.sampled_from(["x", "y", "x/y"]),
    st.recursive(
        st.tuples(st.sampled_from(list(INFO_VALUES)), st.sampled_from([1, 0.5, 0.1])),
        lambda inner: st.dictionaries(st.sampled_from(["y", "z", 3]), inner, max_size=3),
        max_leaves=4,
    ),
    min_size=1,
)
ENVS = st.tuples(
    st.tuples(nests(OBSERVED_LEAVES, 1), OBSERVED_LEAVES).map(spaces.Tuple) | OBSERVED_LEAVES,
    nests(LEAVES, 1),
    st.sampled_from(["plain", "lists", "wide", "loose"]),
    st.sampled_from(list(SCALAR_FORMS)),
    INFOS,
)


@pytest.mark.filterwarnings("ignore:.*outside its space", "ignore:unknown info key")
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("examples", [8, pytest.param(40, marks=pytest.mark.long)])
def test_it_gives_what_sync_vector_env_gives(mode, examples):
    # Each example starts a process, which makes shrinking too slow.
    @settings(
        max_examples=examples,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @seed(f"{mode.value} {examples}")
    @given(ENVS)
    def check(arguments):
        def make_env():
            return Drawn(*copy.deepcopy(arguments))

        compare(make_env, mode, info_keys=list(arguments[-1]), num_threads=1, min_episodes=1)

    check()
