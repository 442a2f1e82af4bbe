"""The entry points that the specs of pools name. Stored specs name this module, so it stays."""

from collections.abc import Callable
from typing import Any

from envpool2._host.env_spec import arguments_in
from envpool2._make import make_either_kind


def __getattr__(name: str) -> Callable[..., Any]:
    if not name.startswith("{"):
        raise AttributeError(name)

    def remake(num_envs: int = 1, **options: Any) -> Any:
        # `make_vec` passes 1 where its caller gave no number.
        size: dict[str, Any] = {} if num_envs == 1 else {"num_envs": num_envs}
        return make_either_kind(**arguments_in(name) | size | options)

    return remake
