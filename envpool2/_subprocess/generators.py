"""Notices envs that use the global random generators, which all envs of a worker share."""

import pickle
import random
from collections.abc import Callable

import numpy as np

# Comparing takes as long as several cheap steps, so after this many it is done once in as many.
_PERIOD = 128


class GlobalGeneratorWatch:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._first: dict[str, object] | None = _states()
        self._requests = 0

    def check_now_and_then(self) -> None:
        self._requests += 1
        if self._requests < _PERIOD or self._requests % _PERIOD == 0:
            self.check()

    def check(self) -> None:
        if self._first is None:
            return
        used = [name for name, state in _states().items() if state != self._first[name]]
        if used:
            self._first = None
            self._warn(
                f"an env uses the global generator of {' and '.join(used)}, which the envs of a "
                "worker share, so a seeded run depends on num_threads. Draw from self.np_random, "
                "or give each env a worker of its own with num_threads=num_envs"
            )


def _states() -> dict[str, object]:
    numpy = np.random.get_state(legacy=False)  # noqa: NPY002
    return {"random": random.getstate(), "np.random": pickle.dumps(numpy)}
