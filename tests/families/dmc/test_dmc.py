import math
import platform
import zlib

import numpy as np
import parity
import pytest
from gymnasium.vector import AutoresetMode

import envpool2
from envpool2._registry.families import resolve
from envpool2._spec.fields import Field
from families.dmc.cases import SUITE_NAMES, SuiteEnv, one_env, whole_episode
from families.physics import (
    assert_defaults_count_as_no_options,
    assert_fields_are,
    assert_reseeding_changes_only_the_stream,
    assert_same_picture,
    give_params,
    other_params,
    run_python,
    survives_any_snapshot,
)


def test_ids_are_envpools_and_the_tasks_are_the_suites():
    import envpool
    from dm_control import suite

    assert sorted(SUITE_NAMES.values()) == sorted(suite.ALL_TASKS)
    assert SUITE_NAMES.keys() <= set(envpool.list_all_envs())


@pytest.mark.long
@pytest.mark.parametrize("seed", [0, 2**32 - 1])
@pytest.mark.parametrize("task_id", SUITE_NAMES)
def test_whole_episode_of_every_task(task_id, seed):
    case = whole_episode(task_id, seed=seed)
    parity.run(case, case.modes[0])


ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the Haswell kernel is x86-64's")


@pytest.mark.parametrize(
    "task_ids",
    [
        pytest.param(["LqrLqr62-v1", "PointMassHard-v1"], marks=ON_X86),
        pytest.param(list(SUITE_NAMES), marks=pytest.mark.long),
    ],
    ids=["two", "all"],
)
def test_first_states_are_the_references_bit_for_bit(task_ids, tmp_path):
    """With AVX-512, NumPy rounds arctan2 and norm differently, so it is kept from using that."""
    script = f"""
        import math, numpy as np, envpool2
        from families.dmc.cases import SuiteEnv

        np.arctan2 = math.atan2
        for task_id in {task_ids}:
            pool, reference = envpool2.make(task_id), SuiteEnv(task_id)
            for seed in (5, *[None] * 100):
                pool.reset(seed=seed)
                reference.reset(seed=seed)
                physics, row = reference.env.physics, pool.get_state().tobytes()
                assert physics.get_state().tobytes() in row, task_id
                if task_id == "PointMassHard-v1":  # It also draws the directions of its motors.
                    assert physics.model.wrap_prm.tobytes() in row
    """
    run_python(script, tmp_path, OPENBLAS_CORETYPE="Haswell")


def test_episodes_have_1000_steps_unless_options_say_otherwise():
    for task_id in SUITE_NAMES:
        expected = None if task_id.startswith("Lqr") else 1000
        assert envpool2.make_spec(task_id).max_episode_steps == expected
    for options, expected in [
        ({"frame_skip": 4}, 250),
        ({"frame_skip": 3}, 334),
        ({"time_limit": 50}, 2000),
        ({"time_limit": math.inf}, None),
    ]:
        assert envpool2.make_spec("WalkerWalk-v1", **options).max_episode_steps == expected


@pytest.mark.parametrize("task_id", ["CartpoleThreePoles-v1", "LqrLqr21-v1", "StackerStack2-v1"])
def test_options_at_their_defaults_count_as_none(task_id):
    assert_defaults_count_as_no_options(task_id, camera_id="fixed")


def test_readable_fields_are_the_references():
    pool, reference = envpool2.make("QuadrupedWalk-v1"), SuiteEnv("QuadrupedWalk-v1")
    pool.reset(seed=3)
    reference.reset(seed=3)
    action = np.full(pool.action_space.shape, 0.5)
    pool.step(action)
    reference.step(action[0])
    assert_fields_are(pool, reference.env.physics.data)


def test_reseeding_changes_only_the_stream():
    assert_reseeding_changes_only_the_stream("ReacherEasy-v1")


@pytest.mark.parametrize(
    ("path", "value"), [("generator/words", 0), ("generator/next", 625), ("scene", np.nan)]
)
def test_refused_snapshot_leaves_no_trace(path, value):
    pool, twin, other = (envpool2.make("LqrLqr21-v1", seed=seed) for seed in (1, 1, 2))
    for each in (pool, twin, other):
        each.reset()
    (row,) = other.get_state()
    for described, offset, _ in resolve("LqrLqr21-v1", {}).task.state_fields():
        if (field := Field(*described)).path == path:
            np.ndarray(field.shape, field.dtype, row, offset)[...] = value
    row[8:12].view(np.uint32)[0] = zlib.crc32(row[12:])
    with pytest.raises(RuntimeError, match=f"invalid ({path.replace('/', '|')})"):
        pool.set_state(row[None])
    action = np.ones(pool.action_space.shape)
    parity.assert_follows(pool.step(action), twin.step(action), 0, "after the refusal")


def test_large_seed_counts_as_its_four_words():
    obs, _ = envpool2.make("LqrLqr62-v1").reset(seed=7 + (5 << 32) + (3 << 96))
    expected, _ = SuiteEnv("LqrLqr62-v1").reset(seed=[7, 5, 0, 3])
    np.testing.assert_array_equal(obs["position"][0], expected["position"])


@pytest.mark.parametrize(
    ("task_id", "steps"),
    [
        ("AcrobotSwingupSparse-v1", 600),
        ("BallInCupCatch-v1", 300),
        ("HopperHop-v1", 600),
        ("HopperStand-v1", 50),
        ("ManipulatorBringBall-v1", 40),
        ("ManipulatorBringPeg-v1", 40),
        ("PendulumSwingup-v1", 100),
        ("PointMassEasy-v1", 300),
        ("ReacherHard-v1", 300),
        ("StackerStack4-v1", 100),
    ],
)
def test_rewards_that_random_play_seldom_earns_are_met_in_many_first_states(task_id, steps):
    rewards = []
    case = one_env(
        task_id,
        steps,
        "first steps",
        {"max_episode_steps": 20 if task_id == "HopperHop-v1" else 1},
        also_compare=lambda pool, reference: rewards.append(reference._rewards[0]),
    )
    parity.run(case, AutoresetMode.SAME_STEP)
    assert min(rewards) < 0.01 and max(rewards) > 0.1


