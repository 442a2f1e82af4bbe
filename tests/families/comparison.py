"""What a family says of itself to the tests of envpool2.compat."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Comparison:
    """How tests/compat/ compares a family's tasks with EnvPool's."""

    # task id -> False for a task that is compared only with -m long
    is_quick: Callable = lambda task_id: True
    # task id -> the keys that envpool2 lacks, as docs/guide/migrating.md lists them
    missing_keys: Callable = lambda task_id: set()
    env_types: tuple = ("gymnasium", "dm")
    # Ids that older versions of EnvPool lack.
    newer_ids: set = field(default_factory=set)
    # Ids whose time limit is compared.
    time_limited: list = field(default_factory=list)
    # (task id, env_type, whether x64 is on) to run under XLA
    under_xla: list = field(default_factory=list)
