"""The process of one contender. It answers pickled requests, so it runs in any venv."""

import os
import pickle
import sys
import time
from collections.abc import Callable

# Does a short stretch of work, and returns how many env steps that was.
Trial = Callable[[], int]


def steps_per_second(trial: Trial, seconds: float) -> float:
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        steps += trial()
    return steps / elapsed


def serve() -> None:
    """Calls the first request. If that gives a trial, each later request is a time to run it."""
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # What libraries print must not mix with the answers.
    call = pickle.load(sys.stdin.buffer)
    result = call and call()
    if not callable(result):
        pickle.dump(result, answers)
        return
    result()  # Compiles, and warms the caches.
    pickle.dump(None, answers)
    while seconds := pickle.load(sys.stdin.buffer):
        pickle.dump(steps_per_second(result, seconds), answers)


if __name__ == "__main__":
    # This package is already imported, and stays. envpool2 will come from the checkout named.
    os.chdir(sys.argv[1])
    sys.path[0] = sys.argv[1]
    serve()
    os._exit(0)  # Some peers hang or crash while the interpreter shuts down.
