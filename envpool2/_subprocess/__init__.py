"""Python envs in worker processes. The family has no ids: `from_gymnasium` describes a task."""

from pathlib import Path

from envpool2._spec.family import Family

FAMILY = Family(Path(__file__).parent)
