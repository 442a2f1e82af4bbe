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
OPTION_NOT_IN_STATE: int
OPTION_INTERNAL: int
STATE_READABLE: int
STATE_WRITABLE: int
STATE_PARAMS_OFFSET: int

class Autoreset(Enum):
    NEXT_STEP = 0
    SAME_STEP = 1
    DISABLED = 2

class OnError(Enum):
    RAISE = 0
    TRUNCATE = 1

class ResultPart(Enum):
    obs = 0
    reward = 1
    terminated = 2
    truncated = 3
    info = 4
    final_obs = 5
    final_info = 6

class Operation(Enum):
    reset = 0
    step = 1
    send = 2
    recv = 3
    get_state = 4
    set_state = 5
    set_params = 6
    pure = 7
    get_fields = 8
    set_fields = 9

class PureOperation(Enum):
    reset = 0
    step = 1
    observe = 2
    reseed = 3
    set_params = 4
    to_rows = 5
    from_rows = 6
    get_fields = 7
    set_fields = 8

class Entry:
    id: str
    reward_threshold: float
    def attributes(self) -> dict[str, Any]: ...

class Task:
    def __init__(self, entry: Entry, options: dict[str, Any], /) -> None: ...
    def options(self) -> dict[str, Any]: ...
    def option_defaults(self) -> dict[str, Any] | None: ...
    def option_flags(self) -> dict[str, int]: ...
    def reset_options(self) -> dict[str, float]: ...
    def observation(self) -> list[tuple[Any, ...]]: ...
    def action(self) -> list[tuple[Any, ...]]: ...
    def info(self) -> list[tuple[Any, ...]]: ...
    def params(self) -> list[tuple[Any, ...]]: ...
    def state_fields(self) -> list[tuple[tuple[Any, ...], int, int]]: ...
    def computed_fields(self) -> list[tuple[tuple[Any, ...], int]]: ...
    def result_columns(
        self, autoreset: Autoreset, on_error: OnError, /
    ) -> list[tuple[ResultPart, tuple[Any, ...]]]: ...
    def max_episode_steps(self) -> int: ...
    def render_fps(self) -> int: ...
    def draws(self) -> bool: ...
    def reseeds(self) -> bool: ...
    def state_version(self) -> int: ...
    def state_bytes(self) -> int: ...
    def bytes_per_env(self, autoreset: Autoreset, on_error: OnError, /) -> int: ...
    def signature(self, autoreset: Autoreset, on_error: OnError, /) -> int: ...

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
        options_digest: int,
        format_1_digests: Sequence[int],
        on_error: OnError,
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
    def failures(self) -> list[tuple[int, str]]: ...
    def close(self) -> None: ...
    def get_state(self, ids: np.ndarray | None, /) -> np.ndarray: ...
    def set_state(
        self,
        states: np.ndarray,
        ids: np.ndarray | None,
        seeds: np.ndarray | None,
        has_seed: np.ndarray | None,
        /,
    ) -> _Results: ...
    def get_fields(self, values: dict[int, np.ndarray], ids: np.ndarray | None, /) -> None: ...
    def set_fields(self, values: dict[int, np.ndarray], ids: np.ndarray | None, /) -> _Results: ...
    def render(self, ids: np.ndarray | None, /) -> np.ndarray: ...
    def get_params(self, ids: np.ndarray | None, /) -> np.ndarray: ...
    def set_params(self, values: list[np.ndarray | None], ids: np.ndarray | None, /) -> None: ...
    def take_snapshot(self) -> dict[str, Any]: ...
    def restore_queue(
        self, last_batch: np.ndarray, pending: np.ndarray, results: Sequence[np.ndarray], /
    ) -> None: ...
    def default_rows(self) -> int: ...
    def require_open(self) -> None: ...
    def set_env_numbers(self, numbers: Sequence[int], /) -> None: ...

class HandleIssuer:
    def __init__(self, pool: Pool, /) -> None: ...
    def issue(self, strict: bool, /) -> np.ndarray: ...
    def calls(self) -> int: ...

class PureTask:
    body_bytes: int
    params_bytes: int
    def check_rows(self, rows: np.ndarray, /) -> None: ...

def make_pure(
    key: int,
    task: Task,
    num_threads: int,
    max_episode_steps: int,
    autoreset: Autoreset,
    options_digest: int,
    format_1_digests: Sequence[int],
    /,
) -> PureTask: ...
def load_family(path: str | bytes, /) -> list[Entry]: ...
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

class PlainResults:
    def __init__(
        self,
        leaves: list[tuple[tuple[Any, ...], np.ndarray, np.ndarray | None]],
        reward: np.ndarray,
        terminated: np.ndarray,
        truncated: np.ndarray,
    ) -> None: ...
    def write(self, places: list[int], results: list[Any], checks_bounds: bool) -> bool: ...
