"""Finishes the core's results where Gymnasium's form is more than flat arrays."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from envpool2._spec.columns import by_part
from envpool2._spec.fields import StepResult
from envpool2._spec.resolved import ResolvedSpec


def needs_finishing(spec: ResolvedSpec) -> bool:
    return (
        spec.observation.is_nested
        or spec.autoreset_mode == AutoresetMode.SAME_STEP
        or any(field.step_only or field.path[0] == "_" for field in spec.info_fields)
    )


def finish(spec: ResolvedSpec, results: tuple[Any, ...]) -> StepResult:
    obs, reward, terminated, truncated, info = results
    if spec.observation.is_nested:
        obs = spec.observation.nest(obs)
    _mask_absent_info(spec, info)
    final_view = info.pop(None, None)
    if final_view is not None:
        ended = info["done"].copy() if spec.agents else terminated | truncated
        _add_final_values(spec, info, final_view, ended)
    return obs, reward, terminated, truncated, info


def _mask_absent_info(spec: ResolvedSpec, info: dict[str, Any]) -> None:
    """A field named `_key` is the task's own mask of `key`."""
    for field in spec.info_fields:
        if field.step_only:
            mask = f"_{field.path}"
            info[mask] = info.get(mask, False) & spec.has_step_info(field.path, info)
            _drop_if_absent(info, field.path)
        elif field.path[0] == "_":
            del info[f"_{field.path}"]
            _drop_if_absent(info, field.path[1:])


def _drop_if_absent(info: dict[str, Any], key: str) -> None:
    if f"_{key}" in info and not info[f"_{key}"].any():
        del info[f"_{key}"]
        info.pop(key, None)


def _add_final_values(
    spec: ResolvedSpec, info: dict[str, Any], view: list[np.ndarray], ended: np.ndarray
) -> None:
    if not ended.any():
        return
    final = by_part([column for column in spec.columns if column.is_final], view)
    leaves = final["final_obs"].values()
    final_obs = np.full(len(ended), None, object)
    for row in np.flatnonzero(ended):
        # Copied, so that one kept row does not keep its whole batch.
        final_obs[row] = spec.observation.nest([leaf[row].copy() for leaf in leaves])

    values = {"env_id": info["env_id"].copy()} | final["final_info"]
    final_info: dict[str, np.ndarray] = {}
    for key, array in values.items():
        array[~ended] = 0
        final_info[key] = array
        if key[0] == "_":
            _drop_if_absent(final_info, key[1:])
        else:
            final_info[f"_{key}"] = ended.copy()
    info.update(
        final_obs=final_obs, _final_obs=ended, final_info=final_info, _final_info=ended.copy()
    )
