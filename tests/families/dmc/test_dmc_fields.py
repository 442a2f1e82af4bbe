"""Named fields and extra parameters, held to dm_control's physics."""

import numpy as np
import pytest
from dm_control import suite

import envpool2
from envpool2.envs.dmc import FAMILY
from families import physics


def follow(pool, reference, steps):
    for action in np.random.default_rng(0).uniform(-1, 1, (steps, *pool.action_space.shape)):
        pool.step(action)
        reference.step(action[0])
    physics.assert_fields_are(pool, reference.physics.data.ptr)
    physics.assert_derived_fields_are(pool, reference.physics.model.ptr, reference.physics.data.ptr)


@pytest.mark.parametrize("task_id", ["ReacherHard-v1", "HopperHop-v1"])
def test_set_fields_is_setting_the_references_state(task_id):
    pool, reference = (
        envpool2.make(task_id),
        suite.load(*FAMILY.suite_names(task_id), {"random": 1}),
    )
    pool.reset(seed=1)
    reference.reset()
    data = reference.physics.data
    data.qpos += 0.05
    data.qvel += 0.3
    reference.physics.after_reset()
    obs, _ = pool.set_fields({"qpos": data.qpos, "qvel": data.qvel})
    for key, values in reference.task.get_observation(reference.physics).items():
        np.testing.assert_allclose(obs[key][0], values, rtol=1e-12, atol=1e-12)
    follow(pool, reference, 5)


def test_extra_parameters_are_those_of_the_references_model():
    reference = suite.load("hopper", "hop", {"random": 1})
    pool = physics.with_extra_params("HopperHop-v1", reference.physics.model.ptr)
    pool.reset(seed=1)
    reference.reset()
    follow(pool, reference, 30)
