"""What a family's compat.py builds on, to translate its tasks for `envpool2.compat`."""

import dataclasses
import functools
import math
from typing import Any, ClassVar

import numpy as np

from envpool2._spec.arguments import check_integer
from envpool2._spec.family import Family
from envpool2._spec.fields import Field, StepResult
from envpool2._spec.resolved import ResolvedSpec

# EnvPool's max_episode_steps where there is none.
NO_LIMIT = 2**31 - 1


def unbounded(name: str, dtype: type, *shape: int) -> Field:
    low, high = (-np.inf, np.inf)
    if np.issubdtype(dtype, np.integer):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return Field(name, np.dtype(dtype), shape, np.array([low]), np.array([high]), False, False)


def bounded(field: Field, low: int, high: int, discrete: bool = False) -> Field:
    return dataclasses.replace(field, low=np.array([low]), high=np.array([high]), discrete=discrete)


def cast(xp: Any, array: Any, dtype: Any) -> Any:
    # To JAX, `float` is the widest that its x64 setting allows.
    return xp.asarray(array, float if dtype == np.float64 else dtype)


def require_default(task_id: str, name: str, value: Any, default: Any) -> None:
    if not _is_same(value, default):
        raise ValueError(
            f"envpool2 has {task_id} only with EnvPool's default {name}={default!r}, got {value!r}"
        )


def _is_same(value: Any, default: Any) -> bool:
    if isinstance(default, float) and isinstance(value, float | np.floating):
        return math.isclose(value, default, rel_tol=1e-6)  # EnvPool holds some as float32.
    return bool(np.array_equal(value, default))


class Translation:
    """Translates one task between EnvPool's terms and envpool2's.

    A family that EnvPool has too sets `TRANSLATION` in its compat.py to a subclass, which names
    EnvPool's ids, options and results where they are not envpool2's.

    Results are translated with NumPy or with jax.numpy as `xp`.
    """

    # Whether the renderer takes `width`, `height` and `camera_id`.
    has_camera: ClassVar[bool] = False
    # EnvPool's options that come with `from_pixels`. Without any, the task does not take it.
    pixel_defaults: ClassVar[dict[str, Any]] = {}
    discounts_at_time_limit: ClassVar[bool] = True
    least_episode_steps: ClassVar[int] = 1
    # The nearest task, for each id of EnvPool's whose rules envpool2 does not have.
    nearest_tasks: ClassVar[dict[str, str]] = {}

    @classmethod
    def envpool_ids(cls, native_id: str) -> list[str]:
        """The ids under which EnvPool has the same simulator as this task."""
        return [native_id]

    def __init__(self, family: Family, task_id: str, native_id: str) -> None:
        self._family = family
        self.task_id = task_id
        self.native_id = native_id
        self.from_pixels = False

    def honoured(self) -> dict[str, Any]:
        """EnvPool's options that may have any value, with their defaults."""
        threshold = self._usual.reward_threshold
        limit = {"max_episode_steps": self._usual.max_episode_steps or NO_LIMIT}
        return limit if threshold is None else limit | {"reward_threshold": threshold}

    def fixed(self) -> dict[str, Any]:
        """EnvPool's options that must keep their defaults."""
        return {}

    def native_options(self) -> dict[str, Any]:
        """What `config` means to `envpool2.make`."""
        return {name: self.config[name] for name in self.config if name in self._usual.options} | {
            "max_episode_steps": self.config["max_episode_steps"]
        }

    def configure(self, given: dict[str, Any], pool: dict[str, Any]) -> None:
        """`given` has the task's options, and `pool` those of `envpool2.make`."""
        fixed = self.fixed()
        for name in fixed.keys() & given.keys():
            require_default(self.task_id, name, given[name], fixed[name])
        self.config = self.honoured() | given | fixed
        limit = self.config["max_episode_steps"]
        check_integer("max_episode_steps", limit, self.least_episode_steps, NO_LIMIT)
        self.native = ResolvedSpec(self.native_id, pool | self.native_options(), self._family)
        self.observation_fields = self._observation_fields()
        self.action_field = self._action_field()
        self.info_fields = self._info_fields()

    def translate(self, xp: Any, results: StepResult) -> StepResult:
        obs, reward, terminated, truncated, info = results
        env_id = info["env_id"]
        translated = {"env_id": env_id, "players": {"env_id": env_id.copy()}}
        if self.info_fields:
            values = self._info(xp, obs, reward, info)
            for field in self.info_fields:
                translated[field.path] = cast(xp, values[field.path], field.dtype)
        translated["elapsed_step"] = self._elapsed_step(info)
        terminated, truncated = self._flags(terminated, truncated, translated["elapsed_step"])
        reward = self._reward(reward, info).astype(np.float32)
        return self._observation(xp, obs), reward, terminated, truncated, translated

    @functools.cached_property
    def _usual(self) -> ResolvedSpec:
        return ResolvedSpec(self.native_id, {}, self._family)

    def _native_defaults(self, *names: str) -> dict[str, Any]:
        return {name: self._usual.options[name] for name in names if name in self._usual.options}

    def _observation_fields(self) -> list[Field]:
        """One without a path, or one for each key of a dict."""
        return [_with_int32(field) for field in self.native.observation.fields]

    def _action_field(self) -> Field:
        return _with_int32(self.native.action.fields[0])

    def _info_fields(self) -> list[Field]:
        return []

    def _observation(self, xp: Any, obs: Any) -> Any:
        if isinstance(obs, dict):
            return {
                each.path: cast(xp, obs[each.path], each.dtype) for each in self.observation_fields
            }
        return cast(xp, obs, self.observation_fields[0].dtype)

    def _info(self, xp: Any, obs: Any, reward: Any, info: dict[str, Any]) -> dict[str, Any]:
        """A value for each of `info_fields`."""
        return info

    def _reward(self, reward: Any, info: dict[str, Any]) -> Any:
        return reward

    def _elapsed_step(self, info: dict[str, Any]) -> Any:
        return info["elapsed_step"]

    def _flags(self, terminated: Any, truncated: Any, elapsed_step: Any) -> tuple[Any, Any]:
        """Whatever ends an episode on its last allowed step, EnvPool calls it only truncated."""
        done = terminated | truncated
        is_last = elapsed_step >= self.config["max_episode_steps"]
        return done & ~is_last, done & is_last


def _with_int32(field: Field) -> Field:
    return dataclasses.replace(field, dtype=np.dtype(np.int32)) if field.discrete else field
