"""Has the workers build their envs, and describes those to the core."""

import dataclasses
import functools
import warnings
from typing import IO, Any

import gymnasium
import numpy as np

from envpool2 import _core
from envpool2._spec.arguments import is_integer, to_numpy
from envpool2._spec.family import Family
from envpool2._spec.fields import fields_of
from envpool2._spec.identity import Identity
from envpool2._spec.options import PoolOptions, time_limit
from envpool2._spec.resolved import ResolvedSpec
from envpool2._spec.seeds import first_seeds
from envpool2._subprocess import FAMILY, context, states
from envpool2._subprocess.info_layout import InfoLayout, Types, assume_types
from envpool2._subprocess.processes import WorkerDied, result_of
from envpool2._subprocess.records import NO_SEED, Records
from envpool2._subprocess.spaces import SpaceTree
from envpool2._subprocess.workers import Workers

_NATIVE_ID = "A Python env"
# Async steps wait for their worker on a thread each, so that none is idle behind a slow one.
_THREADS_PER_WORKER = 4


@dataclasses.dataclass
class Recipe:
    """All that a pool is made from. Pickles of pools store these members by name."""

    name: str
    pickled_functions: bytes
    pool_options: dict[str, Any]
    render_mode: str | None
    strict: bool
    text_bytes: int | None
    info_keys: list[str]
    info_is_declared: bool
    # `launch` fills in these two where they are None.
    info_types: Types | None
    state_bytes: int | None


@dataclasses.dataclass(frozen=True)
class Built:
    """What the workers have found."""

    layout: Records
    action_space: gymnasium.Space
    metadata: dict[str, Any]
    render_mode: str | None
    env_classes: list[str]
    why_no_states: str | None


def launch(recipe: Recipe, workers: Workers, memory: IO[bytes], taken: tuple[str, ...]) -> Built:
    """`taken` names options of the pool that the user may have meant for the env."""
    num_envs = PoolOptions(recipe.pool_options).num_envs
    first, count = workers.processes[0], len(workers.processes)
    limit = time_limit(recipe.pool_options.get("max_episode_steps"), 0)
    shared = context.of_this_process(), recipe.pickled_functions
    _await(
        *(
            process.call("adopt", *shared, range(i, num_envs, count))
            for i, process in enumerate(workers.processes)
        )
    )
    sampling = []
    if recipe.info_types is None and recipe.info_keys:
        sampling = [first.call("sample_info", recipe.info_keys)]
    building = [process.call("build", recipe.render_mode, limit) for process in workers.processes]
    for types, seen in _await(*sampling):
        recipe.info_types = types | assume_types(recipe.info_keys, seen)
    spaces = [each for found in _await(*building) for each in found]
    layout = _layout(recipe, spaces)

    ((metadata, render_mode, clashes),) = _await(first.call("describe", taken))
    for name in clashes:
        warnings.warn(
            f"{name}= is an option of the pool, and does not reach the argument {name} of the "
            f"env's constructor. For that, pass env_kwargs={{{name!r}: ...}}",
            stacklevel=5,
        )
    classes, sizes = zip(
        *_await(*(process.call("measure_pickles") for process in workers.processes)), strict=True
    )
    why_no_states = next((size for size in sizes if isinstance(size, str)), None)
    if why_no_states:
        recipe.state_bytes = 0
    elif not recipe.state_bytes:
        recipe.state_bytes = states.room_for(max(sizes), layout.dtype.itemsize)
    memory.truncate(layout.memory_bytes(num_envs, recipe.state_bytes))
    _await(
        *(process.call("attach", layout, num_envs, recipe.strict) for process in workers.processes)
    )
    env_classes = sorted(set().union(*classes))
    return Built(layout, spaces[0][1], metadata, render_mode, env_classes, why_no_states)


def _await(*calls: Any) -> list[Any]:
    try:
        return [result_of(call) for call in calls]
    except WorkerDied as died:
        raise RuntimeError(f"a worker process died at its start: status {died.status}") from None
    except Exception as error:
        details = "\n".join(getattr(error, "__notes__", [])) or error
        raise RuntimeError(f"making an env failed. {details}") from None


def _layout(recipe: Recipe, spaces: list[tuple[Any, Any]]) -> Records:
    trees = [
        (
            SpaceTree(observation, "observation", recipe.text_bytes),
            SpaceTree(action, "action", recipe.text_bytes),
        )
        for observation, action in spaces
    ]
    for own, given in zip(trees, spaces, strict=True):
        if any(a.carried_space != b.carried_space for a, b in zip(own, trees[0], strict=True)):
            raise ValueError(f"all envs need the same spaces, got {spaces[0]} and {given}")
    info = InfoLayout(
        recipe.info_keys,
        recipe.info_types or {},
        recipe.info_is_declared,
        has_objects=bool(trees[0][0].object_spaces),
    )
    return Records(*trees[0], info)


class RemoteFamily(Family):
    """The family of one pool."""

    def __init__(self, recipe: Recipe, built: Built, workers: Workers, memory: IO[bytes]) -> None:
        super().__init__(FAMILY.folder)
        self._native_options = built.layout.describe() | {
            "state_bytes": recipe.state_bytes,
            "memory": memory.fileno(),
            "channels": [process.channel.fileno() for process in workers.processes],
        }

    def entry(self, task_id: str) -> _core.Entry:
        return FAMILY.entry(_NATIVE_ID)

    def configure(self, task_id: str, options: dict[str, Any]) -> tuple[_core.Task, dict[str, Any]]:
        return _core.Task(self.entry(task_id), self._native_options), {}


class RemoteSpec(ResolvedSpec):
    # Many envs hand their seed to a library that takes only 32 bits, some of them signed.
    key_seed_bits = 31

    def __init__(self, recipe: Recipe, built: Built, workers: Workers, memory: IO[bytes]) -> None:
        self._built, self._room = built, recipe.state_bytes
        threads = min(len(workers.processes) * _THREADS_PER_WORKER, _core.MAX_THREADS)
        options = recipe.pool_options | {"num_threads": threads, "thread_affinity_offset": -1}
        super().__init__(recipe.name, options, RemoteFamily(recipe, built, workers, memory))
        self.nested_info = built.layout.info.nested_keys()

    def _shape_fields(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """Paths cannot hold every key of a Dict, so the nesting comes from the spaces."""
        layout = self._built.layout
        self.observation = layout.observation
        self.action = layout.action.with_fields(fields_of(self.task.action()))
        return layout.observation.carried_space, self._built.action_space

    @functools.cached_property
    def first_seeds(self) -> np.ndarray:
        """An env without a seed keeps the stream that its constructor gave it."""
        seed = [None] * self.num_envs if self.seed is None else self.seed
        if not is_integer(seed):
            seed = seed if isinstance(seed, list | tuple) else to_numpy(seed).tolist()
        if not is_integer(seed):
            seed = [NO_SEED if each is None else each for each in seed]
        return first_seeds(seed, self.num_envs)

    def identity(self) -> Identity:
        """A state holds its whole env, so the arguments of the constructor need not agree."""
        return Identity(
            {
                "name": self.task_id,
                "classes": self._built.env_classes,
                "fields": self._built.layout.signature(),
                "state_bytes": self._room,
            }
            | self.decoration,
            {},
        )
