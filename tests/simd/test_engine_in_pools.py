"""The SIMD engine with the rest of the pool: options, subsets, JAX, copies and faults."""

import dataclasses
import pickle

import jax
import numpy as np
import pytest
from families.physics import other_params, run_python
from support import started

import envpool2
from envpool2.sim.mujoco.simd.codegen import machine_code
from envpool2.sim.mujoco.simd.codegen.machine_code import host_target
from envpool2.testing import check_task
from simd.pools import compare, draw_actions, flat
from simd.random_models import RandomRobot

TASKS = ["Hopper-v5", "HopperHop-v1"]
NUM_ENVS, STEPS = 11, 40


def make(task_id, **options):
    pool = envpool2.make(task_id, **{"num_envs": NUM_ENVS, "seed": 0, "engine": "simd"} | options)
    if pool.num_envs == NUM_ENVS:
        # Some envs share the model and some do not.
        params, own = pool.get_params(), np.arange(NUM_ENVS) % 3 == 1
        for name, values in other_params(pool).items():
            params[name][own] = values[own]
        pool.set_params(params)
    return pool


def actions_and_results(task_id):
    """Episodes end at different times, so some lanes reset while others step."""
    pool, rng = make(task_id, max_episode_steps=25), np.random.default_rng(0)
    pool.reset()
    actions = np.array([draw_actions(pool, rng, step) for step in range(STEPS)])
    return actions, np.array([flat(pool.step(action)[:4]) for action in actions])


@pytest.mark.parametrize("task_id", ["Hopper-v5", "CheetahRun-v1"])
def test_conformance(task_id):
    check_task(task_id, engine="simd")


def test_the_option_says_which_engine_is_in_force():
    def engine(task_id, **options):
        return envpool2.make(task_id, **options).spec.kwargs["engine"]

    assert engine("Hopper-v5") == "mujoco"
    assert engine("Hopper-v5", engine="auto") == engine("HopperHop-v1", engine="auto") == "simd"
    assert engine("Pusher-v5", engine="auto") == "mujoco"
    with pytest.raises(ValueError, match="engine must be 'mujoco', 'simd' or 'auto', got 'fast'"):
        engine("Hopper-v5", engine="fast")
    with pytest.raises(TypeError, match="_kernel"):
        engine("Hopper-v5", _kernel=1)


@pytest.mark.parametrize("task_id", [*TASKS, "Ant-v5", "ReacherHard-v1", "CheetahRun-v1"])
def test_resets_are_the_same(task_id):
    ours, theirs = make(task_id), make(task_id, engine="mujoco")
    assert ours.observation_space == theirs.observation_space
    for _ in range(2):
        # The cheetah falls for two seconds before its episode begins.
        tolerance = 1e-5 if task_id == "CheetahRun-v1" else 0
        np.testing.assert_allclose(flat(ours.reset()), flat(theirs.reset()), 0, tolerance)


@pytest.mark.parametrize("task_id", TASKS)
def test_subsets_and_threads_change_no_bit(task_id):
    actions, expected = actions_and_results(task_id)
    pool, rng = make(task_id, max_episode_steps=25, num_threads=3), np.random.default_rng(1)
    pool.reset()
    for action, results in zip(actions, expected, strict=True):
        for envs in np.split(rng.permutation(NUM_ENVS), [1, 4]):
            assert (
                flat(pool.step(action[envs], env_id=envs)[:4]).tobytes() == results[envs].tobytes()
            )


@pytest.mark.parametrize("task_id", TASKS)
def test_async_batches_change_no_bit(task_id):
    actions, expected = actions_and_results(task_id)
    pool = make(task_id, max_episode_steps=25, batch_size=5, num_threads=2)
    pool.async_reset()
    taken = np.zeros(NUM_ENVS, int)
    while taken.max() < STEPS:
        *results, info = pool.recv()
        envs = info["env_id"]
        stepped = taken[envs] > 0
        assert (flat(tuple(results)) == expected[taken[envs] - 1, envs])[stepped].all()
        pool.send(actions[taken[envs], envs], envs)
        taken[envs] += 1


def test_eight_lanes_change_no_bit(monkeypatch):
    """They are what AVX-512 has. A processor without it takes several registers for each value."""
    results = []
    for lanes in (4, 8):
        target = dataclasses.replace(host_target(), lanes=lanes)
        monkeypatch.setattr(machine_code, "host_target", lambda _, target=target: target)
        results.append(actions_and_results("HopperHop-v1")[1].tobytes())
    assert results[0] == results[1]


def test_scan_gives_the_host_calls_results():
    actions, expected = actions_and_results("Hopper-v5")
    x = make("Hopper-v5", max_episode_steps=25).xla()
    _, (obs, *_) = jax.jit(lambda handle: jax.lax.scan(x.step, x.reset(handle)[0], actions))(
        x.handle
    )
    np.testing.assert_array_equal(obs, expected[..., : obs.shape[-1]].astype(obs.dtype))


