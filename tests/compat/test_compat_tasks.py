"""What holds for every task of envpool2.compat, side by side with EnvPool's.

Each family's folder of tests has its choices for these in compat.py, and tests of its own.
"""

import envpool
import jax
import pytest
from families.beside_envpool import (
    COMPARISONS,
    FAMILY_OF,
    SHARED_IDS,
    actions_for,
    assert_close,
    assert_equal,
    assert_runs_agree,
    assert_same_form,
    comparison_of,
    each_shared_task,
    leaves,
    missing_keys,
    run,
)
from gymnasium import spaces

from envpool2 import compat

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_the_ids_are_envpools():
    newer = {task_id for each in COMPARISONS.values() for task_id in each.newer_ids}
    assert compat.list_all_envs() == sorted(FAMILY_OF)
    assert set(compat.list_all_envs()) - newer <= set(SHARED_IDS)


@each_shared_task()
def test_options_and_spaces(task_id):
    theirs = envpool.make_spec(task_id)
    config = theirs.config._asdict()
    del config["base_path"]
    ours = compat.make_spec(task_id)
    for spec in (ours, compat.make_spec(task_id, **config)):
        assert set(spec.config._fields) == set(theirs.config._fields)
        for name, value in config.items():
            expected = pytest.approx(value) if isinstance(value, float) else value
            assert getattr(spec.config, name) == expected, name
    assert ours.reward_threshold == theirs.reward_threshold
    assert ours.action_space == theirs.action_space
    assert ours.action_spec() == theirs.action_spec()
    assert type(ours.action_spec()) is type(theirs.action_spec())

    missing = missing_keys(task_id)
    got, expected = (getattr(each.observation_space, "spaces", None) for each in (ours, theirs))
    got, expected = got or {"": ours.observation_space}, expected or {"": theirs.observation_space}
    assert list(got) == [key for key in expected if key not in missing]
    for key, space in got.items():
        assert_same_form(space, expected[key], key)
        # EnvPool's bounds where it means none begin at the smallest positive number.
        is_bounded = isinstance(space, spaces.Discrete) or (expected[key].low <= 0).all()
        assert space == expected[key] or not is_bounded
    got, expected = leaves(ours.observation_spec()), leaves(theirs.observation_spec(), missing)
    assert list(got) == list(expected)
    for name, spec in got.items():
        assert_same_form(spec, expected[name], name)
        assert (type(spec), spec.name) == (type(expected[name]), expected[name].name)


@each_shared_task()
def test_results_have_envpools_keys_shapes_and_dtypes(task_id):
    assert_runs_agree(task_id, 2, assert_same_form, comparison_of(task_id).env_types)


@pytest.mark.parametrize(
    "task_id", [task_id for each in COMPARISONS.values() for task_id in each.time_limited]
)
def test_the_time_limit_ends_an_episode_as_in_envpool(task_id):
    actions = actions_for(compat.make_spec(task_id), 7, 2)
    ours, theirs = (
        run(each, task_id, "dm", actions, max_episode_steps=2) for each in (compat, envpool)
    )
    assert_equal(ours[1].step_type, theirs[1].step_type)
    assert_equal(ours[1].discount, theirs[1].discount)
    assert_equal(ours[0].discount, theirs[0].discount)
    assert ours[1].last().sum() == 4


@pytest.mark.parametrize(
    ("task_id", "env_type", "x64"),
    [case for each in COMPARISONS.values() for case in each.under_xla],
)
@pytest.mark.filterwarnings("error:Explicitly requested dtype")
def test_xla_gives_what_the_host_gives(task_id, env_type, x64):
    actions = actions_for(compat.make_spec(task_id), 6, 2)
    on_host = leaves(run(compat, task_id, env_type, actions, max_episode_steps=3)[1])
    env = compat.make(task_id, env_type, num_envs=2, max_episode_steps=3)
    env.reset()
    with jax.enable_x64(x64):
        handle, _, _, step = env.xla()
        under_xla = leaves(jax.lax.scan(step, handle, actions)[1])
        assert list(under_xla) == list(on_host)
        for name, array in on_host.items():
            expected = array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
            assert_close(under_xla[name], expected, err_msg=name)
