"""Each task with engine="simd", against the same task with libmujoco."""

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
STOPS_EARLY = ("HumanoidStand-", "HumanoidWalk-", "HumanoidRun")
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


@pytest.mark.long
@pytest.mark.parametrize("task_id", COVERED)
def test_a_step_agrees_from_ten_thousand_states(task_id, request):
    falls = "terminate_when_unhealthy" in envpool2.make_spec(task_id).options
    options = {"terminate_when_unhealthy": False} if falls else {}
    exactly = not task_id.startswith(ARRANGED)
    errors = compare(task_id, num_envs=90, steps=150, exactly=exactly, **options)
    print(
        f"{task_id}: {len(errors.state)} states, stock median {np.median(errors.state):.0e}, "
        f"99.9% {np.quantile(errors.state, 0.999):.0e}, "
        f"results {np.quantile(errors.results, 0.999):.0e}, "
        f"exact {max(errors.exact_state, default=0):.0e}, "
        f"stock against exact 99.9% {np.quantile(errors.stock_state or [0], 0.999):.0e}"
    )
    assert len(errors.state) >= 10_000
    assert max(errors.exact_state, default=0) <= 1e-8
    for start, kinds in CONTACTS.items():
        assert not task_id.startswith(start) or errors.touched >= kinds
    if task_id.startswith(STOPS_EARLY):
        own_error = np.quantile(errors.stock_state, 0.999)
        assert np.quantile(errors.state, 0.999) <= own_error + 1e-8
        request.applymarker(pytest.mark.xfail(reason=f"stock libmujoco errs by {own_error:.0e}"))
    assert_close_to_stock(task_id, errors, quantile=0.999)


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
