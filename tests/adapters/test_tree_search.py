"""mctx, unmodified, with whole emulators as the nodes of its tree."""

import subprocess
import sys

from support import ROOT


def test_the_example_runs():
    flags = "--games=2", "--moves=2", "--simulations=3", "--playout=2"
    command = [sys.executable, ROOT / "examples/tree_search.py", *flags]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    assert done.stdout == "move 2: scores [0.0, 0.0]\n"
