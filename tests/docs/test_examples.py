"""The examples, run as users run them. Those of the first release must keep running too."""

import os
import re
import socket
import subprocess
import sys
import time

import imageio.v2 as imageio
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT, each_version_of_example, versions_of_example

import envpool2

SHORT = ["--total_steps=20480", "--rollout_steps=32", "--epochs=2"]


def start(name, *flags, cwd, devices=1, folder=ROOT / "examples"):
    variables = {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_CPU_COLLECTIVES_IMPLEMENTATION": "gloo"}
    variables["JAX_COMPILATION_CACHE_DIR"] = str(cwd / f"compiled for {devices}")
    return subprocess.Popen(
        [sys.executable, folder / name, *flags],
        cwd=cwd,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, timeout=250):
    """The values of the lines that it prints as `name: value`."""
    try:
        output, errors = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return dict(re.findall(r"^([a-z ]+): (.*)$", output, re.MULTILINE))


# What each prints, and its bounds.
SHORT_EXAMPLES = {
    "scan_rollout.py": ("mean return", 20, 24),
    "async_actor.py": ("mean return", 200, 500),
    "plan.py": ("return", -400, 0),
    "python_env.py": ("arrivals", 50, 400),
}


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        pytest.param(name, folder, id=f"{name}-{version}")
        for name in SHORT_EXAMPLES
        for version, folder in versions_of_example(name).items()
    ],
)
def test_short_examples(tmp_path, name, folder):
    result, low, high = SHORT_EXAMPLES[name]
    assert low <= float(finish(start(name, cwd=tmp_path, folder=folder))[result]) <= high


@each_version_of_example("ppo.py", "ppo_learner.py")
def test_ppo_solves_cart_pole(tmp_path, folder):
    assert float(finish(start("ppo.py", cwd=tmp_path, folder=folder))["mean return"]) >= 475
    assert (tmp_path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_ppo_on_the_simd_engine_outlives_failures_and_counts_them(tmp_path):
    # The first update makes the weights NaN, so every later action fails its env.
    flags = ["--task=InvertedPendulum-v5", "--engine=simd", "--learning_rate=nan", "--num_envs=4"]
    sizes = ["--total_steps=64", "--rollout_steps=8", "--epochs=1", "--minibatches=1"]
    assert finish(start("ppo.py", *flags, *sizes, cwd=tmp_path))["failed episodes"] == "16"


def test_ppo_killed_and_resumed_ends_with_the_same_weights(tmp_path):
    flags = ["--task=Pendulum-v1", "--num_seeds=2", "--total_steps=100000", *SHORT[1:]]
    saving = [*flags, "--checkpoint_dir=saved", "--checkpoint_every=7"]
    with start("ppo.py", *saving, cwd=tmp_path) as victim:
        while not any(path.name.isdigit() for path in tmp_path.glob("saved/*")):
            assert victim.poll() is None, victim.stderr.read()
            time.sleep(0.01)
        victim.kill()
    resumed = finish(start("ppo.py", *saving, cwd=tmp_path))
    assert int(resumed["resuming after update"]) < 91
    assert resumed["weights"] == finish(start("ppo.py", *flags, cwd=tmp_path))["weights"]


@pytest.mark.long
def test_ppo_on_two_processes_equals_two_devices(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        cluster = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--num_processes=2"]
    hosts = [start("ppo.py", *SHORT, *cluster, f"--process_id={i}", cwd=tmp_path) for i in (0, 1)]
    first, second = map(finish, hosts)
    alone = finish(start("ppo.py", *SHORT, cwd=tmp_path, devices=2))
    assert first["weights"] == second["weights"] == alone["weights"]
    assert float(alone["mean return"]) > 30
    assert first["failed episodes"] == "0"


@pytest.mark.long
def test_the_quadruped_ends_with_a_curve_and_a_video_and_only_stands_if_untrained(tmp_path):
    sizes = ["--total_steps=1", "--num_envs=4", "--eval_envs=1", "--video_steps=6"]
    results = finish(start("quadruped.py", "--engine=mujoco", *sizes, cwd=tmp_path), timeout=None)
    assert float(results["error of velocity"]) > 0.8 * float(results["commanded speed"])
    assert (tmp_path / "quadruped.png").read_bytes().startswith(b"\x89PNG")
    first, _, last = imageio.mimread(tmp_path / "quadruped.mp4")
    assert first.shape == (352, 480, 3) and (first != last).any()


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_the_quadruped_learns_to_walk(tmp_path):
    flags = ["--total_steps=2500000", "--seed=1", "--video_steps=0"]
    results = finish(start("quadruped.py", *flags, cwd=tmp_path), timeout=None)
    print(results)
    assert float(results["error of velocity"]) < 0.35 * float(results["commanded speed"])
    assert float(results["error of turning"]) < 0.35 * float(results["commanded turning"])
    assert int(results["robots that fell"]) <= 1


@pytest.fixture
def ppo(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    import ppo_learner

    return ppo_learner


def test_ppo_bootstraps_at_a_truncation_and_not_at_a_termination(ppo):
    # Env 0 terminates and env 1 is truncated; the next row only resets.
    terminated, ended = (
        jnp.array([[True, False], [False] * 2]),
        jnp.array([[True] * 2, [False] * 2]),
    )
    batch = ppo.Transitions(None, None, jnp.ones((2, 2)), terminated, ended, None)
    values = jnp.array([[2.0, 2.0], [10.0, 10.0], [1000.0, 1000.0]])
    assert ppo.advantages_of(batch, values, 0.5, 1.0)[0].tolist() == [1 - 2, 1 + 5 - 2]


def test_ppo_does_not_train_on_reset_rows(ppo):
    learner = ppo.Learner(envpool2.make("CartPole-v1"), ppo.Settings(1, 1, 1, 1, 0.1))
    params = learner.new_params(jax.random.key(0))

    def loss(last):
        row = jnp.array([[0.1, -0.2, last]])
        inputs = jnp.tile(row[..., None], 4), jnp.zeros((1, 3), int), row, row, row
        on_device = jax.vmap(lambda *rows: learner.loss(params, *rows), axis_name=ppo.DEVICES)
        return on_device(*inputs, jnp.array([[True, True, False]]))

    np.testing.assert_array_equal(loss(0.0), loss(5.0))


@pytest.mark.long
def test_independent_ppo_learns_to_spread(tmp_path):
    printed = finish(start("independent_ppo.py", "--total_steps=400000", cwd=tmp_path))
    assert float(printed["last return"]) > float(printed["first return"]) + 4
    assert (tmp_path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_self_play_beats_a_random_player(tmp_path):
    printed = finish(start("self_play.py", "--rounds=15", "--simulations=8", cwd=tmp_path))
    assert float(printed["first share of wins"]) < 0.95 <= float(printed["last share of wins"])
    assert (tmp_path / "learning_curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_ppo_from_pixels_learns(tmp_path):
    process = start("pixels.py", "--total_steps=65536", cwd=tmp_path)
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    # A finger that moves at random earns about 1 of 1,000.
    assert 10 < float(output.rpartition("mean return: ")[2]) <= 1000
