"""The forms in which EnvPool takes actions and ids."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envpool2._host.inputs import env_id_array
from envpool2._spec.arguments import to_numpy
from envpool2._spec.fields import Field

# With one player an env, the players' ids say nothing new.
_KEYS = {"action", "env_id", "players", "players.env_id"}


def unpack(action: Any, env_id: Any) -> tuple[Any, Any]:
    """An action may be a dict that holds its ids too."""
    if not isinstance(action, Mapping):
        return action, env_id
    if "action" not in action or not action.keys() <= _KEYS:
        raise ValueError(
            f'a dict action has the key "action", and may have "env_id"; got {list(action)}'
        )
    return action["action"], action.get("env_id") if env_id is None else env_id


def host_ids(env_id: Any) -> np.ndarray | None:
    return None if env_id is None else env_id_array(np.atleast_1d(to_numpy(env_id)))


def host_actions(
    action: Any, env_id: Any, field: Field, num_envs: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Given ids and an action for every env, EnvPool reads the first rows, one for each id."""
    if type(action) is not np.ndarray:
        action, env_id = unpack(action, env_id)
        action = to_numpy(action)
    ids = host_ids(env_id)
    if ids is not None and action.shape[:1] == (num_envs,):
        action = action[: len(ids)]
    if field.discrete and action.dtype.kind == "f":
        # EnvPool rounds any float down. Here only whole numbers pass.
        with np.errstate(invalid="ignore"):
            whole = action.astype(np.int64)
        action = whole if np.array_equal(whole, action) else action
    return action, ids
