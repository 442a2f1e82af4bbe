"""The specs of env_type="dm", and the named tuple that they describe."""

from typing import Any

import numpy as np
from dm_env import specs

from envpool2._spec.fields import Field
from envpool2._spec.translation import Translation, unbounded
from envpool2.compat._tuples import named_tuple_type


def observation_spec(translation: Translation) -> Any:
    env_id = array_spec("env_id", unbounded("", np.int32))
    fields = {
        field.path or "obs": field
        for field in translation.observation_fields + translation.info_fields
    }
    return state_tuple(
        env_id, env_id, {name: array_spec(name, each) for name, each in fields.items()}
    )


def array_spec(name: str, field: Field) -> specs.Array:
    if field.discrete:
        return specs.DiscreteArray(int(field.high.item()) + 1, field.dtype, name)
    # EnvPool gives a bound that all items share as one number.
    low, high = (
        bound.flat[0] if (bound == bound.flat[0]).all() else bound.reshape(field.shape)
        for bound in (field.low, field.high)
    )
    return specs.BoundedArray(field.shape, field.dtype, low, high, name)


def state_tuple(env_id: Any, players_env_id: Any, members: dict[str, Any]) -> Any:
    players = named_tuple_type("players", ("env_id",))(players_env_id)
    state = named_tuple_type("State", ("env_id", "players", *members))
    return state(env_id, players, *members.values())
