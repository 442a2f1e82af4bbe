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
