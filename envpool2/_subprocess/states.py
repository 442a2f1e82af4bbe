"""Saved states in a worker: the pickle of an env and its latest results, compressed.

A row has a fixed size, as XLA needs. On the host, what does not fit goes in a tail after the row.
"""

import contextlib
import io
import pickle
import zlib
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from envpool2._subprocess.pickles import NamingPickler

_FORMAT = 1
_LEAST_ROOM = 2**14
_MOST_ROOM = 2**24


def room_for(pickled_bytes: int, record_bytes: int) -> int:
    """A power of two, so that pools of one env agree on it though their pickles differ a little."""
    wanted = min(max(2 * (pickled_bytes + record_bytes), _LEAST_ROOM), _MOST_ROOM)
    return 1 << (wanted - 1).bit_length()


def pickled_size(env: gymnasium.Env) -> int:
    """Stops early on a very large env. Raises if the env does not pickle."""
    counter = _Counter()
    pickler = _MeasuringPickler(counter)
    with contextlib.suppress(_Counter.Full):
        pickler.dump(env)
    while pickler.set_aside and counter.size <= _MOST_ROOM:
        with contextlib.suppress(Exception):  # The env's own code may leave this out.
            pickler.dump(pickler.set_aside.pop())
    return counter.size


class States:
    """Saves and loads the envs of a worker. Loading replaces an item of `envs`."""

    def __init__(
        self,
        envs: list[gymnasium.Env],
        records: np.ndarray,
        rows: np.ndarray,
        remainders: list[dict[int, bytes]],
    ) -> None:
        self._envs, self._records, self._rows, self._remainders = envs, records, rows, remainders
        # States that the host has asked for ahead of a save. Any change to an env drops its own.
        self.prepared: dict[int, bytes] = {}
        # The tails that the host has sent ahead of a load.
        self.tails: dict[int, bytes] = {}

    def pack(self, place: int) -> bytes:
        file = io.BytesIO()
        state = _FORMAT, self._envs[place], self._records[place].tobytes(), self._remainders[place]
        try:
            _EnvPickler(file).dump(state)
        except Exception as error:
            raise RuntimeError(f"cannot save an env that does not pickle: {error}") from None
        return zlib.compress(file.getbuffer(), 1)

    def unpack(self, place: int, data: bytes) -> None:
        """Ignores the padding after the state."""
        stream = zlib.decompressobj()
        pickled = stream.decompress(data)
        if not stream.eof:
            raise ValueError("the state is truncated: pass the whole rows that get_state gave")
        version, *state = pickle.loads(pickled)
        if version != _FORMAT:
            raise ValueError(f"the state has the unknown format version {version}")
        self._envs[place], record, self._remainders[place] = state
        self._records[place] = np.frombuffer(record, self._records.dtype)[0]

    def prepare(self, place: int) -> bytes:
        """Gives the tail of the row that the next `save` writes."""
        self.prepared[place] = self.pack(place)
        return self.prepared[place][self._rows.shape[1] :]

    def save(self, place: int) -> None:
        row = self._rows[place]
        is_prepared = place in self.prepared
        data = self.prepared.pop(place) if is_prepared else self.pack(place)
        if len(data) > len(row) and not is_prepared:
            raise ValueError(
                f"its state has {len(data)} bytes, and inside jit there is room for {len(row)}: "
                "give from_gymnasium a larger state_bytes"
            )
        row[:] = np.frombuffer(data[: len(row)].ljust(len(row), b"\0"), np.uint8)

    def load(self, place: int) -> None:
        self.unpack(place, self._rows[place].tobytes() + self.tails.pop(place, b""))


def reseed(env: gymnasium.Env, seed: int) -> None:
    """In place where it can, since parts of an env often share its generator."""
    old: Any = env.unwrapped.np_random
    new = np.random.default_rng(seed)
    if isinstance(old, np.random.RandomState):
        old.seed(seed)
    elif isinstance(getattr(old, "bit_generator", None), np.random.PCG64):
        old.bit_generator.state = new.bit_generator.state
    else:
        env.unwrapped.np_random = new


class _EnvPickler(NamingPickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, EzPickle) and _lacks_its_state(type(value)):
            raise pickle.PicklingError(
                f"{type(value).__name__} is an EzPickle, which is made anew when it is loaded "
                "and does not get all of its state back"
            )
        return super().reducer_override(value)


def _lacks_its_state(cls: type) -> bool:
    """A subclass may replace EzPickle's way. Meta-World inherits one that restores too little."""
    own = (each for each in cls.__mro__ if issubclass(each, EzPickle) and each is not EzPickle)
    return not any(vars(each).keys() & {"__getstate__", "__reduce__"} for each in own)


class _MeasuringPickler(_EnvPickler):
    """Runs no env's own pickling code, which may harm an env that nobody wanted to save.

    The attributes of such an env are set aside, to be measured in its place.
    """

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.set_aside: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if isinstance(value, gymnasium.Env) and any(
            getattr(type(value), hook) is not getattr(object, hook)
            for hook in ("__getstate__", "__reduce__", "__reduce_ex__")
        ):
            self.set_aside.extend(vars(value).values())
            return object, ()
        return reduced


class _Counter:
    class Full(Exception):
        pass

    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes
        if self.size > _MOST_ROOM:
            raise self.Full
