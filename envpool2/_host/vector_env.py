"""The Gymnasium facade."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from envpool2._host import inputs as _host_inputs
from envpool2._host import pickling
from envpool2._host import results as _host_results
from envpool2._host.rendering import Painter
from envpool2._host.results import StepResult
from envpool2._host.start import start_pool
from envpool2._spec import params as _params
from envpool2._spec.arguments import check_states, is_integer
from envpool2._spec.config import RENDER_MODES, PoolSpec
from envpool2._spec.seeds import host_seeds

if TYPE_CHECKING:
    from envpool2._xla.functions import XlaFunctions
    from envpool2._xla.lease import Lease


class PoolEnv(VectorEnv):
    """A pool of native envs. Made by `envpool2.make`."""

    def __init__(self, spec: PoolSpec) -> None:
        self._pool_spec = spec
        self._painter: Painter | None = None
        self._pool = start_pool(spec)
        self._needs_finishing = _host_results.needs_finishing(spec)
        self._lease: Lease | None = None
        self.num_envs = spec.num_envs
        self.batch_size = spec.batch_size
        self.single_observation_space = spec.single_observation_space
        self.single_action_space = spec.single_action_space
        self.param_spec = spec.param_spec
        self.render_mode = spec.render_mode
        self.metadata = {
            "autoreset_mode": spec.autoreset_mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": spec.render_fps,
        }
        self.spec = EnvSpec(
            spec.task_id,
            reward_threshold=spec.reward_threshold,
            max_episode_steps=spec.max_episode_steps,
            kwargs=dict(spec.options),
        )

    @functools.cached_property
    def observation_space(self) -> spaces.Space:  # type: ignore[override]
        return self._pool_spec.observation_space

    @functools.cached_property
    def action_space(self) -> spaces.Space:  # type: ignore[override]
        return self._pool_spec.action_space

    def reset(
        self, *, seed: Any = None, options: Mapping[str, Any] | None = None, env_id: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Resets all envs, those of `env_id`, or those of `options["reset_mask"]`.

        An int seed `s` gives env `i` the seed `s + i`. A list has one seed, or None, per row.
        """
        self._begin_call()
        ids = _host_inputs.env_id_array(env_id)
        rows = self._rows(ids)
        mask, values = _host_inputs.reset_arguments(options, self._pool_spec.reset_options, rows)
        seeds, has_seed = host_seeds(seed, rows)
        obs, *_, info = self._finish(self._pool.reset(ids, mask, seeds, has_seed, values))
        if is_integer(seed):
            super().reset(seed=int(seed))
        if self.render_mode == "human":
            self._show(info)
        return obs, info

    def step(self, actions: Any, env_id: Any = None) -> StepResult:
        """Steps all envs, or those of `env_id`. With a `batch_size`, it is `send` and `recv`."""
        if self._lease is not None:
            self._lease.wait_for_xla()
        results = self._pool.try_step(actions) if env_id is None else None
        if results is None:
            self._pool.require_open()
            results = self._pool.step(*self._orders(actions, env_id))
        if self.render_mode == "human":
            self._show(results[-1])
        return self._finish(results) if self._needs_finishing else results

    def async_reset(self) -> None:
        """Starts a reset of all envs, whose results `recv` gives."""
        self._begin_call()
        self._pool.async_reset()

    def send(self, action: Any, env_id: Any = None) -> None:
        """Starts a step of the envs of `env_id`, by default those of the last batch received."""
        self._begin_call()
        self._pool.send(*self._orders(action, env_id))

    def recv(self) -> StepResult:
        """Waits for the first `batch_size` envs to finish. `info["env_id"]` names them."""
        self._begin_call()
        results = self._pool.recv()
        if self.render_mode == "human":
            self._show(results[-1])
        return self._finish(results)

    def get_state(self, env_id: Any = None) -> np.ndarray:
        """A row of bytes for each env, which holds all that its future depends on."""
        self._begin_call()
        return self._pool.get_state(_host_inputs.env_id_array(env_id))

    def set_state(self, state: Any, env_id: Any = None) -> tuple[Any, dict[str, Any]]:
        """Loads rows of `get_state`, of any pool with the same task and options, like a reset."""
        self._begin_call()
        ids = _host_inputs.env_id_array(env_id)
        states = _host_inputs.to_numpy(state)
        check_states(states, (self._rows(ids),), self._pool_spec.state_bytes)
        obs, *_, info = self._finish(self._pool.set_state(np.ascontiguousarray(states), ids))
        return obs, info

    def get_params(self, env_id: Any = None) -> dict[str, np.ndarray]:
        """The values of `param_spec`, with a row for each env."""
        self._begin_call()
        flat = self._pool.get_params(_host_inputs.env_id_array(env_id))
        return _params.by_name(flat, self._pool_spec._params)

    def set_params(self, params: Mapping[str, Any], env_id: Any = None) -> None:
        """Sets parameters by name, to one value or one per env. Resets keep them."""
        self._begin_call()
        ids = _host_inputs.env_id_array(env_id)
        arrays = _params.host_arrays(params, self._pool_spec._params, self._rows(ids))
        self._pool.set_params(arrays, ids)

    def render(self, env_id: Any = None) -> tuple[np.ndarray, ...] | None:
        """A frame for each env, or with `render_mode="human"` a window that shows them."""
        self._begin_call()
        if self.render_mode is None:
            raise RuntimeError('render needs a pool made with render_mode="rgb_array" or "human"')
        if self._painter is None:
            self._painter = Painter(self._pool_spec)
        return self._painter.render(self.get_state(env_id))

    def xla(self, *, strict: bool = False) -> XlaFunctions:
        """The pool inside JAX: `handle, recv, send, step`, and `.reset`.

        With `strict`, passing a handle that a call has already taken is an error.
        """
        from envpool2._xla.functions import XlaFunctions
        from envpool2._xla.lease import Lease

        self._begin_call()
        if self._lease is None:
            self._lease = Lease(self._pool)
        return XlaFunctions(self._pool_spec, self._lease, strict)

    def close_extras(self, **kwargs: Any) -> None:
        if self._lease is not None:
            self._lease.wait_for_xla()
        self._pool.close()
        if self._painter is not None:
            self._painter.close()

    def __reduce__(self) -> tuple[Any, ...]:
        self._begin_call()
        return pickling.restore, (pickling.take_image(self),)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _begin_call(self) -> None:
        self._pool.require_open()
        if self._lease is not None:
            self._lease.wait_for_xla()

    def _rows(self, ids: np.ndarray | None) -> int:
        return self.num_envs if ids is None else len(ids)

    def _show(self, info: dict[str, Any]) -> None:
        self.render(info["env_id"])

    def _orders(self, action: Any, env_id: Any) -> tuple[list[np.ndarray], np.ndarray | None]:
        ids = _host_inputs.env_id_array(env_id)
        rows = self._pool.default_rows() if ids is None else len(ids)
        return _host_inputs.action_arrays(action, self._pool_spec._action, rows), ids

    def _finish(self, results: StepResult) -> StepResult:
        return _host_results.finish(self._pool_spec, results) if self._needs_finishing else results
