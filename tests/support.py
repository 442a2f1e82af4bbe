"""What many tests share."""

import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import jax
import numpy as np
import pytest

import envpool2

TESTS = Path(__file__).parent
ROOT = TESTS.parent
RELEASED = TESTS / "docs/released"

# The actions of tests/probe/probe.cc.
IDLE, EARN, END, THROW, SLEEP, LOSE_LIFE = range(6)

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np, envpool2
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
IDLE, EARN, END, THROW, SLEEP = range(5)
if os.environ.get("PROBE_LIBRARY"):
    envpool2.load_plugin(os.environ["PROBE_LIBRARY"])

def workers():  # The id of each of the pools' threads, and its state: S while it sleeps.
    states = {}
    for task in os.listdir("/proc/self/task"):
        try:
            with open(f"/proc/self/task/{task}/stat") as stat:
                states[int(task)] = stat.read().partition(" (envpool2) ")[2][:1]
        except OSError:  # It has just ended.
            pass
    return {task: state for task, state in states.items() if state}

def run_in_forked_child(work):
    import multiprocessing
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0, child.exitcode
"""


def script_command(source):
    return [sys.executable, "-P", "-c", PRELUDE + textwrap.dedent(source)]


def run_script(source, *, timeout=60, check=True, **variables):
    """In a process of its own, so that a crash or a hang fails one test."""
    done = subprocess.run(
        script_command(source),
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert not check or done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done


def compile_library(output, *arguments):
    flags = ["-std=c++17", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-pthread"]
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    include = f"-I{envpool2.get_include()}"
    subprocess.run([*compiler, *flags, include, *map(str, arguments), "-o", output], check=True)
    return output


def load_test_plugin(source, tmp_path_factory, *flags):
    """Compiles and loads a file under tests/. Gives its library and its ids."""
    library = tmp_path_factory.mktemp("plugin") / f"{Path(source).stem}.so"
    return compile_library(library, *flags, TESTS / source), envpool2.load_plugin(library)


def versions_of_example(name, *imported):
    """The folder of today's example, and that of the released one unless it is the same."""

    def texts(folder):
        return [
            (folder / each).read_text() for each in (name, *imported) if (folder / each).exists()
        ]

    today, released = ROOT / "examples", RELEASED / "examples"
    differs = texts(today) != texts(released)
    return {"today": today} | ({"released": released} if differs else {})


def each_version_of_example(*names):
    versions = versions_of_example(*names)
    return pytest.mark.parametrize("folder", versions.values(), ids=versions)


def assert_same(got, expected):
    """Equal trees of arrays with equal shapes, dtypes and values.

    A host array beside a JAX array is first converted as JAX would: with x64 off, to 32 bits.
    """
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for one, other in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        if isinstance(one, jax.Array) != isinstance(other, jax.Array):
            one, other = (
                each if isinstance(each, jax.Array) else as_in_jax(each) for each in (one, other)
            )
        np.testing.assert_array_equal(np.asarray(one), np.asarray(other), strict=True)


def as_in_jax(tree):
    """Host arrays in the dtypes that JAX has for them."""
    arrays = jax.tree.map(np.asarray, tree)
    return jax.tree.map(lambda each: each.astype(jax.dtypes.canonicalize_dtype(each.dtype)), arrays)


def rows_of(tree, rows):
    """Indexes each array of a tree, on the host."""
    return jax.tree.map(lambda leaf: np.asarray(leaf)[rows], tree)


def started(task_id="CartPole-v1", num_envs=4, seed=0, **options):
    env = envpool2.make(task_id, num_envs=num_envs, seed=seed, **options)
    env.reset()
    return env


def random_actions(env, steps):
    env.action_space.seed(1)
    return np.stack([env.action_space.sample() for _ in range(steps)])


def replay(env, actions):
    """(obs, reward, terminated, truncated) of host steps, stacked over time."""
    results = [env.step(action)[:4] for action in actions]
    return jax.tree.map(lambda *leaves: np.stack(leaves), *results)


def steps_taken(env):
    """Of each env of a probe pool, over all its episodes. Moves no env."""
    obs, _ = env.reset(options={"reset_mask": np.zeros(env.num_envs, bool)})
    return obs["count"]["steps"].tolist()


def thread_count():
    return len(os.listdir("/proc/self/task"))
