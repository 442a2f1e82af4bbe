"""MiniGrid and BabyAI, for which EnvPool has one set of options, whichever a task reads."""

import dataclasses
import re
from typing import Any

import numpy as np

from envpool2._spec.family import Family
from envpool2._spec.fields import Field
from envpool2._spec.translation import Translation, unbounded

_ANYWHERE = (-1, -1)
_DEFAULTS: dict[str, Any] = {
    "size": 8,
    "width": 9,
    "height": 7,
    "agent_start_pos": (1, 1),
    "agent_start_dir": 0,
    "agent_view_size": 7,
    "num_crossings": 1,
    "obstacle_type": "lava",
    "strip2_row": 2,
    "n_obstacles": 4,
    "num_objs": 3,
    "random_length": False,
    "room_size": 6,
    "num_rows": 3,
    "num_cols": 3,
    "obj_type": "ball",
    "min_num_rooms": 2,
    "max_num_rooms": 6,
    "max_room_size": 10,
    "key_in_box": True,
    "blocked": True,
    "agent_room": (1, 1),
    "num_quarters": 4,
    "num_rooms_visited": 25,
    "mission_bytes": 96,
    "wfc_preset": "MazeSimple",
    "num_dists": 18,
    "locked_room_prob": 0.5,
    "action_kinds": "goto,pickup,open,putnext",
    "instr_kinds": "action,and,seq",
    "num_doors": 2,
    "objs_per_room": 4,
    **dict.fromkeys(("ensure_connected", "locations", "unblocking", "implicit_unlock"), True),
    **dict.fromkeys(("doors_open", "debug", "strict", "start_carrying", "distractors"), False),
    **dict.fromkeys(("select_by", "first_color", "second_color"), ""),
}
# By a pattern of ids, where EnvPool's default is neither the one above nor MiniGrid's.
_OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    "-Random-": {"agent_start_pos": _ANYWHERE, "agent_start_dir": -1},
    "Maze-1D": {"agent_room": (0, 0), "num_quarters": 1, "num_rooms_visited": 2},
    "Maze-Full": {"agent_room": (2, 1)},
}
# By the first pattern that fits. Any other is the first word of the id, in snake case.
_ENV_NAMES = {
    "Crossing": "crossing",
    "DistShift": "distshift",
    "DoorKey": "doorkey",
    "Dynamic": "dynamic_obstacles",
    "GoToDoor": "goto_door",
    "GoToObject": "goto_object",
    "Maze-1D": "obstructed_maze_1dlhb",
    "Maze.*v0": "obstructed_maze_full",
    "Maze.*v1": "obstructed_maze_full_v1",
    "Memory": "memory",
    "RedBlueDoors": "red_blue_door",
}
_NATIVE_NAMES = {
    "num_objs": "numObjs",
    "min_num_rooms": "minNumRooms",
    "max_num_rooms": "maxNumRooms",
    "max_room_size": "maxRoomSize",
}

_BABYAI_DEFAULTS = _DEFAULTS | {"room_size": 8, "num_objs": 8, "mission_bytes": 512}
_BABYAI_ENV_NAMES = {"GoToOpen|Maze": "goto", "OpenRedBlue": "open_two_doors"}
# What an id has beyond the name of its level.
_BABYAI_VARIANT = re.compile(r"[SN]\d.*|Debug|(?<=Door)(Color|Loc)|(?<=Local)Dist|(?<=kPickup)Dist")
_GRAMMAR = ("locked_room_prob", "locations", "unblocking", "implicit_unlock")
_KINDS = ("action_kinds", "instr_kinds")
_SIZES = ("room_size", "num_rows", "num_cols", "num_dists")
# By the first pattern that fits, the options that envpool2 has and EnvPool's task ignores.
_BABYAI_UNREAD = {
    "-BossLevel-": (),
    "MiniBoss|PickupLoc": (*_SIZES, *_GRAMMAR, *_KINDS),
    "Boss|Synth|GoToSeq": (*_GRAMMAR, *_KINDS),
}


class _GridTranslation(Translation):
    """Gives each task the subclass for its kind."""

    def __new__(cls, family: Family, task_id: str, native_id: str) -> "_GridTranslation":
        is_babyai = native_id.startswith("BabyAI-")
        return super().__new__(BabyAITranslation if is_babyai else MiniGridTranslation)

    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        """EnvPool has the earlier ids of the BabyAI tasks that minigrid has mended since."""
        is_mended = native_id.startswith("BabyAI-") and "GoToObjS6" not in native_id
        return [native_id.replace("-v1", "-v0") if is_mended else native_id]

    def _info_fields(self) -> list[Field]:
        return [unbounded("agent_pos", np.int32, 2)]


