"""A pool's `spec`, from which `gymnasium.make_vec` makes another such pool."""

import ast
from typing import Any
from urllib.parse import quote, unquote

from gymnasium.envs.registration import EnvSpec

from envpool2._spec.resolved import ResolvedSpec


def env_spec(spec: ResolvedSpec) -> EnvSpec:
    """`kwargs` are the task's options alone, so that they suit the reference's `make` too.

    The rest is in the name of the entry point, which must be text for `to_json`.
    """
    pool = {name: each for name, each in spec.portable_options.items() if name not in spec.options}
    if spec.batch_size == spec.num_envs:
        del pool["batch_size"]
    arguments = quote(repr({"task_id": spec.task_id} | pool), safe=" ',{}/")
    return EnvSpec(
        spec.task_id,
        reward_threshold=spec.reward_threshold,
        max_episode_steps=spec.max_episode_steps,
        kwargs=dict(spec.options),
        vector_entry_point=f"envpool2._remake:{arguments}",
    )


def arguments_in(entry_point_name: str) -> dict[str, Any]:
    return ast.literal_eval(unquote(entry_point_name))
