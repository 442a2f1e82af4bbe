"""The Gymnasium facade."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from envpool2._host import inputs, pickling
from envpool2._host import results as host_results
from envpool2._host.action_spaces import with_rows
from envpool2._host.attributes import Attributes, NativeAttributes
from envpool2._host.env_spec import env_spec
from envpool2._host.pool import HostPool
from envpool2._host.rendering import PoolRenderer
from envpool2._spec import params as _params
from envpool2._spec.arguments import check_state_dtype, check_states, is_integer, to_numpy
from envpool2._spec.fields import StepResult
from envpool2._spec.options import RENDER_MODES
from envpool2._spec.resolved import ResolvedSpec
from envpool2._spec.seeds import host_seeds

if TYPE_CHECKING:
    from envpool2._xla.functions import XlaFunctions


class PoolEnv(VectorEnv):
    """A pool of envs. Made by `make`, `make_multi_agent` or `from_gymnasium`, not directly."""

    def __init__(self, spec: ResolvedSpec) -> None:
        self._host = HostPool(spec)
        self._renderer = PoolRenderer(spec)
        self._try_step = self._host.native.try_step  # Bound once: cheap envs notice the cost.
        self._needs_finishing = host_results.needs_finishing(spec)
        self.num_envs = spec.num_envs
        self.batch_size = spec.batch_size
        self.is_async = spec.batch_size < spec.num_envs
        self.single_observation_space = spec.single_observation_space
        self.single_action_space = spec.single_action_space
        self.agents = spec.agents
        self.observation_spaces = spec.observation_spaces
        self.action_spaces = spec.action_spaces
        self.autoreset_mode = spec.autoreset_mode
        self.param_spec = spec.param_spec
        self.field_spec = spec.field_spec
        self.writable_fields = tuple(spec.state.writable)
        self.render_mode = spec.render_mode
        self.metadata = {
            "autoreset_mode": spec.autoreset_mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": spec.render_fps,
        }
        self.spec = env_spec(spec)

    @functools.cached_property
    def observation_space(self) -> spaces.Space:  # type: ignore[override]
        return self._host.spec.observation_space

    @functools.cached_property
    def action_space(self) -> spaces.Space:  # type: ignore[override]
        return with_rows(self._host.spec.action_space, self.single_action_space)

    @functools.cached_property
    def model(self) -> Any:
        """MuJoCo-v0's `mujoco.MjModel`, for names and sizes. Changing it changes no env."""
        return self._host.spec.family.model(self._host.spec.options)

    def reset(
        self, *, seed: Any = None, options: Mapping[str, Any] | None = None, env_id: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Resets all envs, those of `env_id`, or those of `options["reset_mask"]`.

        An int seed `s` gives env `i` the seed `s + i`. A list has one seed, or None, per row.
        """
        self._host.begin_call()
        ids = inputs.env_id_array(env_id)
        rows = self._rows(ids)
        mask, values = inputs.reset_arguments(options, self._host.spec.reset_options, rows)
        seeds, has_seed = host_seeds(seed, rows)
        obs, *_, info = self._finish(self._host.native.reset(ids, mask, seeds, has_seed, values))
        if is_integer(seed):
            super().reset(seed=int(seed))
        if self.render_mode == "human":
            self._show(info)
        return obs, info

    def step(self, actions: Any, env_id: Any = None) -> StepResult:
        """Steps all envs, or those of `env_id`. With a `batch_size`, it is `send` and `recv`."""
        if self._host.keep_alive is not None:
            self._host.keep_alive.wait_for_xla()
        results = self._try_step(actions) if env_id is None else None
        if results is None:
            self._host.native.require_open()
            results = self._host.native.step(*self._host.actions_with_ids(actions, env_id))
        if self.render_mode == "human":
            self._show(results[-1])
        return self._finish(results) if self._needs_finishing else results

    def async_reset(self) -> None:
        """Starts a reset of all envs, whose results `recv` gives."""
        self._host.begin_call()
        self._host.native.async_reset()

    def send(self, action: Any, env_id: Any = None) -> None:
        """Starts a step of the envs of `env_id`, by default those of the last batch received."""
        self._host.begin_call()
        self._host.native.send(*self._host.actions_with_ids(action, env_id))

    def recv(self) -> StepResult:
        """Waits for the first `batch_size` envs to finish. `info["env_id"]` names them."""
        self._host.begin_call()
        results = self._host.native.recv()
        if self.render_mode == "human":
            self._show(results[-1])
        return self._finish(results)

    def get_state(self, env_id: Any = None) -> np.ndarray:
        """A row of bytes for each env, which holds all that its future depends on."""
        self._host.begin_call()
        return self._host.native.get_state(inputs.env_id_array(env_id))

    def set_state(
        self, state: Any, env_id: Any = None, seed: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Loads rows of `get_state`, of any pool with the same task and options, like a reset.

        With `seed`, given as to `reset`, the envs get new random streams from here on.
        """
        self._host.begin_call()
        states = to_numpy(state)
        check_state_dtype(states)
        ids = inputs.env_id_array(env_id)
        rows = self._rows(ids)
        check_states(states, (rows,), self._host.spec.state_bytes)
        seeds, has_seed = (None, None) if seed is None else host_seeds(seed, rows)
        loaded = self._host.native.set_state(np.ascontiguousarray(states), ids, seeds, has_seed)
        obs, *_, info = self._finish(loaded)
        return obs, info

    def get_fields(self, names: Iterable[str], env_id: Any = None) -> dict[str, np.ndarray]:
        """Parts of the envs' states that `field_spec` names, with a row for each env."""
        self._host.begin_call()
        ids = inputs.env_id_array(env_id)
        wanted = self._host.spec.state.to_read(names)
        arrays = {
            each.index: np.empty((self._rows(ids), *each.field.shape), each.field.dtype)
            for each in wanted
        }
        self._host.native.get_fields(arrays, ids)
        return {each.field.path: arrays[each.index] for each in wanted}

    def set_fields(
        self, values: Mapping[str, Any], env_id: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Sets some of `writable_fields`, to one value or one per env. The episodes go on."""
        self._host.begin_call()
        ids = inputs.env_id_array(env_id)
        arrays = {
            each.index: each.host_values(values[each.field.path], (self._rows(ids),))
            for each in self._host.spec.state.to_write(values)
        }
        obs, *_, info = self._finish(self._host.native.set_fields(arrays, ids))
        return obs, info

    def get_params(self, env_id: Any = None) -> dict[str, np.ndarray]:
        """The values of `param_spec`, with a row for each env."""
        self._host.begin_call()
        flat = self._host.native.get_params(inputs.env_id_array(env_id))
        return _params.by_name(flat, self._host.spec.param_fields)

    def set_params(self, params: Mapping[str, Any], env_id: Any = None) -> None:
        """Sets parameters by name, to one value or one per env. Resets keep them."""
        self._host.begin_call()
        ids = inputs.env_id_array(env_id)
        arrays = _params.host_arrays(params, self._host.spec.param_fields, self._rows(ids))
        self._host.require_memory_for_params(self._rows(ids))
        self._host.native.set_params(arrays, ids)

    def render(self, env_id: Any = None) -> tuple[np.ndarray, ...] | None:
        """A frame for each env, or with `render_mode="human"` a window that shows them."""
        self._host.begin_call()
        if self.render_mode is None:
            raise RuntimeError('render needs a pool made with render_mode="rgb_array" or "human"')
        return self._renderer.render(self._host, inputs.env_id_array(env_id))

    def failures(self) -> list[tuple[int, str]]:
        """With `on_error="truncate"`, the last 256 failures as `(env_id, cause)`, oldest first."""
        self._host.wait_for_xla()
        return self._host.native.failures()

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each Python env, or reads an attribute.

        Native envs have `render`, their parameters and their options.
        """
        return tuple(self._attributes().call(name, args, kwargs, range(self.num_envs)))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """`call` without arguments, as in Gymnasium."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute of each Python env, or a parameter of each native env.

        A list or a tuple has a value for each env. Anything else is the value for all.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(
                f"expected one value for each of {self.num_envs} envs, got {len(values)}"
            )
        self._attributes().set(name, values, range(self.num_envs))

    def xla(self, *, strict: bool = False) -> XlaFunctions:
        """The pool inside JAX: `handle, recv, send, step`, and `.reset`.

        With `strict`, passing a handle that a call has already taken is an error.
        """
        from envpool2._xla.functions import XlaFunctions

        self._host.begin_call()
        return XlaFunctions(self._host.spec, self._host.open_to_xla(), strict)

    def close_extras(self, **kwargs: Any) -> None:
        if self._host.keep_alive is not None:
            self._host.keep_alive.wait_before_close()
        self._host.native.close()
        self._renderer.close()

    def __reduce__(self) -> tuple[Any, ...]:
        self._host.begin_call()
        return restore, (pickling.take_snapshot(self._host),)

    def __len__(self) -> int:
        return self.num_envs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _rows(self, ids: np.ndarray | None) -> int:
        return self.num_envs if ids is None else len(ids)

    def _attributes(self) -> Attributes:
        return NativeAttributes(self)

    def _show(self, info: dict[str, Any]) -> None:
        self.render(info["env_id"])

    def _finish(self, results: StepResult) -> StepResult:
        return host_results.finish(self._host.spec, results) if self._needs_finishing else results


def host_pool(env: PoolEnv) -> HostPool:
    """The inside of an env, for the package's other modules."""
    return env._host  # noqa: SLF001


def attributes_of(env: PoolEnv) -> Attributes:
    """For adapters, whose calls name their envs."""
    return env._attributes()  # noqa: SLF001


def restore(snapshot: dict[str, Any]) -> PoolEnv:
    env = PoolEnv(pickling.spec_of_snapshot(snapshot))
    pickling.load_snapshot(host_pool(env), snapshot)
    return env


# Pickles outlive the layout of the package, so they name a module that never moves.
restore.__module__ = "envpool2._pickling"