@pytest.mark.parametrize("task_id", TASKS)
def test_copies_go_on_bit_for_bit_and_rows_load_into_libmujoco(task_id):
    actions, _ = actions_and_results(task_id)
    pool, other = make(task_id), make(task_id, engine="mujoco")
    pool.reset()
    for action in actions[:9]:
        pool.step(action)
    copy = pickle.loads(pickle.dumps(pool))
    other.set_state(pool.get_state())
    results = flat(pool.step(actions[9]))
    assert flat(copy.step(actions[9])).tobytes() == results.tobytes()
    np.testing.assert_allclose(flat(other.step(actions[9])), results, atol=1e-5)


@pytest.mark.parametrize("task_id", TASKS)
def test_a_diverged_lane_fails_alone_with_libmujocos_message(task_id):
    healthy, pool = make(task_id), make(task_id)
    gravity = pool.get_params()["gravity"]
    gravity[2] = 1e9
    healthy.reset(), pool.reset()
    pool.set_params({"gravity": gravity * np.where(np.arange(NUM_ENVS) == 2, 1e3, 1)[:, None]})
    action = np.zeros(pool.action_space.shape)
    healthy.step(action)
    with pytest.raises(RuntimeError, match=r"env 2\b.*MuJoCo: .*huge"):
        pool.step(action)
    others = np.delete(np.arange(NUM_ENVS), 2)
    assert pool.get_state(others).tobytes() == healthy.get_state(others).tobytes()


@pytest.mark.filterwarnings("ignore:env .* failed, so its episode")
def test_a_failed_lane_leaves_the_others_alone():
    gravity = np.tile([0, 0, -9.81], (5, 1))
    plain = started("Hopper-v5", 5, engine="simd")
    gravity[1, 2] = -1e15
    env = started("Hopper-v5", 5, engine="simd", on_error="truncate", params={"gravity": gravity})
    good = np.full((5, 3), 0.3, np.float32)
    bad = good.copy()
    bad[3] = np.nan
    for step in range(4):
        obs, reward, *_, info = env.step(bad)
        assert np.flatnonzero(info["failed"]).tolist() == ([] if step % 2 else [1, 3])
        assert np.isfinite(obs).all() and np.isfinite(reward).all()
        np.testing.assert_array_equal(obs[::2], plain.step(good)[0][::2])


def test_a_deferred_step_is_libmujocos(tmp_path):
    """Two parallel capsules touch in every step."""
    path = tmp_path / "model.xml"
    path.write_text("""
        <mujoco><worldbody>
          <geom type="capsule" size=".1 .3"/>
          <body pos=".15 0 0">
            <joint name="up" type="slide"/><geom type="capsule" size=".1 .3"/>
          </body>
        </worldbody><actuator><motor joint="up" ctrlrange="-1 1"/></actuator></mujoco>""")
    errors = compare("HalfCheetah-v5", num_envs=5, steps=5, xml_file=str(path))
    assert max(errors.state) == max(errors.results) == 0


def test_a_users_own_model_runs(tmp_path):
    path = tmp_path / "robot.xml"
    path.write_text(RandomRobot(9, disabled=["clampctrl"]).xml)
    errors = compare("HalfCheetah-v5", num_envs=5, steps=20, xml_file=str(path))
    assert 0 < np.median(errors.state) < 1e-10


def test_a_cached_kernel_needs_no_bindings_and_no_llvmlite_is_explained(tmp_path):
    make("Hopper-v5")
    code = """
        import sys, envpool2
        sys.modules["llvmlite"] = None
        envpool2.make("Hopper-v5").reset()
        try:
            envpool2.make("Hopper-v5", engine="simd")
        except ImportError as error:
            print(error)
        del sys.modules["llvmlite"]
        envpool2.make("Hopper-v5", engine="simd").reset()
        assert "mujoco" not in sys.modules
    """
    assert "pip install llvmlite" in run_python(code, tmp_path)


def test_a_kernel_loads_into_a_fragmented_address_space(tmp_path):
    """Single pages are free only at the far end of 8 GB, where constants would be out of reach."""
    make("Hopper-v5")
    code = """
        import ctypes, mmap
        import envpool2, llvmlite.binding

        envpool2.make("Hopper-v5")
        libc, size = ctypes.CDLL(None), ctypes.c_size_t
        libc.mmap.restype = size

        def reserve(count):
            flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
            return libc.mmap(None, size(count), 0, flags, -1, size(0))

        # Linux gives out the highest gap that fits, so this fills all those above the 8 GB.
        start = reserve(2**33)
        for count in (2**24, 2**18, mmap.PAGESIZE):
            for _ in range(10_000):
                if reserve(count) < start:
                    break
        end = start + 2**33
        for page in range(2, 2000, 2):
            assert libc.munmap(size(end - page * mmap.PAGESIZE), size(mmap.PAGESIZE)) == 0
        pool = envpool2.make("Hopper-v5", engine="simd")
        pool.reset()
        print(pool.step(pool.action_space.sample())[4]["elapsed_step"])
    """
    assert "[1]" in run_python(code, tmp_path)