def regulate(reference, obs, random):
    from dm_control.suite import lqr_solver

    env = reference.envs[0]
    if not hasattr(env, "gain"):
        env.gain = lqr_solver.solve(env.env)[1]
    return np.hstack([obs["position"], obs["velocity"]]) @ env.gain.T


def test_lqr_terminates_at_rest():
    case = one_env("LqrLqr21-v1", 6000, "rest", policy=regulate, min_terminations=1)
    parity.run(case, case.modes[0])


@pytest.mark.parametrize("task_id", ["CheetahRun-v1", "FingerTurnEasy-v1", "DogStand-v1"])
def test_env_with_its_own_parameters_follows_the_reference_given_them(task_id):
    pool = envpool2.make(task_id, num_envs=2, seed=[4, 0])
    params = other_params(pool)
    pool.set_params(params)
    reference = SuiteEnv(task_id)
    give_params(reference.env.physics.model.ptr, params, 1)
    pool.action_space.seed(0)
    for _ in range(2):
        pool.reset()
        reference.reset()
        for step in range(40):
            action = pool.action_space.sample()
            obs, reward, *_ = pool.step(action)
            ours = {key: value[1] for key, value in obs.items()}, reward[1]
            parity.assert_follows(ours, reference.step(action[1])[:2], 1e-6, f"step {step}")


@pytest.mark.parametrize("task_id", ["ManipulatorInsertPeg-v1", "PointMassHard-v1", "LqrLqr21-v1"])
def test_parameters_set_in_mid_episode_keep_the_scene_and_travel_with_the_state(task_id):
    early, late, loaded = (envpool2.make(task_id, num_envs=2, seed=1) for _ in range(3))
    params = other_params(early)
    early.set_params(params)
    action = np.full(early.action_space.shape, 0.5)
    early.reset()
    late.reset()
    late.set_params(params)
    for pool in (early, late):
        pool.step(action)
    loaded.set_state(early.get_state())
    for pool in (early, late, loaded):
        for _ in range(20):
            pool.step(action)
        np.testing.assert_array_equal(pool.get_state(), early.get_state())


@pytest.mark.parametrize(
    "task_id", ["ManipulatorInsertBall-v1", "QuadrupedEscape-v1", "LqrLqr62-v1"]
)
def test_any_snapshot_is_safe_to_load(task_id):
    survives_any_snapshot(task_id, 72)


def test_divergence_names_the_env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pool = envpool2.make("LqrLqr21-v1", num_envs=2)
    pool.reset()
    with pytest.raises(RuntimeError, match=r"^env 1 failed: MuJoCo: .*CTRL"):
        pool.step([[0], [1e30]])
    pool.reset(env_id=[1])
    assert pool.step([[0], [0]])[-1]["elapsed_step"].tolist() == [2, 1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("task_id", "options", "error"),
    [
        ("WalkerWalk-v1", {"frame_skip": 0}, ValueError),
        ("WalkerWalk-v1", {"time_limit": 0}, ValueError),
        ("WalkerWalk-v1", {"num_poles": 2}, TypeError),
        ("WalkerWalk-v1", {"fully_observable": False}, TypeError),
        ("CartpoleThreePoles-v1", {"num_poles": 0}, ValueError),
        ("CartpoleThreePoles-v1", {"num_poles": 10**9}, ValueError),
        ("CartpoleThreePoles-v1", {"num_poles": "2"}, TypeError),
        ("WalkerWalk-v1", {"height": 0}, ValueError),
        ("WalkerWalk-v1", {"_xml": ""}, TypeError),
    ],
)
def test_bad_options_are_refused(task_id, options, error):
    with pytest.raises(error, match=next(iter(options))):
        envpool2.make(task_id, **options)


def test_pool_imports_neither_the_suite_nor_opengl_and_names_a_missing_extra(tmp_path):
    output = run_python(
        """
        import sys, envpool2
        pool = envpool2.make("QuadrupedEscape-v1")
        pool.reset()
        pool.step(pool.action_space.sample())
        assert not {"dm_control", "mujoco", "OpenGL", "glfw"} & sys.modules.keys()
        sys.modules["dm_control"] = None
        try:
            envpool2.make("WalkerWalk-v1")
        except ImportError as error:
            print(error)
        """,
        tmp_path,
    )
    assert "pip install" in output and "dm-control==" in output


WITH_SCENES = [
    "FingerTurnHard-v1",
    "FishSwim-v1",
    "ManipulatorInsertPeg-v1",
    "QuadrupedEscape-v1",
    "ReacherEasy-v1",
    "StackerStack2-v1",
    "SwimmerSwimmer6-v1",
]


@pytest.mark.parametrize(
    "task_id",
    [pytest.param(it, marks=[] if it in WITH_SCENES else pytest.mark.long) for it in SUITE_NAMES],
)
def test_frame_is_the_references(task_id):
    camera = {"width": 128, "height": 96, "camera_id": 0}
    reference = SuiteEnv(task_id)
    reference.reset(seed=9)
    with envpool2.make(task_id, render_mode="rgb_array", **camera) as pool:
        pool.reset(seed=9)
        action = np.full(pool.action_space.shape, 0.5)
        for _ in range(5):
            pool.step(action)
            reference.step(action[0])
        assert_same_picture(pool.render()[0], reference.env.physics.render(**camera))
    reference.env.physics.free()
