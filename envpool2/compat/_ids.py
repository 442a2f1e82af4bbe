"""EnvPool's task ids, and the task of envpool2 behind each."""

import functools
import importlib

from envpool2._spec.names import unknown_name
from envpool2.compat._families.atari import Atari
from envpool2.compat._families.dmc import Dmc
from envpool2.compat._families.minigrid import MiniGrid
from envpool2.compat._families.mujoco import Mujoco
from envpool2.compat._families.small import Box2D, ClassicControl, ToyText
from envpool2.compat._task import Task

_TASK_OF_FAMILY: dict[str, type[Task]] = {
    "atari": Atari,
    "box2d": Box2D,
    "classic_control": ClassicControl,
    "dmc": Dmc,
    "minigrid": MiniGrid,
    "mujoco": Mujoco,
    "toy_text": ToyText,
}
# In EnvPool each of these is the same simulator as the id that it stands for.
_ALIASES = {
    "CarRacing-v2": "CarRacing-v3",
    "CliffWalking-v0": "CliffWalking-v1",
    "LunarLander-v2": "LunarLander-v3",
    "LunarLanderContinuous-v2": "LunarLanderContinuous-v3",
    "Taxi-v3": "Taxi-v4",
    "phys2d/CartPole-v0": "CartPole-v0",
    "phys2d/CartPole-v1": "CartPole-v1",
    "tabular/Blackjack-v0": "Blackjack-v1",
    "tabular/CliffWalking-v0": "CliffWalking-v1",
    **{
        f"{name}-v3": f"{name}-v4"
        for name in ("Ant", "HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d")
    },
    **{
        f"{name}-v2": f"{name}-v4"
        for name in ("HumanoidStandup", "InvertedDoublePendulum", "InvertedPendulum", "Reacher")
    },
}
_WITH_OTHER_RULES = {
    "Pendulum-v0": "Pendulum-v1",
    "phys2d/Pendulum-v0": "Pendulum-v1",
    "Pusher-v2": "Pusher-v5",
    "Pusher-v4": "Pusher-v5",
}


@functools.cache
def _tasks() -> dict[str, tuple[type[Task], str]]:
    tasks: dict[str, tuple[type[Task], str]] = {}
    for name, task_type in _TASK_OF_FAMILY.items():
        family = importlib.import_module(f"envpool2.envs.{name}").FAMILY
        if family.is_built():
            ids = (each for each in family.task_ids() if not each.startswith("ALE/"))
            tasks |= {each: (task_type, each) for each in ids}
    return tasks | {alias: tasks[each] for alias, each in _ALIASES.items() if each in tasks}


def list_all_envs() -> list[str]:
    """Those of EnvPool's ids that envpool2 has, sorted."""
    return sorted(_tasks())


def find_task(task_id: str) -> tuple[type[Task], str]:
    """The translation for an id of EnvPool's, and envpool2's own id."""
    if not isinstance(task_id, str):
        raise TypeError(f"task_id must be a string such as 'Pong-v5', got {task_id!r}")
    if task_id in _WITH_OTHER_RULES:
        raise ValueError(
            f"envpool2 has no {task_id}. The nearest task is {_WITH_OTHER_RULES[task_id]}, "
            "whose rules differ"
        )
    if task_id not in _tasks():
        raise ValueError(
            f"{unknown_name('task', task_id, _tasks())} "
            "envpool2 lacks some of EnvPool's families: list_all_envs() gives the ids that it has."
        )
    return _tasks()[task_id]
