"""Named fields and extra parameters, held to Gymnasium's set_state and its model."""

import gymnasium
import numpy as np
import pytest
from support import started

import envpool2
from families import physics


@pytest.mark.parametrize("name", ["Ant", "Humanoid", "Hopper", "Reacher", "InvertedDoublePendulum"])
def test_set_fields_is_the_references_set_state(name):
    pool, reference = envpool2.make(f"{name}-v5"), gymnasium.make(f"{name}-v5").unwrapped
    pool.reset(seed=1)
    reference.reset(seed=1)
    random = np.random.default_rng(0)
    qpos, qvel = (
        each + random.uniform(-0.02, 0.02, each.shape)
        for each in (reference.data.qpos, reference.data.qvel)
    )
    reference.set_state(qpos, qvel)
    obs, _ = pool.set_fields({"qpos": qpos, "qvel": qvel})
    np.testing.assert_array_equal(obs[0], reference._get_obs())
    for action in random.uniform(-0.4, 0.4, (5, *pool.action_space.shape)).astype(np.float32):
        ours, theirs = pool.step(action), reference.step(action[0])
        np.testing.assert_equal((ours[0][0], ours[1][0]), theirs[:2])
    physics.assert_derived_fields_are(pool, reference.model, reference.data)


def test_extra_parameters_are_those_of_the_references_model():
    reference = gymnasium.make("HalfCheetah-v5").unwrapped
    pool = physics.with_extra_params("HalfCheetah-v5", reference.model)
    pool.reset(seed=1)
    reference.reset(seed=1)
    for action in np.random.default_rng(0).uniform(-1, 1, (30, 1, 6)).astype(np.float32):
        np.testing.assert_array_equal(pool.step(action)[0][0], reference.step(action[0])[0])
    physics.assert_derived_fields_are(pool, reference.model, reference.data)


def test_what_cannot_be_set_is_refused():
    pool = started("Hopper-v5", 2)
    assert pool.writable_fields == ("qpos", "qvel", "act")
    with pytest.raises(ValueError, match="env 1: field qvel element 0 is 1e"):
        pool.set_fields({"qvel": np.outer([0, 1e11], np.ones(6))})
    with pytest.raises(ValueError, match="'xpos' can only be read"):
        pool.set_fields({"xpos": 0})
    with pytest.raises(TypeError, match="set_fields"):
        pool.set_state(np.zeros(6), np.zeros(6))
    assert not hasattr(pool, "model")
