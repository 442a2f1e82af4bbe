"""PettingZoo's Connect Four and Tic-tac-toe."""

from pathlib import Path

from envpool2._spec.family import Family

FAMILY = Family(Path(__file__).parent)
