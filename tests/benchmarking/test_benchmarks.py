"""The benchmark's own machinery. Nothing here judges a speed."""

import subprocess
import sys

from support import ROOT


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


def test_a_short_soak_leaks_no_thread_and_no_descriptor():
    assert "| 30 |" in run("soak", "--steps=1", "--cycles=30").splitlines()[-1]
