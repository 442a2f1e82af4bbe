"""The benchmark's own machinery. Nothing here judges a speed."""

import shutil
import subprocess
import sys
import time

import families
import pytest
from support import ROOT

from benchmarks import drivers, harness


def run(module, *flags):
    command = [sys.executable, "-m", f"benchmarks.{module}", *flags]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_race_gives_a_table_and_a_chart(tmp_path):
    only = "--only=, 16 envs, (host step$|policy)"
    quick = "--rounds=2", "--seconds=0.01", f"--peer_python={sys.executable}"
    run("run", "--suites=classic_control,device_policy", only, f"--output={tmp_path}", *quick)
    host, policy = (tmp_path / "results.md").read_text().splitlines()[4:]
    assert "| envpool2 " in host
    assert "| EnvPool " in host
    assert "| Python loop " in policy
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")


def test_a_comparison_runs_each_side_on_its_own_checkout(tmp_path):
    other = tmp_path / "other"
    shutil.copytree(ROOT / "envpool2", other / "envpool2", ignore=shutil.ignore_patterns("bench*"))
    with (other / "envpool2/__init__.py").open("a") as file:
        file.write(f"open({str(tmp_path / 'imports')!r}, 'a').write('x')\n")
    cases = "--suites=classic_control", "--only=CartPole-v1, 4,096 envs, host step"
    quick = "--rounds=2", "--seconds=0.01", f"--output={tmp_path}"
    printed = run("run", "--against", other, *cases, *quick)
    rows = [line for line in printed.splitlines() if line.startswith("| CartPole")]
    # Gymnasium's env and EnvPool are left out.
    assert [row.split(" | ")[0].partition("host step")[2] for row in rows] == [
        "",
        ", threads: default threads",
        ", threads: 1 thread",
    ]
    assert (tmp_path / "imports").read_text() == "x" * len(rows)
    assert all(row in (tmp_path / "against.md").read_text() for row in rows)


def test_a_comparison_refuses_a_checkout_that_was_not_built(tmp_path, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        run("run", "--against", tmp_path)
    assert "built in place" in capfd.readouterr().err


def test_a_contender_that_hangs_ends_the_run(monkeypatch):
    monkeypatch.setattr(harness, "_LONGEST_WAIT_SECONDS", 0.1)
    sleeper = harness.reference(time.sleep, 1000)
    with pytest.raises(SystemExit, match="hangs"), harness.start_worker(sleeper) as worker:
        worker.answer()


def test_the_drivers_make_a_pool_of_several_tasks():
    assert drivers.make("envpool2", ["CartPole-v0", "CartPole-v1"], num_envs=2).num_envs == 2


def test_every_suite_loads_without_envpool2():
    """As it must in the peers' venv."""
    script = """
import importlib, sys
sys.modules["envpool2"] = None
from benchmarks import suites
for name in suites.NAMES:
    assert importlib.import_module(f"benchmarks.suites.{name}").measure
    print(name)
"""
    names = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    folders = [family.folder for family in families.BUILT.values()]
    assert {each.name for each in folders if (each / "benchmark.py").exists()} < set(names)


def test_a_short_soak_leaks_no_thread_and_no_descriptor():
    assert "| 30 |" in run("soak", "--steps=1", "--cycles=30").splitlines()[-1]
