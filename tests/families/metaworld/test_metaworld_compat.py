import envpool
import numpy as np

from envpool2 import compat
from families.beside_envpool import actions_for, assert_equal, run


def test_all_of_envpools_ids_are_there():
    ours, theirs = (
        {task_id for task_id in module.list_all_envs() if task_id.startswith("MetaWorld/")}
        for module in (compat, envpool)
    )
    assert ours == theirs
    assert len(ours) == 50


def test_the_arm_moves_as_in_envpool_and_the_goal_is_hidden_unless_asked_for():
    task_id = "MetaWorld/Reach-v3"
    actions = actions_for(compat.make_spec(task_id), 5, 2)
    (obs, *_, info), (expected, *_, their_info) = (
        run(module, task_id, "gymnasium", actions)[1] for module in (compat, envpool)
    )
    np.testing.assert_allclose(obs[..., :4], expected[..., :4], atol=2e-3)
    assert_equal(obs[..., 36:], expected[..., 36:])
    assert_equal(info["task_id"], their_info["task_id"])
    shown = run(compat, task_id, "gymnasium", actions, partially_observable=False)[1][0]
    assert (shown[..., 37] >= 0.8).all()
