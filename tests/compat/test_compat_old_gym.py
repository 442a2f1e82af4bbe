"""env_type="gym" with gym 0.23, beside EnvPool 0.8. Each runs old_gym_scripts.py in a process."""

import functools
import pickle
import platform
import subprocess
import sys

import jax
import numpy as np
import pytest
from support import ROOT, TESTS

OLD_GYM = ROOT / "build/old-gym"


def results_of(module, tmp_path_factory):
    assert (OLD_GYM / "gym").is_dir(), "run `make build/old-gym/installed` first"
    output = tmp_path_factory.mktemp("old_gym") / "results.pickle"
    script = TESTS / "compat/old_gym_scripts.py"
    subprocess.run([sys.executable, "-P", script, module, OLD_GYM, output], check=True)
    return pickle.loads(output.read_bytes())


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return results_of("envpool2.compat", tmp_path_factory)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    if (platform.machine(), sys.version_info[:2]) != ("x86_64", (3, 11)):
        pytest.skip("EnvPool 0.8.4 was released only for x86-64, up to Python 3.11")
    results = results_of("envpool", tmp_path_factory)
    assert (results["gym"], results["envpool"]) == ("0.23.1", "0.8.4")
    return results


assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)


def assert_same_results(got, expected):
    info = dict(got[-1])
    del info["ram"]  # Later versions of EnvPool have it.
    jax.tree.map(assert_equal, (*got[:-1], info), expected)


def stacked(results):
    return jax.tree.map(lambda *arrays: np.stack(arrays), *results)


def test_the_interface_is_the_old_packages(ours, theirs):
    assert ours["interfaces"] == theirs["interfaces"]
    pong = ours["interfaces"]["Pong-v5"]
    assert (pong["spaces"][1][0], pong["reset"], pong["step"]) == (
        "gym.spaces.discrete",
        np.ndarray,
        4,
    )


def test_reset_gives_the_info_if_asked(ours, theirs):
    for got, expected in zip(ours["resets_with_info"], theirs["resets_with_info"], strict=True):
        assert_same_results(got, expected)


def test_a_wrapper_that_keeps_the_scores(ours, theirs):
    (first, steps), (their_first, their_steps) = ours["wrapped_steps"], theirs["wrapped_steps"]
    assert_equal(first, their_first)
    assert_same_results(stacked(steps), stacked(their_steps))
    _, _, done, info = stacked(steps)
    assert done.sum() > info["terminated"].sum() > 0 and info["score"].max() > 0


def test_an_actor_that_sends_and_receives(ours, theirs):
    limit, results = ours["sends_and_receives"]
    assert_same_results(stacked(results), stacked(theirs["sends_and_receives"][1]))
    *_, info = stacked(results)
    assert_equal(info["TimeLimit.truncated"], info["elapsed_step"] >= limit)
    assert info["TimeLimit.truncated"].sum() == 4


def test_a_jitted_rollout_gives_envpools_steps(ours, theirs):
    (first, steps), (their_first, their_steps) = ours["jitted_steps"], theirs["wrapped_steps"]
    assert_equal(first, their_first)
    assert_same_results(steps, stacked(their_steps))