class MiniGridTranslation(_GridTranslation):
    def honoured(self) -> dict[str, Any]:
        usual, own = self._usual.options, _first_fit(_OWN_DEFAULTS, self.task_id) or {}
        options = {name: own.get(name, usual[native]) for name, native in self._names().items()}
        return {"max_episode_steps": usual["max_steps"]} | options

    def fixed(self) -> dict[str, Any]:
        read = self._names()
        defaults = _DEFAULTS | (_first_fit(_OWN_DEFAULTS, self.task_id) or {})
        own_name = _snake_case(self.task_id.split("-")[1])
        return {name: value for name, value in defaults.items() if name not in read} | {
            "env_name": _first_fit(_ENV_NAMES, self.task_id) or own_name,
            "action_max": int(self._usual.action.fields[0].high.item()),
        }

    def native_options(self) -> dict[str, Any]:
        options = {native: self.config[name] for name, native in self._names().items()}
        if np.array_equal(options.get("agent_start_pos", ()), _ANYWHERE):
            options |= {"agent_start_pos": None, "agent_start_dir": 0}
        return options | {"max_steps": self.config["max_episode_steps"], "position_info": True}

    def _names(self) -> dict[str, str]:
        """The native name of each option that this task reads."""
        names = {name: _NATIVE_NAMES.get(name, name) for name in _DEFAULTS}
        if "MultiRoom" in self.native_id:  # Its grid is of a fixed size in EnvPool.
            del names["width"], names["height"]
        return {name: native for name, native in names.items() if native in self._usual.options}


class BabyAITranslation(_GridTranslation):
    least_episode_steps = 0  # Which asks for the level's own limit.

    def honoured(self) -> dict[str, Any]:
        usual = self._usual.options
        return {"max_episode_steps": 0} | {name: _as_text(usual[name]) for name in self._names()}

    def fixed(self) -> dict[str, Any]:
        read = self._names()
        level = _BABYAI_VARIANT.sub("", self.task_id.split("-")[1]).replace("GoTo", "Goto")
        name = _first_fit(_BABYAI_ENV_NAMES, self.task_id) or _snake_case(level)
        unread = {name: value for name, value in _BABYAI_DEFAULTS.items() if name not in read}
        return unread | {"env_name": f"babyai_{name}", "action_max": 6}

    def native_options(self) -> dict[str, Any]:
        options = {name: _from_text(name, self.config[name]) for name in self._names()}
        limit = self.config["max_episode_steps"] or None
        return options | {"max_steps": limit, "position_info": True}

    def _observation_fields(self) -> list[Field]:
        direction, image, mission = super()._observation_fields()
        longer = dataclasses.replace(mission, shape=(self.config["mission_bytes"],))
        return [direction, image, longer]

    def _observation(self, xp: Any, obs: Any) -> Any:
        mission = obs["mission"]
        more = self.config["mission_bytes"] - mission.shape[-1]
        zeros = xp.zeros((*mission.shape[:-1], more), np.uint8)
        return super()._observation(xp, obs | {"mission": xp.concatenate([mission, zeros], -1)})

    def _flags(self, terminated: Any, truncated: Any, elapsed_step: Any) -> tuple[Any, Any]:
        return terminated & ~truncated, truncated

    def _names(self) -> list[str]:
        """The options that this task reads."""
        unread = _first_fit(_BABYAI_UNREAD, self.task_id) or ()
        return [name for name in _DEFAULTS if name in self._usual.options and name not in unread]


def _as_text(value: Any) -> Any:
    """EnvPool has a string in place of None, and of a list of names."""
    if value is None:
        return ""
    return ",".join(value) if isinstance(value, tuple) else value


def _from_text(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return value.split(",") if name in _KINDS else value or None


def _snake_case(name: str) -> str:
    return "_".join(re.findall("[A-Z][a-z]+", name)).lower()


def _first_fit(by_pattern: dict[str, Any], task_id: str) -> Any:
    return next((each for key, each in by_pattern.items() if re.search(key, task_id)), None)


TRANSLATION = _GridTranslation
