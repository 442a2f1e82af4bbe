from functools import partial

import numpy as np
from gymnasium.vector import AutoresetMode
from parity import Case

from families.mujoco import mamujoco_cases
from families.registration import gymnasium_ids

# Gymnasium refuses Pusher-v4 from MuJoCo 3 on.
REFERENCE_IDS = [each for each in gymnasium_ids("mujoco") if each != "Pusher-v4"]
REFERENCE_IDS += mamujoco_cases.IDS

MOVING = {"reset_noise_scale": 0.03, "exclude_current_positions_from_observation": False}
RUNNER = MOVING | {"ctrl_cost_weight": 0.3, "forward_reward_weight": 1.7}
HEALTH = {"healthy_reward": 0.7, "terminate_when_unhealthy": False}
UPRIGHT = RUNNER | HEALTH | {"healthy_z_range": (1.1, np.inf), "healthy_angle_range": [-0.1, 0.3]}

# A value other than the default for every option of both versions, then for those of one.
OPTIONS = {
    "Ant": MOVING
    | HEALTH
    | {
        "ctrl_cost_weight": 0.3,
        "contact_cost_weight": 0.01,
        "healthy_z_range": (0.4, 0.7),
        "contact_force_range": np.array([-3, 20]),
    },
    "Ant-v4": {"use_contact_forces": True},
    "Ant-v5": {
        "forward_reward_weight": 2,
        "main_body": "front_left_leg",
        "include_cfrc_ext_in_observation": False,
    },
    "HalfCheetah": RUNNER,
    "Hopper": UPRIGHT | {"healthy_state_range": (-3, 4)},
    "Humanoid": RUNNER | HEALTH | {"healthy_z_range": (1.2, 1.45)},
    "Humanoid-v5": {
        "contact_cost_weight": 1e-5,
        "contact_cost_range": (0.1, 2),
        "include_cinert_in_observation": False,
        "include_qfrc_actuator_in_observation": False,
    },
    "HumanoidStandup-v5": MOVING
    | {
        "uph_cost_weight": 3,
        "ctrl_cost_weight": 0.3,
        "impact_cost_weight": 1e-5,
        "impact_cost_range": (0.1, 2),
        "include_cvel_in_observation": False,
        "include_cfrc_ext_in_observation": False,
    },
    "InvertedDoublePendulum-v5": {"healthy_reward": 2.5, "reset_noise_scale": 0.03},
    "InvertedPendulum-v5": {"reset_noise_scale": 0.1},
    "Pusher-v5": {"reward_near_weight": 2, "reward_dist_weight": 0.3, "reward_control_weight": 0.7},
    "Reacher-v5": {"reward_dist_weight": 0.3, "reward_control_weight": 0.7},
    "Swimmer": RUNNER,
    "Walker2d": UPRIGHT,
}


def beyond_the_bounds(reference, obs, random):
    return 2 * random


def same_state(pool, reference):
    """The observation's tolerance would let the state be off in its last bits."""
    for row, env in zip(pool.get_state(), reference.envs, strict=True):
        data = env.unwrapped.data
        state = np.concatenate([[data.time], data.qpos, data.qvel, data.act, data.qacc_warmstart])
        assert state.tobytes() in row.tobytes()


def other_options(task_id):
    frames = {"frame_skip": 3} if task_id.endswith("-v5") else {}
    return OPTIONS.get(task_id[:-3], {}) | OPTIONS.get(task_id, {}) | frames


def parity_cases(task_id):
    if task_id in mamujoco_cases.IDS:
        return mamujoco_cases.parity_cases(task_id)
    if task_id not in REFERENCE_IDS:
        return []
    case = partial(Case, task_id, tolerance=1e-9, also_compare=same_state)
    falls = task_id[:-3] in mamujoco_cases.FALLING
    whole = 250 if task_id.startswith(("Pusher", "Reacher")) else 1010
    return [
        case(
            whole,
            modes=(AutoresetMode.NEXT_STEP,),
            num_envs=1,
            min_episodes=1,
            min_terminations=2 * falls,
        ),
        case(45, "short", {"max_episode_steps": 20}),
        case(
            70,
            "options",
            other_options(task_id) | {"max_episode_steps": 60},
            modes=(AutoresetMode.SAME_STEP,),
            policy=beyond_the_bounds,
        ),
    ]
