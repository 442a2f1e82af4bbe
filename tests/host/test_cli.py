"""The `envpool2` command."""

import subprocess
import sys

import imageio.v3 as imageio
import pytest

from envpool2._cli.record import record


def command(*arguments, status=0, cwd=None):
    done = subprocess.run(
        [sys.executable, "-m", "envpool2", *arguments], capture_output=True, text=True, cwd=cwd
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_list_show_and_help():
    assert "Acrobot-v1" in command("list").stdout.split()
    assert command("list", "cartpole-").stdout.split() == ["CartPole-v0", "CartPole-v1"]
    shown = " ".join(command("show", "Pendulum-v1", "--option", "g=2").stdout.split())
    assert "action Box(-2.0, 2.0, (1,), float32) max_episode_steps 200" in shown
    assert "options g 2.0 reset options x_init" in shown
    assert "--steps" in command("--help").stdout


def test_a_task_with_agents_is_listed_shown_and_timed():
    task_id = "PettingZoo/tictactoe_v3"
    assert command("list", "tictactoe_").stdout.split() == [task_id]
    assert "acts in Discrete(9)" in command("show", task_id).stdout
    assert (
        "inside jit" in command("bench", task_id, "--seconds=0.001", "--option=num_envs=1").stdout
    )


def test_bench_names_the_best_settings():
    done = command("bench", "CartPole-v1", "--seconds=0.01", "--option=num_threads=1")
    *rows, best, in_jit = done.stdout.splitlines()[1:]
    assert f"{len(rows)}/{len(rows)}" in done.stderr
    assert best.startswith("best: num_envs=")
    assert best.split()[-4] in [row.split()[-1] for row in rows]
    assert "inside jit" in in_jit


@pytest.mark.parametrize("name", ["CartPole-v1.gif", "new/video.mp4"])
def test_record(tmp_path, name):
    output = [] if name.endswith(".gif") else [f"--output={name}"]
    command("record", "CartPole-v1", "--steps=8", "--option=num_envs=2", *output, cwd=tmp_path)
    frames = imageio.imread(tmp_path / name, index=None)
    assert frames.shape[1:3] == (400, 1200)
    assert (frames[0] != frames[-1]).any()


@pytest.mark.parametrize(
    ("name", "missing"), [("a.gif", "imageio"), ("a.mp4", "imageio"), ("a.mp4", "imageio_ffmpeg")]
)
def test_record_says_what_to_install(tmp_path, monkeypatch, name, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ImportError, match="recording needs imageio: pip install"):
        record("CartPole-v1", {}, str(tmp_path / name), steps=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show"], "Usage"),
        (["show", "Cartpole"], "Did you mean 'CartPole-v"),
        (["list", "zzz"], "unknown task"),
        (["bench", "CartPole-v1", "--option=g"], "name=value"),
        (["bench", "CartPole-v1", "--option=batch_size=x"], "batch_size must be an integer"),
        (["record", "CartPole-v1", "--option=env_type=dm"], "takes no env_type"),
        (["record", "CartPole-v1", "--output=a.txt"], ".gif or .mp4"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    assert message in command(*arguments, status=1).stderr
