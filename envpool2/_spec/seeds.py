"""Seeds as the core takes them: four 32-bit words each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from envpool2._spec.arguments import is_integer, to_numpy

SEED_LIMIT = 2**128


def seed_words(seed: Any) -> np.ndarray:
    if not is_integer(seed):
        raise TypeError(f"a seed must be an integer, got {seed!r}")
    if not 0 <= int(seed) < SEED_LIMIT:
        raise ValueError(f"a seed must be non-negative and below 2**128, got {seed}")
    return np.frombuffer(int(seed).to_bytes(16, "little"), np.uint32)


def seed_words_of_each(seeds: np.ndarray) -> np.ndarray:
    """The same for an array of Python's integers, with the words along a new last axis."""
    words = np.array([seed_words(seed) for seed in seeds.flat], np.uint32)
    return words.reshape(*seeds.shape, 4)


def host_seeds(seed: Any, rows: int) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The words, of shape (4,) or (rows, 4), and which rows have a seed if not all do."""
    if seed is None:
        return None, None
    if not isinstance(seed, int | Sequence):
        seed = to_numpy(seed).tolist()
    if isinstance(seed, str | bytes) or not isinstance(seed, Sequence):
        return seed_words(seed), None
    if len(seed) != rows:
        raise ValueError(f"expected one seed for each of {rows} envs, got {len(seed)}")
    words = np.array([seed_words(0 if each is None else each) for each in seed], np.uint32)
    given = np.array([each is not None for each in seed], np.uint8)
    return words.reshape(rows, 4), None if given.all() else given


def first_seeds(seed: Any, num_envs: int) -> np.ndarray:
    """Like host_seeds, with fresh entropy where there is no seed."""
    words, given = host_seeds(seed, num_envs)
    entropy = np.random.default_rng()
    if words is None:
        return entropy.integers(2**32, size=4, dtype=np.uint32)
    if given is not None:
        missing = given == 0
        words[missing] = entropy.integers(2**32, size=(missing.sum(), 4), dtype=np.uint32)
    return words
