from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np

MAX_ENVS: int
MAX_THREADS: int
HANDLE_WORDS: int
HAS_ENV_ID: int
HAS_MASK: int
HAS_SEED: int
SEED_PLUS_ENV_NUMBER: int

class Autoreset(Enum):
    NEXT_STEP = 0
    SAME_STEP = 1
    DISABLED = 2

class Operation(Enum):
    reset = 0
    step = 1
    send = 2
    recv = 3

class Entry:
    id: str
    max_episode_steps: int
    reward_threshold: float
    render_fps: int

class Task:
    def __init__(self, entry: Entry, options: dict[str, Any], /) -> None: ...
    def options(self) -> dict[str, Any]: ...
    def reset_options(self) -> dict[str, float]: ...
    def observation(self) -> list[tuple[Any, ...]]: ...
    def action(self) -> list[tuple[Any, ...]]: ...
    def info(self) -> list[tuple[Any, ...]]: ...
    def bytes_per_env(self, autoreset: Autoreset, /) -> int: ...
    def signature(self, autoreset: Autoreset, /) -> int: ...

_Results = tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[Any, Any]]

class Pool:
    def __init__(
        self,
        task: Task,
        num_envs: int,
        batch_size: int,
        num_threads: int,
        cpus: Sequence[int],
        max_episode_steps: int,
        autoreset: Autoreset,
        first_seeds: np.ndarray,
        /,
    ) -> None: ...
    def reset(
        self,
        ids: np.ndarray | None,
        mask: np.ndarray | None,
        seeds: np.ndarray | None,
        has_seed: np.ndarray | None,
        options: Sequence[float] | None,
        /,
    ) -> _Results: ...
    def try_step(self, action: object, /) -> _Results | None: ...
    def step(self, actions: list[np.ndarray], ids: np.ndarray | None, /) -> _Results: ...
    def async_reset(self) -> None: ...
    def send(self, actions: list[np.ndarray], ids: np.ndarray | None, /) -> None: ...
    def recv(self) -> _Results: ...
    def close(self) -> None: ...
    def default_rows(self) -> int: ...
    def require_open(self) -> None: ...
    def set_env_numbers(self, numbers: Sequence[int], /) -> None: ...

class HandleIssuer:
    def __init__(self, pool: Pool, /) -> None: ...
    def issue(self, strict: bool, /) -> np.ndarray: ...
    def calls(self) -> int: ...

def load_family(path: str, /) -> list[Entry]: ...
def instruction_sets() -> list[str]: ...
def cpu_handler(operation: Operation, /) -> object: ...
def cuda_handler(operation: Operation, /) -> object: ...
def execute(
    operation: Operation,
    signature: int,
    extras: int,
    inputs: Sequence[np.ndarray],
    outputs: Sequence[np.ndarray],
    /,
) -> None: ...
