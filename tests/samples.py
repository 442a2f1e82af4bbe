"""One or more tasks of each family, for the tests that are too slow to run on all."""

import pytest

import envpool2
from envpool2._registry.families import family_of

_CHOSEN = {
    "classic_control": ["CartPole-v1", "Pendulum-v1", "MountainCarContinuous-v0", "Acrobot-v1"],
    "mujoco": ["Ant-v5", "Reacher-v5"],
    "dmc": ["WalkerWalk-v1", "ReacherEasy-v1"],
    "atari": ["ALE/Pong-v5", "Pitfall2-v5"],
    "toy_text": ["Blackjack-v1", "FrozenLake-v1", "Taxi-v4", "CliffWalking-v1"],
    "minigrid": ["MiniGrid-DoorKey-8x8-v0", "MiniGrid-Dynamic-Obstacles-6x6-v0"],
    "box2d": ["LunarLander-v3", "BipedalWalker-v3", "CarRacing-v3"],
}
_BUILT = sorted({family_of(task_id).folder.name for task_id in envpool2.list_all_envs()})

TASKS = [task_id for family in _BUILT for task_id in _CHOSEN[family]]
each_task = pytest.mark.parametrize("task_id", TASKS)
each_family = pytest.mark.parametrize("task_id", [_CHOSEN[family][0] for family in _BUILT])
