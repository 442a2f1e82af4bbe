"""Finishes the core's results where Gymnasium's form is more than flat arrays."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from envpool2._spec import PoolSpec

StepResult = tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]


def needs_finishing(spec: PoolSpec) -> bool:
    return (
        spec._observation.is_nested
        or spec.autoreset_mode == AutoresetMode.SAME_STEP
        or any(field.step_only for field in spec._info.fields)
    )


def finish(spec: PoolSpec, results: tuple[Any, ...]) -> StepResult:
    obs, reward, terminated, truncated, info = results
    if spec._observation.is_nested:
        obs = spec._observation.nest(obs)
    _mask_step_only_info(spec, info)
    final_view = info.pop(None, None)
    if final_view is not None:
        _add_final_values(spec, info, final_view, terminated | truncated)
    return obs, reward, terminated, truncated, info


def _mask_step_only_info(spec: PoolSpec, info: dict[str, Any]) -> None:
    for field in spec._info.fields:
        if field.step_only:
            stepped = info[f"_{field.path}"] = info["elapsed_step"] != 0
            if not stepped.any():
                del info[field.path], info[f"_{field.path}"]


def _add_final_values(
    spec: PoolSpec, info: dict[str, Any], view: list[np.ndarray], ended: np.ndarray
) -> None:
    if not ended.any():
        return
    elapsed_step, episode_return, *fields = view
    num_observed = len(spec._observation.fields)
    final_obs = np.full(len(ended), None, object)
    for row in np.flatnonzero(ended):
        # Copied, so that one kept row does not keep its whole batch.
        final_obs[row] = spec._observation.nest(
            [leaf[row].copy() for leaf in fields[:num_observed]]
        )

    values = {
        "env_id": info["env_id"].copy(),
        "elapsed_step": elapsed_step,
        "episode_return": episode_return,
    }
    values.update(
        zip((field.path for field in spec._info.fields), fields[num_observed:], strict=True)
    )
    final_info: dict[str, np.ndarray] = {}
    for key, array in values.items():
        array[~ended] = 0
        final_info |= {key: array, f"_{key}": ended.copy()}
    info.update(
        final_obs=final_obs, _final_obs=ended, final_info=final_info, _final_info=ended.copy()
    )
