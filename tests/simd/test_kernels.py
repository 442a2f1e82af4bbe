"""The machine code: its targets, its trigonometry, and its cache on disk."""

import concurrent.futures
import dataclasses

import mujoco
import numpy as np
import pytest
from support import run_script

from envpool2.sim.mujoco.simd import disk_cache, kernel
from envpool2.sim.mujoco.simd.codegen.machine_code import Target, host_target
from envpool2.sim.mujoco.simd.request import Request
from simd.stepping import model_bytes, step_in_lanes, visit_states

MODEL = mujoco.MjModel.from_xml_string("""
    <mujoco><worldbody>
      <geom type="plane" size="1 1 1"/>
      <body pos="0 0 .1"><joint axis="0 1 0"/><geom size=".05" pos=".1 0 -.1"/></body>
    </worldbody></mujoco>""")
REQUEST = Request(fields=("xmat",))
ELF_MACHINES = {"x86_64": 62, "aarch64": 183}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, which counts how often a kernel had to be compiled."""
    compiled, compile_kernel = [], kernel.compile_kernel
    monkeypatch.setenv("ENVPOOL2_KERNEL_CACHE", str(tmp_path / "kernels"))
    monkeypatch.setattr(
        kernel, "compile_kernel", lambda *x: compiled.append(x) or compile_kernel(*x)
    )

    def compilations_after_a_fresh_load():
        monkeypatch.setattr(kernel, "_LOADED", {})
        states, _ = visit_states(MODEL, 3, 1)
        assert (step_in_lanes(MODEL, REQUEST, states, 1)["time"] > states["time"]).all()
        return len(compiled)

    return compilations_after_a_fresh_load


def test_a_damaged_file_is_replaced(cache, tmp_path):
    assert [cache(), cache()] == [1, 1]
    (path,) = (tmp_path / "kernels").iterdir()
    good = path.read_bytes()
    for count, damaged in enumerate([b"", good[:-1], good[:-99] + b"\xff" + good[-98:]], start=2):
        path.write_bytes(damaged)
        assert [cache(), cache()] == [count, count]
        assert path.read_bytes() == good


def test_an_unwritable_cache_does_no_harm(cache, tmp_path):
    (tmp_path / "kernels").write_text("a file is in the way")
    assert [cache(), cache()] == [1, 2]


def test_many_writers_leave_one_whole_file(cache, tmp_path):
    def write_then_read(number):
        disk_cache.write("key", bytes([number]) * 100_000)
        return set(disk_cache.read("key"))

    with concurrent.futures.ThreadPoolExecutor(8) as threads:
        assert all(len(found) == 1 for found in threads.map(write_then_read, range(64)))
    assert [path.name for path in (tmp_path / "kernels").iterdir()] == ["key"]


@pytest.mark.parametrize(
    ("architecture", "processor", "lanes"),
    [("x86_64", "skylake-avx512", 8), ("x86_64", "haswell", 4), ("aarch64", "generic", 4)],
)
def test_each_target_compiles_without_a_library_call(architecture, processor, lanes):
    target = Target(f"{architecture}-linux-gnu", processor, "", lanes=lanes, fuses=True)
    _, code = kernel.compile_kernel(model_bytes(MODEL), REQUEST, target).split(b"\n", 1)
    assert code[:4] == b"\x7fELF" and code[18] == ELF_MACHINES[architecture]
    assert b"fma\0" not in code and b"sqrt\0" not in code


@pytest.mark.parametrize("fuses", [True, False])
def test_sine_and_cosine_are_accurate_after_many_turns(fuses):
    rng = np.random.default_rng(0)
    angles = np.r_[rng.uniform(-7, 7, 500), rng.normal(0, 1e5, 500), np.arange(-8, 8) * np.pi / 2]
    states = {
        name: values[[0] * len(angles)] for name, values in visit_states(MODEL, 1, 1)[0].items()
    }
    states["qpos"] = angles[:, None]
    target = host_target() if fuses else dataclasses.replace(host_target("baseline"), fuses=False)
    xmat = step_in_lanes(MODEL, REQUEST, states, 1, target)["xmat"]
    np.testing.assert_allclose(xmat[:, 9], np.cos(angles), rtol=0, atol=1e-15)
    np.testing.assert_allclose(xmat[:, 11], np.sin(angles), rtol=0, atol=1e-15)


def test_a_child_that_is_forked_while_a_thread_compiles_can_compile():
    run_script("""
        from envpool2.sim.mujoco.simd.codegen import machine_code

        target = machine_code.host_target()

        def compile_sums(count):
            sums = "".join(f"%v{i + 1} = fadd double %v{i}, %v{i // 2}\\n" for i in range(count))
            text = f"define double @sum(double %v0) {{\\n{sums}ret double %v{count}\\n}}"
            assert machine_code.compile_object(text, target)

        busy = threading.Thread(target=compile_sums, args=[3000])
        busy.start()
        while busy.is_alive() and machine_code._LOCK.acquire(blocking=False):
            machine_code._LOCK.release()
            time.sleep(0.001)
        run_in_forked_child(lambda: compile_sums(1))
    """)
