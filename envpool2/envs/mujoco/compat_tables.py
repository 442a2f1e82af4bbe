"""EnvPool's options and info keys for Gymnasium's MuJoCo tasks."""

from typing import Any

_HIDES_PLACE = {"exclude_current_positions_from_observation": True}
_RUNNER = _HIDES_PLACE | {"forward_reward_weight": 1.0}
_MORTAL = _RUNNER | {"terminate_when_unhealthy": True, "legacy_healthy_reward": True}
_PLANAR = _MORTAL | {
    "frame_skip": 4,
    "ctrl_cost_weight": 1e-3,
    "healthy_reward": 1.0,
    "velocity_min": -10.0,
    "velocity_max": 10.0,
    "reset_noise_scale": 5e-3,
}
_HUMANOID = {
    "frame_skip": 5,
    "exclude_worldbody_observations": False,
    "exclude_root_actuator_forces": False,
    "ctrl_cost_weight": 0.1,
    "contact_cost_weight": 5e-7,
    "contact_cost_max": 10.0,
    "reset_noise_scale": 0.01,
}
_ARM = {"dist_cost_weight": 1.0, "reward_after_step": False, "reset_qvel_scale": 0.005}

# Of the versions below 5.
DEFAULTS: dict[str, dict[str, Any]] = {
    "Ant": {
        **_MORTAL,
        "xml_file": "ant.xml",
        "frame_skip": 5,
        "use_contact_force": False,
        "exclude_worldbody_contact_forces": False,
        "ctrl_cost_weight": 0.5,
        "contact_cost_weight": 5e-4,
        "healthy_reward": 1.0,
        "healthy_z_min": 0.2,
        "healthy_z_max": 1.0,
        "contact_force_min": -1.0,
        "contact_force_max": 1.0,
        "reset_noise_scale": 0.1,
    },
    "HalfCheetah": {
        **_RUNNER,
        "xml_file": "half_cheetah.xml",
        "frame_skip": 5,
        "ctrl_cost_weight": 0.1,
        "reset_noise_scale": 0.1,
    },
    "Hopper": {
        **_PLANAR,
        "xml_file": "hopper.xml",
        "healthy_state_min": -100.0,
        "healthy_state_max": 100.0,
        "healthy_angle_min": -0.2,
        "healthy_angle_max": 0.2,
        "healthy_z_min": 0.7,
    },
    "Humanoid": {
        **_MORTAL,
        **_HUMANOID,
        "xml_file": "humanoid.xml",
        "use_contact_force": False,
        "forward_reward_weight": 1.25,
        "healthy_reward": 5.0,
        "healthy_z_min": 1.0,
        "healthy_z_max": 2.0,
    },
    "HumanoidStandup": {
        **_RUNNER,
        **_HUMANOID,
        "xml_file": "humanoidstandup.xml",
        "healthy_reward": 1.0,
    },
    "InvertedDoublePendulum": {
        "xml_file": "inverted_double_pendulum.xml",
        "frame_skip": 5,
        "healthy_reward": 10.0,
        "reward_if_not_terminated": False,
        "constraint_obs_dim": 3,
        "healthy_z_max": 1.0,
        "observation_min": -10.0,
        "observation_max": 10.0,
        "reset_noise_scale": 0.1,
    },
    "InvertedPendulum": {
        "xml_file": "inverted_pendulum.xml",
        "frame_skip": 2,
        "healthy_reward": 1.0,
        "reward_if_not_terminated": False,
        "healthy_z_min": -0.2,
        "healthy_z_max": 0.2,
        "reset_noise_scale": 0.01,
    },
    "Pusher": {
        **_ARM,
        "xml_file": "pusher.xml",
        "frame_skip": 5,
        "ctrl_cost_weight": 0.1,
        "near_cost_weight": 0.5,
        "weighted_reward_info": False,
        "cylinder_x_min": -0.3,
        "cylinder_x_max": 0.0,
        "cylinder_y_min": -0.2,
        "cylinder_y_max": 0.2,
        "cylinder_dist_min": 0.17,
    },
    "Reacher": {
        **_ARM,
        "xml_file": "reacher.xml",
        "frame_skip": 2,
        "ctrl_cost_weight": 1.0,
        "obs_include_z_distance": True,
        "reset_qpos_scale": 0.1,
        "reset_goal_scale": 0.2,
    },
    "Swimmer": {
        **_RUNNER,
        "xml_file": "swimmer.xml",
        "frame_skip": 4,
        "ctrl_cost_weight": 1e-4,
        "reset_noise_scale": 0.1,
    },
    "Walker2d": {
        **_PLANAR,
        "xml_file": "walker2d.xml",
        "healthy_z_min": 0.8,
        "healthy_z_max": 2.0,
        "healthy_angle_min": -1.0,
        "healthy_angle_max": 1.0,
    },
}
SHARED_DEFAULTS = {"frame_stack": 1, "post_constraint": False, "gymnasium_v5_render_camera": False}
# What a version changes, in those tasks that have the option.
VERSION_DEFAULTS: dict[str, dict[str, Any]] = {
    "v3": {"use_contact_force": True},
    "v5": {
        "post_constraint": True,
        "gymnasium_v5_render_camera": True,
        "use_contact_force": True,
        "legacy_healthy_reward": False,
        "exclude_worldbody_contact_forces": True,
        "exclude_worldbody_observations": True,
        "exclude_root_actuator_forces": True,
        "reward_if_not_terminated": True,
        "constraint_obs_dim": 1,
        "reward_after_step": True,
        "weighted_reward_info": True,
        "obs_include_z_distance": False,
    },
}
# The names that an option may have in Gymnasium, beside its own and that of a range.
OTHER_OPTION_NAMES = {
    "ctrl_cost_weight": "reward_control_weight",
    "dist_cost_weight": "reward_dist_weight",
    "near_cost_weight": "reward_near_weight",
    "contact_cost_weight": "impact_cost_weight",
    "contact_cost_range": "impact_cost_range",
}

_PLACE = "x_position y_position distance_from_origin x_velocity y_velocity"
INFO_KEYS = {
    "Ant": f"reward_forward reward_ctrl reward_contact reward_survive {_PLACE}",
    "HalfCheetah": "reward_run reward_ctrl x_position x_velocity",
    "Hopper": "x_position x_velocity",
    "Humanoid": f"reward_linvel reward_quadctrl reward_alive reward_impact {_PLACE}",
    "HumanoidStandup": "reward_linup reward_quadctrl reward_alive reward_impact",
    "InvertedDoublePendulum": "",
    "InvertedPendulum": "",
    "Pusher": "reward_dist reward_ctrl reward_near",
    "Reacher": "reward_dist reward_ctrl",
    "Swimmer": f"reward_fwd reward_ctrl {_PLACE}",
    "Walker2d": "x_position x_velocity",
}
# What Gymnasium calls them from version 5 on.
NEWER_INFO_KEYS = {
    "reward_run": "reward_forward",
    "reward_fwd": "reward_forward",
    "reward_linvel": "reward_forward",
    "reward_quadctrl": "reward_ctrl",
    "reward_alive": "reward_survive",
    "reward_impact": "reward_contact",
}
