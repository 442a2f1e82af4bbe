"""The MuJoCo tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import numpy as np
import pytest

from envpool2 import compat
from families.beside_envpool import (
    actions_for,
    assert_close,
    assert_equal,
    assert_runs_agree,
    assert_same_form,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("Ant-v3", {"healthy_reward": 2.0}),
        ("Ant-v3", {"post_constraint": True, "contact_force_max": 0.5}),
        ("Ant-v4", {"healthy_z_min": 0.6, "ctrl_cost_weight": 0.2}),
        ("Ant-v5", {"frame_skip": 4, "forward_reward_weight": 3.0}),
        ("HalfCheetah-v3", {"exclude_current_positions_from_observation": False}),
        ("HalfCheetah-v5", {}),
        ("Hopper-v3", {"healthy_angle_max": 0.01}),
        ("Hopper-v5", {"healthy_z_min": 1.22}),
        ("Humanoid-v3", {}),
        ("Humanoid-v4", {"post_constraint": True}),
        ("Humanoid-v5", {"contact_cost_max": 0.01}),
        ("HumanoidStandup-v5", {"contact_cost_weight": 1e-6, "contact_cost_max": 0.5}),
        ("InvertedDoublePendulum-v5", {"healthy_reward": 3.0}),
        ("InvertedPendulum-v5", {}),
        ("Swimmer-v3", {"ctrl_cost_weight": 0.1}),
        ("Swimmer-v5", {}),
        ("Walker2d-v3", {"terminate_when_unhealthy": False}),
        ("Walker2d-v5", {"healthy_z_max": 1.22}),
    ],
)
def test_mujoco_without_noise_gives_envpools_run(task_id, options):
    def assert_near(got, expected, err_msg):
        if task_id in ("Ant-v5", "Humanoid-v5") and err_msg.endswith(("_position", "_origin")):
            return assert_same_form(got, expected, err_msg)  # They are Gymnasium's.
        # A falling humanoid moves along the ground only by the integrator's error.
        least = 1e-3 if err_msg.endswith(("_velocity", "_linvel", "y_position")) else 1e-6
        atol = max(0.01 * np.abs(expected).max(), least)
        np.testing.assert_allclose(got, expected, 0, atol, err_msg=err_msg, strict=True)
        assert_equal(got.any(axis=0), expected.any(axis=0), err_msg=err_msg)

    # EnvPool has another version of MuJoCo, and bodies that are free in space drift apart.
    drifts = task_id.startswith(("Ant", "Humanoid"))
    steps, compare = (6, assert_near) if drifts else (12, assert_close)
    assert_runs_agree(task_id, steps, compare, ["gymnasium"], reset_noise_scale=0.0, **options)


def test_standing_up_has_no_contact_forces_below_version_5():
    actions = actions_for(compat.make_spec("HumanoidStandup-v2"), 12, 2)
    for module, post_constraint in [(envpool, False), (compat, False), (compat, True)]:
        options = {"post_constraint": post_constraint}
        obs, reward, *_, info = run(module, "HumanoidStandup-v2", "gym", actions, **options)[1]
        assert obs[..., -84:].any() == info["reward_impact"].any() == post_constraint
        parts = sum(info[key] for key in info if key.startswith("reward_"))
        assert_close(reward, parts.astype(np.float32))


@pytest.mark.parametrize("task_id", ["Reacher-v5", "Pusher-v5"])
def test_the_weights_of_the_arms(task_id):
    options = {"ctrl_cost_weight": 0.3, "dist_cost_weight": 0.0}
    actions = actions_for(compat.make_spec(task_id), 3, 2)
    ours, theirs = (
        run(each, task_id, "gym", actions, **options)[1][-1] for each in (compat, envpool)
    )
    for key in ("reward_ctrl", "reward_dist"):
        assert_close(ours[key], theirs[key])
