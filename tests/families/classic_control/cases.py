from functools import partial

import numpy as np
from parity import Case

from families.registration import gymnasium_ids

REFERENCE_IDS = gymnasium_ids("classic_control")


def balance(reference, obs, random):
    return (obs @ [0.1, 0.5, 10, 2] > 0).astype(np.int64)


def rock(reference, obs, random):
    if random.dtype.kind == "f":
        return np.sign(obs[:, 1:]) * np.abs(random) * np.float32(1.5)
    return 2 * (obs[:, 1] >= 0).astype(np.int64)


def swing(reference, obs, random):
    return 2 * (obs[:, 5] >= 0).astype(np.int64)


def beyond_the_bounds(reference, obs, random):
    return 3 * random


def parity_cases(task_id):
    case = partial(Case, task_id, tolerance=1e-5, num_envs=3)
    narrow_start = {"low": -0.02, "high": 0.01}
    if task_id in ("CartPole-v0", "CartPole-v1"):
        return [
            case(300),
            case(1100, "balanced", policy=balance),
            case(100, "options", {"sutton_barto_reward": True}, narrow_start),
            case(100, "short", {"max_episode_steps": 12}),
        ]
    if task_id == "Pendulum-v1":
        return [
            case(650),
            case(450, "options", {"g": 3.7}, {"x_init": 1, "y_init": 4}, policy=beyond_the_bounds),
        ]
    if task_id in ("MountainCar-v0", "MountainCarContinuous-v0"):
        return [
            case(1100),
            case(500, "goal", policy=rock, min_terminations=3),
            case(400, "options", {"goal_velocity": 0.02}, {"low": -1, "high": 0}, policy=rock),
        ]
    if task_id == "Acrobot-v1":
        # Acrobot is chaotic: this is the horizon that the docs give.
        case = partial(case, options={"max_episode_steps": 150})
        return [
            case(500),
            case(400, "goal", reset_options=narrow_start, policy=swing, min_terminations=3),
        ]
    return []
