"""A pool as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from envpool2._host.vector_env import PoolEnv, attributes_of, host_pool
from envpool2._spec.extras import install_command

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import base_vec_env as _base
except ModuleNotFoundError as error:
    raise ImportError(f"envpool2.sb3 needs Stable-Baselines3: {install_command('sb3')}") from error

__all__ = ["PoolVecEnv"]

_FINAL_KEYS = ("final_obs", "final_info")


class PoolVecEnv(_base.VecEnv):
    """Wraps a pool of `envpool2.make` or `from_gymnasium` with `autoreset_mode="SameStep"`."""

    def __init__(self, pool: PoolEnv) -> None:
        if not isinstance(pool, PoolEnv):
            raise TypeError(f"expected a pool of envpool2.make or from_gymnasium, got {pool!r}")
        if pool.agents:
            raise ValueError("a VecEnv has one agent in each env: use the PettingZoo adapter")
        if pool.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
            raise ValueError(
                "a VecEnv resets an env in the step that ends its episode: "
                'make the pool with autoreset_mode="SameStep"'
            )
        if pool.batch_size != pool.num_envs:
            raise ValueError("a VecEnv steps all envs together: make the pool without batch_size")
        self._pool = pool
        self._actions: Any = None
        super().__init__(pool.num_envs, pool.single_observation_space, pool.single_action_space)
        self.metadata["render_fps"] = pool.metadata["render_fps"]
        self.spec = pool.spec

    def reset(self) -> Any:
        if any(self._options):
            for i, (seed, options) in enumerate(zip(self._seeds, self._options, strict=True)):
                self._pool.reset(seed=[seed], options=options or None, env_id=[i])
            obs, info = self._pool.reset(options={"reset_mask": np.zeros(self.num_envs, bool)})
        else:
            obs, info = self._pool.reset(seed=self._seeds)
        self.reset_infos = _rows(info, np.arange(self.num_envs))
        self._reset_seeds()
        self._reset_options()
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> _base.VecEnvStepReturn:
        if self._actions is None:
            raise RuntimeError("step_wait needs a call of step_async first")
        actions, self._actions = self._actions, None
        obs, reward, terminated, truncated, info = self._pool.step(
            _in_dtype(actions, self.action_space)
        )
        done = terminated | truncated
        infos = _rows(info, np.arange(self.num_envs))
        ended = np.flatnonzero(done)
        if len(ended):
            for i, last in zip(ended, _rows(info["final_info"], ended), strict=True):
                self.reset_infos[i] = infos[i]
                infos[i] = last | {"terminal_observation": info["final_obs"][i]}
        for row, is_cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            row["TimeLimit.truncated"] = is_cut_short
        return obs, reward.astype(np.float32), done, infos

    def close(self) -> None:
        self._pool.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        frames = self._pool.render() if self._pool.render_mode else None
        return frames or [None] * self.num_envs

    def has_attr(self, attr_name: str) -> bool:
        return all(attributes_of(self._pool).has(attr_name, self._ids(None)))

    def get_attr(self, attr_name: str, indices: _base.VecEnvIndices = None) -> list[Any]:
        """An attribute of Python envs, a parameter of native ones, or an option of either."""
        ids, spec = self._ids(indices), self._pool.spec
        try:
            return attributes_of(self._pool).get(attr_name, ids)
        except AttributeError:
            if spec is None or attr_name not in spec.kwargs:
                raise
            return [spec.kwargs[attr_name]] * len(ids)

    def set_attr(self, attr_name: str, value: Any, indices: _base.VecEnvIndices = None) -> None:
        """Sets an attribute of Python envs, or a parameter of native ones."""
        ids, pool = self._ids(indices), self._pool
        if attr_name in pool.param_spec:  # Which may also have a value for each env.
            pool.set_params({attr_name: value}, ids)
        else:
            attributes_of(pool).set(attr_name, [value] * len(ids), ids)

    def env_method(
        self, method_name: str, *args: Any, indices: _base.VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls a method of Python envs. Native ones have only "render"."""
        return attributes_of(self._pool).call(method_name, args, kwargs, self._ids(indices))

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: _base.VecEnvIndices = None
    ) -> list[bool]:
        ids = self._ids(indices)
        # Told of a Monitor whose info is not carried, evaluate_policy would wait for it forever.
        places = host_pool(self._pool).spec.nested_info.values()
        if wrapper_class is Monitor and ("episode", "r") not in places:
            return [False] * len(ids)
        return attributes_of(self._pool).is_wrapped(wrapper_class, ids)

    def _ids(self, indices: _base.VecEnvIndices) -> list[int]:
        every = range(self.num_envs)
        return [every[i] for i in self._get_indices(indices)]


def _in_dtype(actions: Any, space: gymnasium.Space) -> Any:
    """Policies give floats for a MultiBinary or an integer Box."""
    if space.dtype is None or space.dtype.kind not in "biu":
        return actions
    values = np.asarray(actions)
    if values.dtype.kind != "f" or not np.isfinite(values).all():  # The pool refuses NaN.
        return actions
    return np.rint(values).astype(np.int64)


def _rows(info: dict[Any, Any], ids: np.ndarray, is_outermost: bool = True) -> list[dict[Any, Any]]:
    """A dict for each of `ids`, with the keys that Gymnasium's masks give that env."""
    rows: list[dict[Any, Any]] = [{} for _ in ids]
    for key, column in info.items():
        if f"_{key}" not in info or (is_outermost and key in _FINAL_KEYS):
            continue
        if isinstance(column, dict):
            values = _rows(column, ids, is_outermost=False)
        else:
            values = column[ids].tolist() if column.ndim == 1 else column[ids]
        for row, value, is_present in zip(rows, values, info[f"_{key}"][ids].tolist(), strict=True):
            if is_present:
                row[key] = value
    return rows
