"""The worker processes of one pool. Env `i` lives in worker `i % len(workers)`."""

import os
from collections.abc import Sequence
from typing import IO, Any

from envpool2._subprocess import processes
from envpool2._subprocess.context import Answers
from envpool2._subprocess.processes import WorkerProcess, result_of


class Workers:
    def __init__(self) -> None:
        self.processes: list[WorkerProcess] = []
        self._owner = os.getpid()

    def start(self, count: int, cpus: list[int], *shared_files: IO[bytes]) -> None:
        answers = Answers()
        for _ in range(count):
            self.processes.append(WorkerProcess(answers, *shared_files))
        for process, cpu in zip(self.processes, cpus, strict=False):
            os.sched_setaffinity(process.pid, [cpu])

    def call_all(self, method: str, *arguments: Any) -> list[Any]:
        """Runs a method of `Worker` in all of them at the same time."""
        calls = [process.call(method, *arguments) for process in self.processes]
        return [result_of(call) for call in calls]

    def call_for_envs(
        self,
        method: str,
        env_ids: Sequence[int],
        arguments: Sequence[tuple[Any, ...]] | None = None,
    ) -> list[Any]:
        """Runs a method of `Worker` once for each env, which has its own arguments."""
        count = len(self.processes)
        shares: dict[int, list[tuple[Any, ...]]] = {}
        for row, env_id in enumerate(env_ids):
            own = arguments[row] if arguments else ()
            shares.setdefault(env_id % count, []).append((env_id // count, *own))
        calls = {i: self.processes[i].call("for_each", method, each) for i, each in shares.items()}
        results = {i: iter(result_of(call)) for i, call in calls.items()}
        return [next(results[env_id % count]) for env_id in env_ids]

    def end(self, timeout: float | None = None) -> None:
        if os.getpid() == self._owner:
            processes.end(self.processes, timeout)
