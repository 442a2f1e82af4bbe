"""What `env.xla()` returns."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2 import _core
from envpool2._spec.columns import by_part
from envpool2._spec.resolved import ResolvedSpec
from envpool2._xla import named_fields, operands, primitives, sharding, sharp_bits
from envpool2._xla.keep_alive import KeepAlive
from envpool2._xla.operands import ArrayType, Rows
from envpool2._xla.registration import choose_callback

Step = tuple[Any, jax.Array, jax.Array, jax.Array, dict[str, Any]]


class XlaFunctions:
    """A pool's handle and its calls. Unpacks to `handle, recv, send, step`.

    The handle has one row per env, and a call acts on the envs whose rows it is given.
    """

    def __init__(self, spec: ResolvedSpec, keep_alive: KeepAlive, strict: bool) -> None:
        self._spec = spec
        self._keep_alive = keep_alive
        self._strict = strict
        self._is_async = spec.batch_size < spec.num_envs
        self._signature = spec.task.signature(spec.autoreset, spec.error_mode)
        self._by_callback = choose_callback()
        self._handle = self._issue()

    @property
    def handle(self) -> jax.Array:
        """A row for each env. If it has been donated, this gives a new one."""
        is_concrete = isinstance(self._handle, jax.Array) and not isinstance(
            self._handle, jax.core.Tracer
        )
        if is_concrete and self._handle.is_deleted():
            self._handle = self._issue()
        return self._handle

    @handle.setter
    def handle(self, handle: jax.Array) -> None:
        self._handle = handle

    def __iter__(self) -> Iterator[Any]:
        return iter((self.handle, self.recv, self.send, self.step))

    def reset(
        self, handle: jax.Array, seed: Any = None, mask: Any = None
    ) -> tuple[jax.Array, tuple[Any, dict[str, Any]]]:
        """Resets the envs whose `mask` is true, and gives `(obs, info)` for all rows.

        A scalar seed `s` gives env `i` the seed `s + i`, an array gives one per row, and a
        JAX key gives independent streams.
        """
        handle = operands.handle(handle)
        rows = handle.shape[:-1]
        extras, inputs = self._mask_and_seeds(handle, mask, seed)
        handle, *columns = self._call("reset", extras, rows, handle, inputs)
        obs, *_, info = self._assemble(columns)
        return handle, (obs, info)

    def step(
        self, handle: jax.Array, action: Any, env_id: Any = None, mask: Any = None
    ) -> tuple[jax.Array, Step]:
        """Gives `(obs, reward, terminated, truncated, info)`; with a `batch_size`, as `recv`.

        A row whose `mask` is false shows its current observation, reward 0 and no flag.
        """
        if self._is_async and mask is not None:
            raise ValueError("an async pool's step takes no mask: choose the envs with env_id")
        handle = operands.handle(handle)
        extras, rows, inputs = self._action_operands(handle, action, env_id, mask)
        if self._is_async:
            rows = (self._spec.batch_size,)
        handle, *columns = self._call("step", extras, rows, handle, inputs)
        return handle, self._assemble(columns)

    def send(self, handle: jax.Array, action: Any, env_id: Any = None) -> jax.Array:
        """Starts a step of the envs of `env_id`, by default those of the last batch received."""
        handle = operands.handle(handle)
        extras, _, inputs = self._action_operands(handle, action, env_id, None)
        return self._call("send", extras, None, handle, inputs)[0]

    def recv(self, handle: jax.Array) -> tuple[jax.Array, Step]:
        """Waits for the first `batch_size` envs to finish. `info["env_id"]` names them."""
        handle = operands.handle(handle)
        handle, *columns = self._call("recv", 0, (self._spec.batch_size,), handle, [])
        return handle, self._assemble(columns)

    def get_state(self, handle: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Gives a row of bytes for each row of the handle."""
        self._require_snapshots()
        handle = operands.handle(handle)
        handle, state = self._call("get_state", 0, handle.shape[:-1], handle, [])
        return handle, state

    def set_state(
        self, handle: jax.Array, state: Any, mask: Any = None, seed: Any = None
    ) -> tuple[jax.Array, tuple[Any, dict[str, Any]]]:
        """Loads rows of `get_state`, and gives `(obs, info)` as `reset` does.

        Only the envs whose `mask` is true are loaded. With `seed`, given as to `reset`, they get
        new random streams from here on.
        """
        self._require_snapshots()
        handle = operands.handle(handle)
        rows = handle.shape[:-1]
        states = operands.states(
            state, rows, self._spec.state_bytes, self._spec.task.state_version()
        )
        extras, inputs = self._mask_and_seeds(handle, mask, seed)
        handle, *columns = self._call("set_state", extras, rows, handle, [*inputs, states])
        obs, *_, info = self._assemble(columns)
        return handle, (obs, info)

    def get_fields(
        self, handle: jax.Array, names: Iterable[str]
    ) -> tuple[jax.Array, dict[str, jax.Array]]:
        """Gives the fields of the pool's `field_spec` that have these names, for each row."""
        self._require_snapshots()
        handle = operands.handle(handle)
        rows = handle.shape[:-1]
        reading = named_fields.Reading(self._spec.state, names, rows)
        handle, *values = self._call(
            "get_fields", 0, rows, handle, [reading.indices], columns=reading.types
        )
        return handle, reading.by_name(values)

    def set_fields(
        self, handle: jax.Array, values: Mapping[str, Any], mask: Any = None
    ) -> tuple[jax.Array, tuple[Any, dict[str, Any]]]:
        """Sets fields by name where `mask` is true, and gives `(obs, info)` for all rows."""
        self._require_snapshots()
        handle = operands.handle(handle)
        rows = handle.shape[:-1]
        extras, inputs = self._mask_and_seeds(handle, mask, None)
        inputs += named_fields.inputs_to_set(self._spec.state, values, rows)
        handle, *columns = self._call("set_fields", extras, rows, handle, inputs)
        obs, *_, info = self._assemble(columns)
        return handle, (obs, info)

    def set_params(
        self, handle: jax.Array, params: Mapping[str, Any], mask: Any = None
    ) -> jax.Array:
        """Sets parameters by name, to one value or one per row, where `mask` is true."""
        handle = operands.handle(handle)
        rows = handle.shape[:-1]
        extras, inputs = self._mask_and_seeds(handle, mask, None)
        inputs += operands.params(params, self._spec.param_fields, rows)
        return self._call("set_params", extras, None, handle, inputs)[0]

    def global_handle(self, mesh: jax.sharding.Mesh) -> jax.Array:
        """One handle for the pools of all processes, with its rows split over the whole mesh.

        Each process calls this, with the same number of envs per device. From then on a seed
        `s` gives the env in row `i` of the global handle the seed `s + i`.
        """
        self._keep_alive.wait_for_xla()
        handle, env_numbers = sharding.spread_rows(
            self._keep_alive.issuer.issue(self._strict), mesh
        )
        self._keep_alive.pool.set_env_numbers(env_numbers.tolist())
        return handle

    def _issue(self) -> jax.Array:
        if self._strict:
            self._keep_alive.wait_for_xla()  # Its rows count the calls so far.
        with jax.ensure_compile_time_eval():
            return jnp.asarray(self._keep_alive.issuer.issue(self._strict))

    def _require_snapshots(self) -> None:
        if self._spec.state_bytes == 0:
            raise RuntimeError(f"{self._spec.task_id} cannot save or load its state")

    def _mask_and_seeds(
        self, handle: jax.Array, mask: Any, seed: Any
    ) -> tuple[int, list[jax.Array]]:
        extras, inputs = 0, []
        if mask is not None:
            extras |= _core.HAS_MASK
            inputs.append(operands.mask(mask, handle.shape[:-1]))
        if seed is not None:
            seeds, plus_env_number = operands.seeds(seed, handle, self._spec.key_seed_bits)
            extras |= _core.HAS_SEED | (_core.SEED_PLUS_ENV_NUMBER if plus_env_number else 0)
            inputs.append(seeds)
        return extras, inputs

    def _action_operands(
        self, handle: jax.Array, action: Any, env_id: Any, mask: Any
    ) -> tuple[int, Rows, list[jax.Array]]:
        extras, inputs, choices_of_rows = 0, [], [handle.shape[:-1]]
        if env_id is not None:
            extras |= _core.HAS_ENV_ID
            inputs.append(operands.env_ids(env_id))
            choices_of_rows = [inputs[0].shape]
        elif self._is_async:
            # The last batch came from recv, or from a reset of all envs.
            choices_of_rows = [(self._spec.batch_size,), (self._spec.num_envs,)]
        if mask is not None:
            extras |= _core.HAS_MASK
            inputs.append(operands.mask(mask, choices_of_rows[0]))
        inputs += operands.actions(action, self._spec.action, choices_of_rows)
        return extras, choices_of_rows[0], inputs

    def _call(
        self,
        operation: str,
        extras: int,
        rows: Rows | None,
        handle: jax.Array,
        inputs: list[jax.Array],
        columns: tuple[ArrayType, ...] | None = None,
    ) -> list[jax.Array]:
        if columns is None:
            columns = () if rows is None else self._columns(operation)
        whole_pool = operation in ("send", "recv") or (operation == "step" and self._is_async)
        call = primitives.CallType(
            operation=operation,
            signature=self._signature,
            extras=extras,
            rows=rows or (),
            columns=columns,
            takes_whole_pool=whole_pool,
            by_callback=self._by_callback,
        )
        if whole_pool and handle.shape[:-1] != (self._spec.num_envs,):
            raise ValueError(
                f"{operation} takes the whole pool's handle, and cannot be vmapped or sharded: "
                f"expected {self._spec.num_envs} rows, got shape {handle.shape}"
            )
        sharp_bits.warn_if_debugging_nans()
        return primitives.bind(call, handle, *inputs)

    def _columns(self, operation: str) -> tuple[ArrayType, ...]:
        """In the order of the core's layout."""
        if operation == "get_state":
            return (((self._spec.state_bytes,), np.dtype(np.uint8)),)
        return tuple(operands.type_of(column.field) for column in self._spec.columns)

    def _assemble(self, columns: list[jax.Array]) -> Step:
        parts = by_part(self._spec.columns, columns)

        def observation(part: str) -> Any:
            return self._spec.observation.nest(list(parts[part].values()))

        def info_of(part: str) -> dict[str, Any]:
            shown = {key: value for key, value in parts[part].items() if key[0] != "_"}
            return {"env_id": parts["info"]["env_id"]} | self._spec.nest_info(shown)

        info = info_of("info")
        if "final_obs" in parts:
            info["final_obs"], info["final_info"] = observation("final_obs"), info_of("final_info")
        reward, terminated, truncated = (
            parts[name][name] for name in ("reward", "terminated", "truncated")
        )
        return observation("obs"), reward, terminated, truncated, info
