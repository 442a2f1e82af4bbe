"""Runs programs in forks of one process, so that JAX is imported once and not for each page.

Each line of the input is the path of a program, and is answered with its exit status. A program
runs in its own folder as `__main__`, writes to output.txt there, and exits as any Python does.
"""

import os
import runpy
import sys

# No backend starts here, and so no thread that a fork would lose.
import gymnasium  # noqa: F401
import jax  # noqa: F401

for line in sys.stdin:
    path = line.strip()
    if child := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    os.chdir(os.path.dirname(path))
    sys.path[0] = os.getcwd()
    output = os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    runpy.run_path(path, run_name="__main__")
    break
