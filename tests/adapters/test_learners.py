"""Other people's learners and planners on pure envs, through the examples."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

MINIGRID = "--task=MiniGrid-Empty-Random-6x6-v0", "--observation_key=image"
# Most of a short run is compiling.
SHORT = {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}


def run_example(name, *flags, **variables):
    command = [sys.executable, ROOT / "examples" / name, *flags]
    variables = os.environ | variables | {"JAX_NUM_CPU_DEVICES": "1"}
    done = subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def rejax_returns(*flags, **variables):
    """A row for each learning rate, and a column for each seed."""
    rows = re.findall(r"returns (.*)", run_example("sweep.py", *flags, **variables))
    return np.array([row.split() for row in rows], float)


def brax_returns(*flags, **variables):
    output = run_example("brax_ppo.py", *flags, **variables)
    return np.array(re.findall(r"return (.*)", output), float)


def test_rejax_learns_acrobot():
    (returns,) = rejax_returns("--learning_rates=0.001", "--seeds=6", "--steps=32768", **SHORT)
    # Untrained, it gets about -480. About one run in five finds the goal too late, or never.
    assert returns.max() > -250


@pytest.mark.long
def test_rejax_learns_minigrid():
    (returns,) = rejax_returns(*MINIGRID, "--learning_rates=0.001", "--steps=10240", **SHORT)
    assert returns.min() > 0.7  # Untrained, it gets about 0.3.


def test_braxs_ppo_improves_on_hopper():
    before, after = brax_returns("--steps=6000", "--episode_length=60", "--evaluations=2", **SHORT)
    assert after > 2 * before > 0


def test_mctx_searches_atari():
    flags = "--games=2", "--moves=2", "--simulations=3", "--playout=2"
    assert run_example("tree_search.py", *flags, **SHORT) == "move 2: scores [0.0, 0.0]\n"


@pytest.mark.long
@pytest.mark.parametrize(("task", "poor", "good"), [((), -400, -120), (MINIGRID, 0.5, 0.9)])
def test_a_whole_sweep(task, poor, good):
    frozen, trained = rejax_returns(*task, "--learning_rates=0,0.001", "--seeds=3")
    assert np.median(frozen) < poor
    assert np.median(trained) > good


@pytest.mark.long
@pytest.mark.timeout(900)
def test_a_whole_run_of_braxs_ppo():
    returns = brax_returns()
    assert returns[0] < 100
    assert returns.max() > 300
