"""Which parts of the info have a field in the records.

XLA needs to know its results in advance, so numbers get fields of a fixed type. Whatever does not
fit them is a remainder: the worker keeps it under a number, and host calls fetch it from there.
"""

import contextlib
import random
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from envpool2._spec.names import unknown_name
from envpool2._subprocess.spaces import MAX_RANK, field_of

# The keys that lead to a value, from the outermost dict on.
Keys = tuple[Any, ...]
# The dtype and the shape of each value that has a field.
Types = dict[Keys, tuple[np.dtype, tuple[int, ...]]]

# The field with a remainder's number, or 0. Like a mask, it begins with _, which hides it.
REMAINDER = "_#remainder"
# Under this key a remainder also has the parts of the observation that are no arrays.
OBJECTS = "_#objects"

_RESERVED = ("env_id", "elapsed_step", "episode_return", "final_obs", "final_info")
_SAMPLE_STEPS = 128
_SAMPLE_SECONDS = 2
# What Gymnasium's RecordEpisodeStatistics and Stable-Baselines3's Monitor add at an episode's end.
_EPISODE_STATISTICS = {"r": np.float64, "l": np.int64, "t": np.float64}


class InfoLayout:
    """`keys` are carried. If `is_declared`, the user gave `types`, and only those are."""

    def __init__(self, keys: list[str], types: Types, is_declared: bool, has_objects: bool) -> None:
        self.keys, self.types, self.is_declared = keys, types, is_declared
        self.paths: dict[Keys, str] = {}
        for place in sorted(types, key=len):
            path = "/".join(map(str, place))
            while len(place) > 1 and (path in keys or path in self.paths.values()):
                path += "'"
            self.paths[place] = path
        # Each value is followed by whether the env gave it.
        self.fields = [
            field
            for place, (dtype, shape) in types.items()
            for field in (
                field_of(self.paths[place], dtype, shape),
                field_of(f"_{self.paths[place]}", np.dtype(bool), ()),
            )
        ]
        self.has_remainders = has_objects or (bool(keys) and not is_declared)
        if self.has_remainders:
            self.fields.append(field_of(REMAINDER, np.dtype(np.int64), ()))

    def nested_keys(self) -> dict[str, Keys]:
        """For each field of a nested value, the keys that lead to it."""
        return {path: place for place, path in self.paths.items() if len(place) > 1}


def read_info_keys(info_keys: Any) -> tuple[list[str], Types | None]:
    """The keys, and their types if the user has given them."""
    if isinstance(info_keys, str):
        raise TypeError(f"info_keys must be a list of names, such as [{info_keys!r}]")
    keys = list(dict.fromkeys(info_keys))
    for key in keys:
        if not isinstance(key, str) or not key or key[0] == "_" or key in _RESERVED:
            raise ValueError(
                f"info_keys cannot have {key!r}: a key is a name that does not start with _, "
                f"and is none of {_RESERVED}"
            )
    if not isinstance(info_keys, Mapping):
        return keys, None
    types: Types = {}
    for place, given in _leaves(dict(info_keys)):
        dtype = np.dtype(given)
        if not _fits_a_field(dtype.base, dtype.shape):
            raise TypeError(f"{name_of(place)} is not a number or an array of numbers")
        types[place] = dtype.base, dtype.shape
    return keys, types


def sample_types(make_env: Callable[[], gymnasium.Env], keys: list[str]) -> tuple[Types, set[Any]]:
    """The types of the numbers under `keys`, and all keys of the info that were seen.

    They come from an env of its own, since one of the pool's might remember these calls.
    """
    seen: set[Any] = set()
    samples: dict[Keys, set[tuple[np.dtype, tuple[int, ...]]]] = {}
    with _global_generators_kept(), contextlib.closing(make_env()) as env:
        for info in _infos(env, until=lambda: seen.issuperset(keys)):
            seen.update(info)
            for place, value in _leaves({key: info[key] for key in keys if key in info}):
                if (array := as_numbers(value)) is not None:
                    samples.setdefault(place, set()).add((array.dtype, array.shape))
    key_types: dict[Keys, set[type]] = {}
    for place in samples:
        for depth, key in enumerate(place):
            key_types.setdefault(place[:depth], set()).add(type(key))
    types: Types = {}
    for place, found in samples.items():
        dtypes, shapes = zip(*found, strict=True)
        # JAX sorts the keys of a dict, so they must be all strings or all ints.
        sorts = all(
            isinstance(key, str) or key_types[place[:depth]] == {int}
            for depth, key in enumerate(place)
        )
        if sorts and len(set(shapes)) == 1 and place not in key_types:
            types[place] = np.result_type(*dtypes), shapes[0]
    return types, {key for key in seen if isinstance(key, str)}


def assume_types(keys: list[str], seen: Collection[str]) -> Types:
    """For the keys that the sample did not have."""
    types: Types = {}
    for key in (key for key in keys if key not in seen):
        if key == "episode":
            types |= {(key, name): (np.dtype(t), ()) for name, t in _EPISODE_STATISTICS.items()}
            continue
        warnings.warn(
            f"{unknown_name('info key', key, seen)} Inside jit it is one float64, 0 where "
            "absent. To say that it comes later, give info_keys as a dict of dtypes",
            stacklevel=6,
        )
        types[key,] = np.dtype(np.float64), ()
    return types


def name_of(place: Keys) -> str:
    return "info" + "".join(f"[{key!r}]" for key in place)


def as_numbers(value: Any) -> np.ndarray | None:
    """None for a value that no field can hold."""
    try:
        array = np.asarray(value)
    except Exception:  # A ragged list, or an object that refuses in its own way.
        return None
    return array if _fits_a_field(array.dtype, array.shape) else None


def cast_exactly(values: np.ndarray, dtype: np.dtype) -> np.ndarray | None:
    """None if that would change a value."""
    if values.dtype == dtype:
        return values
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
        # Comparing alone would round a large integer, and casting back would miss a lost sign.
        is_same = (cast == values) & (cast.astype(values.dtype) == values)
    return cast if (is_same | (np.isnan(cast) & np.isnan(values))).all() else None


def _fits_a_field(dtype: np.dtype, shape: tuple[int, ...]) -> bool:
    is_number = dtype.kind in "biuf" and dtype.itemsize <= 8 and dtype.isnative
    return is_number and len(shape) <= MAX_RANK


def _leaves(nest: dict[Any, Any], outer: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in nest.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*outer, key))
        else:
            yield (*outer, key), value


def _infos(env: gymnasium.Env, until: Callable[[], bool]) -> Iterator[dict[str, Any]]:
    """Those of a short random run. It stops at an episode's end once `until()` holds."""
    env.action_space.seed(0)
    # A random action may be illegal. If the env is at fault, the pool's own envs will say so.
    with contextlib.suppress(Exception):
        yield dict(env.reset(seed=0, options=None)[1])
        deadline = time.monotonic() + _SAMPLE_SECONDS
        for _ in range(_SAMPLE_STEPS):
            _, _, terminated, truncated, info = env.step(env.action_space.sample())
            yield dict(info)
            if time.monotonic() > deadline or ((terminated or truncated) and until()):
                return
            if terminated or truncated:
                yield dict(env.reset(seed=None, options=None)[1])


@contextlib.contextmanager
def _global_generators_kept() -> Iterator[None]:
    """An env that seeds them must not make the pool's unseeded envs repeat themselves."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
