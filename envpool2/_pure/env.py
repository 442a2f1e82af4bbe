"""What `make_pure` returns."""

import copy
import dataclasses
import functools
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from envpool2 import _core
from envpool2._host.vector_env import PoolEnv
from envpool2._pure import seeds
from envpool2._pure.state import State, StateType
from envpool2._registry.families import resolve
from envpool2._spec import machine
from envpool2._spec.columns import Column, by_part
from envpool2._spec.mixed import MIXED_ID, MixedSpec
from envpool2._spec.resolved import ResolvedSpec
from envpool2._xla import named_fields, operands
from envpool2._xla.functions import Step
from envpool2._xla.operands import ArrayType, Rows
from envpool2._xla.pure_primitive import PureCall, bind
from envpool2._xla.registration import choose_callback

View = tuple[Any, dict[str, Any]]

POOL_ONLY = {
    "num_envs": "the leading axes of a call's arguments give the number of envs",
    "batch_size": "its calls are never async",
    "seed": "give reset a key or a seed",
    "thread_affinity_offset": "all pure envs share their threads",
    "render_mode": "render always gives arrays",
    "on_error": "its faults are always data",
}
_ONE_TASK = (
    "a pure env has one task, since its envs have no ids to spread a list over: "
    "make a pure env for each task, or give the list to make"
)
_FAILED: ArrayType = ((), np.dtype(bool))


