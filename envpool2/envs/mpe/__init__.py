"""The multi-agent particle environments of MPE2."""

from pathlib import Path

from envpool2._spec.family import Family

FAMILY = Family(Path(__file__).parent)
