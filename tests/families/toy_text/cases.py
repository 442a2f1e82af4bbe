from functools import cache, partial

import gymnasium
import numpy as np
from parity import Case

from families.registration import gymnasium_ids

REFERENCE_IDS = gymnasium_ids("toy_text")
TWO_STARTS = ["SFFFH", "FHF.F", "SFHFG"]


class FloatProbability(gymnasium.Wrapper):
    """After a reset `prob` is the int 1, which would make a batch round the others to 0."""

    def reset(self, **arguments):
        obs, info = self.env.reset(**arguments)
        return obs, {key: float(each) if key == "prob" else each for key, each in info.items()}


def reference(case, mode):
    return gymnasium.vector.SyncVectorEnv(
        [lambda: FloatProbability(gymnasium.make(case.task_id, **case.options))] * case.num_envs,
        autoreset_mode=mode,
    )


@cache
def best_actions(env):
    """Value iteration on the reference's own table."""
    table = np.array(
        [[(moves * 3)[:3] for moves in row.values()] for row in env.P.values()], dtype=float
    )
    chance, following, reward, ended = np.moveaxis(table, -1, 0)
    chance = chance / chance.sum(-1, keepdims=True)
    value = np.zeros(len(table))
    for _ in range(200):
        worth = (chance * (reward + 0.97 * (1 - ended) * value[following.astype(int)])).sum(-1)
        value = worth.max(-1)
    return worth.argmax(-1)


def optimal(reference, obs, random):
    return best_actions(reference.envs[0].unwrapped)[obs]


def stick_on_17(reference, obs, random):
    return (obs[0] < 17).astype(np.int64)


def parity_cases(task_id):
    case = partial(Case, task_id, reference=reference, num_envs=3)
    goal = partial(case, policy=optimal, min_terminations=3)
    if task_id == "Blackjack-v1":
        return [
            case(200),
            case(300, "sensible", policy=stick_on_17),
            case(300, "natural", {"sab": False, "natural": True}, policy=stick_on_17),
            case(300, "plain", {"sab": False}, policy=stick_on_17),
        ]
    if task_id in ("FrozenLake-v1", "FrozenLake8x8-v1"):
        custom = {"desc": TWO_STARTS, "success_rate": 0.7, "reward_schedule": (5, -2, -0.25)}
        return [
            case(200),
            goal(300, "goal"),
            goal(60, "dry", {"is_slippery": False, "map_name": "8x8"}),
            case(200, "custom", custom),
        ]
    if task_id in ("CliffWalking-v1", "CliffWalkingSlippery-v1"):
        return [case(200, options={"max_episode_steps": 80}), goal(250, "goal")]
    if task_id == "Taxi-v4":
        weather = {"is_rainy": True, "fickle_passenger": True}
        odds = {"rainy_probability": 0.55, "fickle_probability": 0.9}
        return [
            case(450),
            case(450, "rainy", weather),
            goal(150, "goal"),
            goal(300, "fickle", weather | odds),
        ]
    return []
