"""Runs a task of envpool2.compat side by side with EnvPool's."""

import functools
import importlib
import importlib.util

import envpool
import jax
import numpy as np
import pytest
from gymnasium import spaces

import families
from envpool2 import compat
from families.comparison import Comparison


def _envpool_ids(family):
    module = f"envpool2.envs.{family}.compat"
    if importlib.util.find_spec(module) is None:
        return []
    ids_of = importlib.import_module(module).TRANSLATION.envpool_ids
    return [each for task_id in families.BUILT[family].task_ids() for each in ids_of(task_id)]


COMPARISONS = {
    family: families.module_of(family, "compat").COMPARISON
    if families.has_module(family, "compat")
    else Comparison()
    for family in families.BUILT
}
FAMILY_OF = {task_id: family for family in families.BUILT for task_id in _envpool_ids(family)}
SHARED_IDS = sorted(FAMILY_OF.keys() & set(envpool.list_all_envs()))


def comparison_of(task_id):
    return COMPARISONS[FAMILY_OF[task_id]]


def each_shared_task(family=None):
    """Parametrises a test by the ids that both packages have, of one family or of all."""
    params = [
        pytest.param(each, marks=() if comparison_of(each).is_quick(each) else pytest.mark.long)
        for each in SHARED_IDS
        if family in (None, FAMILY_OF[each])
    ]
    return pytest.mark.parametrize("task_id", params)


def missing_keys(task_id):
    return comparison_of(task_id).missing_keys(task_id)


def leaves(tree, without=()):
    """By path, which for a named tuple is in the order of its members."""
    found = {}
    for path, leaf in jax.tree.leaves_with_path(tree):
        name = jax.tree_util.keystr(path, simple=True, separator="/")
        if name.rpartition("/")[2] not in without:
            found[name] = leaf
    return found


def actions_for(spec, steps, num_envs):
    generator = np.random.default_rng(0)
    shape = (steps, num_envs, *spec.action_space.shape)
    if isinstance(spec.action_space, spaces.Discrete):
        return generator.integers(spec.action_space.n, size=shape, dtype=np.int32)
    return generator.uniform(0, 0.4, shape).astype(np.float32).astype(spec.action_space.dtype)


def run(module, task_id, env_type, actions, **options):
    env = module.make(task_id, env_type, num_envs=actions.shape[1], num_threads=1, **options)
    return env.reset(), stacked([env.step(action) for action in actions])


def stacked(results):
    return jax.tree.map(lambda *arrays: np.stack(arrays), *results)


def assert_runs_agree(task_id, steps, compare, env_types=("gymnasium", "dm"), **options):
    """Returns EnvPool's steps with the first of `env_types`."""
    actions = actions_for(compat.make_spec(task_id, num_envs=2, **options), steps, 2)
    for env_type in reversed(env_types):
        ours, theirs = (
            run(each, task_id, env_type, actions, **options) for each in (compat, envpool)
        )
        got, expected = leaves(ours), leaves(theirs, missing_keys(task_id))
        assert list(got) == list(expected)
        for name in got:
            compare(got[name], expected[name], err_msg=name)
    return theirs[1]


def assert_same_form(got, expected, err_msg):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), err_msg


assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)
assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-6, strict=True)
