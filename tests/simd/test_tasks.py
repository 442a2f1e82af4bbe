"""Each task with engine="simd", against the same task with libmujoco."""

import functools

import numpy as np
import pytest
from families.physics import other_params

import envpool2
from simd.pools import COVERED, REFUSED, TASKS, compare, uses_pgs

PLANE, SPHERE, CAPSULE, ELLIPSOID = 0, 2, 3, 4
ON_FLOOR = {(PLANE, CAPSULE)}
HUMANOID = {
    (PLANE, SPHERE),
    (PLANE, CAPSULE),
    (SPHERE, SPHERE),
    (SPHERE, CAPSULE),
    (CAPSULE, CAPSULE),
}
# The kinds of contact that the long runs must meet, by the start of the id.
CONTACTS = {
    "Ant": {(PLANE, SPHERE), (PLANE, CAPSULE)},
    "BallInCup": {(SPHERE, CAPSULE)},
    "Cheetah": ON_FLOOR,
    "Finger": {(CAPSULE, CAPSULE)},
    "HalfCheetah": ON_FLOOR,
    "Hopper": ON_FLOOR | {(CAPSULE, CAPSULE)},
    "Humanoid": HUMANOID,
    "Quadruped": {(PLANE, SPHERE), (PLANE, CAPSULE), (PLANE, ELLIPSOID)},
    "Walker": ON_FLOOR,
}
# Their scenes change the physics, so the reference's model alone is not theirs.
ARRANGED = ("PointMassHard", "Lqr", "Manipulator")
# With its stock tolerance, libmujoco itself ends more than 1e-5 from the optimum in one step of a
# thousand. The engine finds the optimum, so it misses that bound by as much.
STOPS_EARLY = ("HumanoidStand-", "HumanoidWalk-", "HumanoidRun", "SwimmerSwimmer15")
# Even at a tolerance of 1e-14, libmujoco ends just over 1e-8 from the optimum in a step or two.
STOPS_EARLY_WHEN_TIGHT = ("SwimmerSwimmer", "WalkerRun", "WalkerStand", "WalkerWalk")
# Each of these takes seconds to compile, and has a sibling in the quick run.
SLOW = (
    "HumanoidStandup",
    "Humanoid-v4",
    "Ant-v4",
    "SwimmerSwimmer15",
    "QuadrupedRun",
    "ManipulatorInsert",
    "ManipulatorBringPeg",
)


def assert_close_to_stock(task_id, errors, *, quantile):
    # PGS stops short of the optimum that the engine finds.
    median, most = (1e-5, 1e-2) if uses_pgs(task_id) else (1e-12, 1e-5)
    assert np.median(errors.state) <= median
    assert np.quantile(errors.state, quantile) <= most
    # A force or an acceleration is a change of velocity over a time step, so errs more.
    assert np.median(errors.results) <= 100 * median
    assert np.quantile(errors.results, quantile) <= 100 * most


@pytest.mark.parametrize("task_id", [task for task in COVERED if not task.startswith(SLOW)])
def test_a_step_agrees(task_id):
    assert_close_to_stock(task_id, compare(task_id, num_envs=6, steps=30), quantile=0.99)


@functools.cache
def long_run(task_id):
    falls = "terminate_when_unhealthy" in envpool2.make_spec(task_id).options
    options = {"terminate_when_unhealthy": False} if falls else {}
    exactly = not task_id.startswith(ARRANGED)
    return compare(task_id, num_envs=90, steps=150, exactly=exactly, **options)


def expecting_a_miss(task_ids, starts):
    miss = pytest.mark.xfail(reason="libmujoco's solver stops early", raises=AssertionError)
    return [pytest.param(each, marks=miss if each.startswith(starts) else ()) for each in task_ids]


@pytest.mark.long
@pytest.mark.parametrize("task_id", COVERED)
def test_large_errors_in_ten_thousand_states_are_those_of_libmujocos_solver(task_id):
    errors = long_run(task_id)
    print(
        f"{task_id}: {len(errors.state)} states, stock median {np.median(errors.state):.0e}, "
        f"99.9% {np.quantile(errors.state, 0.999):.0e}, "
        f"results {np.quantile(errors.results, 0.999):.0e}, "
        f"exact {max(errors.exact_state, default=0):.1e}, "
        f"settled {max(errors.settled_state, default=0):.0e}, "
        f"stock against exact 99.9% {np.quantile(errors.stock_state or [0], 0.999):.0e}"
    )
    assert len(errors.state) >= 10_000
    for start, kinds in CONTACTS.items():
        assert not task_id.startswith(start) or errors.touched >= kinds
    assert max(errors.settled_state, default=0) <= 1e-10
    if task_id.startswith(STOPS_EARLY):
        assert np.median(errors.state) <= 1e-12
        assert np.median(errors.results) <= 1e-10 and np.quantile(errors.results, 0.999) <= 1e-3
        assert np.quantile(errors.state, 0.999) <= np.quantile(errors.stock_state, 0.999) + 1e-8


@pytest.mark.long
@pytest.mark.parametrize("task_id", expecting_a_miss(COVERED, STOPS_EARLY))
def test_ten_thousand_steps_agree_with_the_stock_model(task_id):
    assert_close_to_stock(task_id, long_run(task_id), quantile=0.999)


@pytest.mark.long
@pytest.mark.parametrize(
    "task_id",
    expecting_a_miss([x for x in COVERED if not x.startswith(ARRANGED)], STOPS_EARLY_WHEN_TIGHT),
)
def test_ten_thousand_steps_agree_with_a_tight_solver(task_id):
    assert max(long_run(task_id).exact_state) <= 1e-8


@pytest.mark.parametrize(
    "task_id", ["HalfCheetah-v5", "Ant-v5", "Swimmer-v5", "HopperHop-v1", "BallInCupCatch-v1"]
)
def test_envs_have_their_own_parameters(task_id):
    errors = compare(task_id, num_envs=7, steps=30, params=other_params)
    assert_close_to_stock(task_id, errors, quantile=0.99)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [("Hopper-v5", {"frame_skip": 7}), ("WalkerWalk-v1", {"frame_skip": 3})],
)
def test_frames_are_skipped(task_id, options):
    assert_close_to_stock(task_id, compare(task_id, num_envs=5, steps=20, **options), quantile=0.9)


@pytest.mark.parametrize("start", REFUSED)
def test_other_tasks_are_refused_with_the_reason(start):
    task_id = next(task for task in TASKS if task.startswith(start))
    with pytest.raises(ValueError, match=f"{task_id}: .* not support .*({REFUSED[start]})"):
        envpool2.make(task_id, engine="simd")
