"""Makes tasks known to `gymnasium.make_vec`, as "envpool2/<id>"."""

from collections.abc import Iterable

import gymnasium
from gymnasium.envs.registration import EnvSpec


def register(task_ids: Iterable[str]) -> None:
    """A name that is taken keeps its task. An id that Gymnasium does not allow is its error."""
    for task_id in task_ids:
        # An id has room for one namespace, so "ALE/Pong-v5" becomes "envpool2/ALE-Pong-v5".
        name = f"envpool2/{task_id.replace('/', '-')}"
        # gymnasium.register would scan the whole registry for each of hundreds of ids.
        spec = EnvSpec(name, vector_entry_point="envpool2:make", kwargs={"task_id": task_id})
        gymnasium.registry.setdefault(name, spec)
