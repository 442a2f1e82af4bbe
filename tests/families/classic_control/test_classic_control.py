import gymnasium
import numpy as np
import pytest
from support import assert_same, started

import envpool2
from envpool2.envs.classic_control import FAMILY
from families import snapshots
from families.registration import assert_registered_as_in_gymnasium

TASKS = sorted(FAMILY.task_ids())


@pytest.mark.parametrize("task_id", TASKS)
def test_options_at_their_defaults_count_as_not_given(task_id):
    snapshots.assert_defaults_count_as_not_given(task_id)


@pytest.mark.parametrize("task_id", TASKS)
def test_a_seed_gives_clones_other_later_episodes(task_id):
    snapshots.assert_a_seed_replaces_the_stream_alone(
        task_id, snapshots.pcg64, max_episode_steps=10
    )


@pytest.mark.parametrize("task_id", TASKS)
def test_frames_are_the_references(task_id):
    pool = envpool2.make(task_id, render_mode="rgb_array")
    entry_point = gymnasium.spec(task_id).entry_point
    reference = gymnasium.envs.registration.load_env_creator(entry_point)(render_mode="rgb_array")
    pool.reset(seed=1)
    reference.reset(seed=1)
    pool.action_space.seed(1)
    for _ in range(6):
        action = pool.action_space.sample()
        pool.step(action)
        reference.step(action[0])
    reference.last_u = None  # Pendulum's arrow shows the last action, which is not in a state.
    assert np.array_equal(pool.render()[0], reference.render())


@pytest.mark.parametrize("task_id", TASKS)
def test_registration_is_the_references(task_id):
    assert_registered_as_in_gymnasium(task_id)


@pytest.mark.parametrize("task_id", TASKS)
def test_first_frames_are_the_vector_envs(task_id):
    reference = gymnasium.make_vec(task_id, 2, "sync", render_mode="rgb_array")
    reference.reset(seed=0)
    assert_same(started(task_id, 2, render_mode="rgb_array").render(), reference.render())


@pytest.mark.parametrize("task_id", TASKS)
def test_the_field_state_is_the_references_attribute(task_id):
    pool, reference = envpool2.make(task_id), gymnasium.make(task_id).unwrapped
    pool.reset(seed=1)
    reference.reset(seed=1)
    pool.action_space.seed(1)
    np.testing.assert_array_equal(pool.get_fields(["state"])["state"][0], reference.state)
    for scale in (0.05, 0.3, 2.5):
        reference.state = scale * np.array([-0.4, 0.02, 0.9, -1.1])[: len(reference.state)]
        obs, _ = pool.set_fields({"state": reference.state})
        fresh = reference._get_ob() if task_id == "Acrobot-v1" else reference.state
        fresh = reference._get_obs() if task_id == "Pendulum-v1" else fresh
        np.testing.assert_allclose(obs[0], fresh, atol=1e-6)
        action = pool.action_space.sample()
        np.testing.assert_allclose(pool.step(action)[0][0], reference.step(action[0])[0], atol=1e-6)
        pool.reset()
        reference.reset()


@pytest.mark.parametrize("task_id", TASKS)
def test_setting_the_state_that_was_read_changes_nothing(task_id):
    pool = started(task_id, 3)
    for _ in range(2):
        rows = pool.get_state()
        pool.set_fields(pool.get_fields(["state"]))
        assert_same(pool.get_state(), rows)
        pool.step(pool.action_space.sample())