class PureEnv:
    """A task as pure JAX functions of a state. `make_pure` makes one.

    A call is for one env. Leading axes on its arguments, or `vmap`, make it one call on many.
    """

    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        if isinstance(task_id, list | tuple) or (task_id == MIXED_ID and "tasks" in options):
            raise TypeError(_ONE_TASK)
        for name in options.keys() & POOL_ONLY.keys():
            raise TypeError(f"a pure env has no option {name}: {POOL_ONLY[name]}")
        spec = self._spec = resolve(task_id, {"autoreset_mode": "SameStep"} | options)
        if isinstance(spec, MixedSpec):
            raise TypeError(f"{task_id} is a list of tasks, and {_ONE_TASK}")
        if spec.state_bytes == 0:
            raise ValueError(f"{task_id} cannot be a pure env, since it cannot save its state")
        if any(field.path == "failed" for field in spec.info_fields):
            raise ValueError(f"{task_id} cannot be a pure env, since it has its own info 'failed'")
        self.task_id = task_id
        self.observation_space = spec.single_observation_space
        self.action_space = spec.single_action_space
        self.agents = spec.agents
        self.observation_spaces = spec.observation_spaces
        self.action_spaces = spec.action_spaces
        self.param_spec = spec.param_spec
        self.field_spec = spec.field_spec
        self.writable_fields = tuple(spec.state.writable)
        self.autoreset_mode = spec.autoreset_mode
        self.max_episode_steps = spec.max_episode_steps

        self._first_params = {
            field.path: values[0]
            for field, values in zip(spec.param_fields, spec.first_params or (), strict=False)
            if values is not None
        }
        if self._first_params:
            PoolEnv(spec).close()  # It raises for a value that would make every reset fail.
        self._key, self._native = _make_native(spec)
        layout = task_id, spec.identity().digest(), spec.task.state_version()
        self._state = StateType.of(self._native, repr(layout))
        self._by_callback = choose_callback()
        self._step_columns = [
            each for each in spec.columns if each.field.path != "env_id" or each.part != "info"
        ]
        self._view_columns = [each for each in self._step_columns if each.part in ("obs", "info")]
        self._drawing = threading.Lock()
        self._drawn_pool: PoolEnv | None = None

    @functools.cached_property
    def model(self) -> Any:
        """MuJoCo-v0's `mujoco.MjModel`, for names and sizes. Changing it changes no env."""
        return self._spec.family.model(self._spec.options)

    def reset(
        self, key: Any = None, *, seed: Any = None, params: Mapping[str, Any] | None = None
    ) -> tuple[State, View]:
        """Starts an episode from a JAX key, or the reference's episode for an integer `seed`.

        `params` are in force from the start, on top of those given to `make_pure`.
        """
        if (key is None) == (seed is None):
            raise TypeError("reset takes either a key or seed=")
        words = seeds.from_keys(key) if seed is None else seeds.from_integers(seed)
        rows = words.shape[:-1]
        if params is None or isinstance(params, Mapping):
            params = {**self._first_params, **(params or {})}
        inputs = [words, *self._param_operands(params, rows)]
        count = len(self._state.words)
        types = [*self._state.results, *_result_types(self._view_columns)]
        results = self._call("reset", rows, inputs, types)
        return self._state.pack(results[:count]), self._view(results[count:])

    def step(self, state: State, action: Any) -> tuple[State, Step]:
        """Gives the next state, and `(obs, reward, terminated, truncated, info)`."""
        rows, leaves = self._state.unpack(state)
        inputs = [*leaves, *operands.actions(action, self._spec.action, [rows])]
        types = [self._state.results[0], *_result_types(self._step_columns)]
        body, failed, *columns = self._call("step", rows, inputs, types)
        parts = by_part(self._step_columns, columns)
        obs, info = self._nest(parts["obs"], parts["info"], failed)
        if "final_obs" in parts:
            final = self._nest(parts["final_obs"], parts["final_info"], failed)
            info["final_obs"], info["final_info"] = final
        reward, terminated, truncated = (
            parts[name][name] for name in ("reward", "terminated", "truncated")
        )
        return self._state.pack([body, *leaves[1:]]), (obs, reward, terminated, truncated, info)

    def observe(self, state: State) -> View:
        """Gives `(obs, info)`, as the call that made the state did."""
        rows, leaves = self._state.unpack(state)
        return self._view(self._call("observe", rows, leaves, _result_types(self._view_columns)))

    def reseed(self, state: State, key: Any) -> State:
        """The same state, with a new random stream from here on."""
        if not self._spec.task.reseeds():
            raise ValueError(f"{self.task_id} cannot be reseeded: the task has no function for it")
        rows, leaves = self._state.unpack(state)
        inputs = [*leaves, seeds.from_keys(key, rows)]
        (body,) = self._call("reseed", rows, inputs, self._state.results[:1])
        return self._state.pack([body, *leaves[1:]])

    def set_params(self, state: State, params: Mapping[str, Any]) -> State:
        """The same state with other values of `param_spec`: one for all envs, or one for each."""
        rows, leaves = self._state.unpack(state)
        inputs = [*leaves, *self._param_operands(params, rows)]
        return self._state.pack(self._call("set_params", rows, inputs, self._state.results))

    def get_fields(self, state: State, names: Iterable[str]) -> dict[str, jax.Array]:
        """The fields of `field_spec` that have these names. A state that fails gives NaN, or 0."""
        rows, leaves = self._state.unpack(state)
        reading = named_fields.Reading(self._spec.state, names, rows)
        if not reading.types:
            return {}
        inputs = [*leaves, reading.indices]
        return reading.by_name(self._call("get_fields", rows, inputs, reading.types))

    def set_fields(self, state: State, values: Mapping[str, Any]) -> State:
        """The same state with other values of `writable_fields`, which `observe` then shows.

        A value outside its Box gives a state that fails.
        """
        rows, leaves = self._state.unpack(state)
        inputs = [*leaves, *named_fields.inputs_to_set(self._spec.state, values, rows)]
        (body,) = self._call("set_fields", rows, inputs, self._state.results[:1])
        return self._state.pack([body, *leaves[1:]])

    def to_rows(self, state: State) -> jax.Array:
        """The rows that a pool's `get_state` would give. Later releases load these."""
        rows, leaves = self._state.unpack(state)
        stored = ((self._spec.state_bytes,), np.dtype(np.uint8))
        return self._call("to_rows", rows, leaves, [stored])[0]

    def from_rows(self, rows: Any) -> State:
        """The states in rows of `to_rows`, or of a pool with the same task and options.

        A row that does not fit is a ValueError. If it is traced, it gives a state that fails.
        """
        spec, batch = self._spec, np.shape(rows)[:-1]
        stored = operands.states(rows, batch, spec.state_bytes, spec.task.state_version())
        if not isinstance(rows, jax.core.Tracer) and stored.size:
            self._native.check_rows(np.reshape(np.asarray(rows), (-1, stored.shape[-1])))
        return self._state.pack(self._call("from_rows", batch, [stored], self._state.results))

    def render(self, state: State) -> np.ndarray:
        """An RGB frame for each env, after the state's leading axes. It runs on the host."""
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(state)):
            raise TypeError("render runs on the host: return the states from jit, and then draw")
        stored = np.asarray(self.to_rows(state))
        frames: list[np.ndarray] = []
        with self._drawing:
            if self._drawn_pool is None:
                options = self._spec.portable_options | {"render_mode": "rgb_array"}
                self._drawn_pool = PoolEnv(resolve(self.task_id, options))
            for row in stored.reshape(-1, 1, stored.shape[-1]):
                self._drawn_pool.set_state(row)
                frames += self._drawn_pool.render() or ()
        return np.stack(frames).reshape(*stored.shape[:-1], *frames[0].shape)

    def _param_operands(self, params: Any, rows: Rows) -> list[jax.Array]:
        arrays = operands.params(params, self._spec.param_fields, rows)
        kept = (field.path not in params for field in self._spec.param_fields)
        return [
            jnp.asarray(np.zeros(rows, bool)) if keeps else array
            for array, keeps in zip(arrays, kept, strict=True)
        ]

    def _call(
        self, operation: str, rows: Rows, inputs: list[jax.Array], types: Sequence[ArrayType]
    ) -> list[jax.Array]:
        call = PureCall(operation, self._key, len(rows), tuple(types), self._by_callback)
        return bind(call, *inputs)

    def _view(self, results: list[jax.Array]) -> View:
        failed, *columns = results
        parts = by_part(self._view_columns, columns)
        return self._nest(parts["obs"], parts["info"], failed)

    def _nest(self, obs: dict[str, Any], info: dict[str, Any], failed: jax.Array) -> View:
        shown = {key: value for key, value in info.items() if key[0] != "_"}
        return self._spec.observation.nest(list(obs.values())), shown | {"failed": failed}

    def _identity(self) -> tuple[Any, ...]:
        params = tuple((name, values.tobytes()) for name, values in self._first_params.items())
        return self._key, params, self._by_callback

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PureEnv) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"PureEnv({self.task_id!r}, autoreset_mode={self.autoreset_mode.value!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        options = copy.deepcopy(self._spec.portable_options) | {"params": self._first_params}
        return PureEnv, (self.task_id, {k: v for k, v in options.items() if k not in POOL_ONLY})


# Pickles name the class where programs find it, which is the one place that never moves.
PureEnv.__module__ = "envpool2"


def _result_types(columns: Sequence[Column]) -> list[ArrayType]:
    return [_FAILED, *(operands.type_of(column.field) for column in columns)]


def _make_native(spec: ResolvedSpec) -> tuple[int, _core.PureTask]:
    """With the key that names it in compiled programs, which is the same in every process."""
    identity = spec.identity()
    threads = int(spec.portable_options["num_threads"])
    facts = {
        "options": spec.family.identity(spec.options),
        "signature": spec.task.signature(spec.autoreset, spec.error_mode),
        "pool": [spec.task_id, spec.autoreset.value, spec.max_episode_steps, threads],
        "state": [spec.state_bytes, spec.task.state_version(), identity.digest()],
    }
    # One bit is dropped, since MLIR's attributes are signed.
    key = dataclasses.replace(identity, values=facts, defaults={}).digest() >> 1
    return key, _core.make_pure(
        key,
        spec.task,
        threads or min(machine.usable_cpu_count(), _core.MAX_THREADS),
        spec.max_episode_steps or 0,
        spec.autoreset,
        identity.digest(),
        identity.format_1_digests(),
    )
