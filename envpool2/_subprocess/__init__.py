"""Python envs in worker processes. The family has no ids: `from_gymnasium` describes a task."""

from pathlib import Path

from envpool2._spec.family import Family


class PythonFamily(Family):
    def task_ids(self) -> tuple[()]:
        return ()


FAMILY = PythonFamily(Path(__file__).parent)
