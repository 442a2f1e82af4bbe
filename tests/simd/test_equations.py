"""The kernels against libmujoco, on random robots."""

import copy
import dataclasses

import mujoco
import numpy as np
import pytest

from envpool2.sim.mujoco.simd.codegen.machine_code import host_target
from envpool2.sim.mujoco.simd.physics.fields import DYNAMIC_FIELDS, KINEMATIC_FIELDS
from envpool2.sim.mujoco.simd.physics.support import VARIABLE_ARRAYS
from envpool2.sim.mujoco.simd.request import Request
from simd.random_models import FLAGS, RandomRobot
from simd.stepping import (
    array_of,
    exactly_solved,
    stack,
    step_in_lanes,
    step_in_libmujoco,
    visit_states,
)

STEPS = 3
# Between them they have each integrator, cone, joint and pair of shapes.
QUICK_SEEDS = (3, 1, 11)


def request_for(robot, **more):
    fields = {*KINEMATIC_FIELDS, *DYNAMIC_FIELDS, "sensordata"}
    if not more.get("forwards"):
        # After mj_step, mj_rnePostConstraint mixes the new velocity into these.
        fields -= {"cacc", "cfrc_int"}
    if robot.has_cable:
        fields -= {"cfrc_ext", "cfrc_int"}
    return Request(fields=tuple(sorted(fields)), senses_forces=True, **more)


def assert_agrees(model, request, states, steps=STEPS):
    ours = step_in_lanes(model, request, states, steps)
    theirs = step_in_libmujoco(exactly_solved(model, tolerance=0), request, states, steps)
    computed = ours.pop("deferred")[:, 0] == 0
    assert computed.mean() > 0.95
    # With elliptic cones, libmujoco's own forces move by 1e-7 when the state's last bit does.
    most = 1e-5 if model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC else 1e-7
    for name, values in theirs.items():
        given = ours.get(name, np.zeros_like(values))
        np.testing.assert_allclose(given[computed], values[computed], most, most, err_msg=name)
    for name in ("qpos", "qvel"):
        assert np.abs(ours[name] - theirs[name])[computed].max() < 1e-8


def test_random_robots_agree_and_meet_every_kind_of_contact():
    kinds = set()
    for robot in map(RandomRobot, QUICK_SEEDS):
        states, touched = visit_states(robot.model, 300, STEPS)
        assert_agrees(robot.model, request_for(robot), states)
        kinds |= {"-".join(mujoco.mjtGeom(x).name[7:].lower() for x in pair) for pair in touched}
    on_plane = {f"plane-{x}" for x in ("sphere", "capsule", "ellipsoid", "cylinder", "box")}
    assert kinds >= on_plane | {"sphere-capsule", "capsule-capsule"}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 180))
def test_many_random_robots_agree_with_each_flag(seed):
    robot = RandomRobot(seed, disabled=FLAGS[seed % 40 :][:1])
    assert_agrees(robot.model, request_for(robot), visit_states(robot.model, 600, STEPS)[0])


def own_models(model, names, count):
    """A row of each array for each env, with what mj_setConst derives from them."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(count):
        own = copy.copy(model)
        for name in names:
            values = array_of(own, name)
            varied = values[:, :-1] if "solimp" in name else values
            varied *= rng.uniform(0.9, 1.1, varied.shape)
            if name.endswith(("quat", "axis")):
                values /= np.linalg.norm(values, axis=1, keepdims=True)
        own.body_pos[0], own.body_ipos[0] = 0, 0
        mujoco.mj_setConst(own, mujoco.MjData(own))
        rows.append({f"model.{name}": array_of(own, name).ravel().copy() for name in names})
    return stack(rows)


@pytest.mark.parametrize(
    "seed", [3, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(200, 212))]
)
def test_envs_have_their_own_arrays_forces_and_mocap_poses(seed):
    robot, rng = RandomRobot(seed), np.random.default_rng(0)
    model, (states, _) = robot.model, visit_states(robot.model, 120, STEPS)
    # With these the model could have a feature that implicitfast refuses.
    fixed = () if robot.is_explicit else ("tendon_damping", "actuator_gainprm", "actuator_biasprm")
    varying = tuple(name for name in VARIABLE_ARRAYS if name not in fixed)
    sizes = {"qfrc_applied": model.nv, "xfrc_applied": 6 * model.nbody}
    sizes |= {"mocap_pos": 3 * model.nmocap, "mocap_quat": 4 * model.nmocap}
    states |= {name: rng.normal(0, 0.2, (120, size)) for name, size in sizes.items()}
    states |= own_models(model, varying, 120)
    request = request_for(robot, varying=varying, inputs=tuple(sizes), forwards=True)
    for steps in (0, STEPS):
        assert_agrees(model, request, states, steps)


def test_an_env_with_its_own_power_of_impedance_is_deferred():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><worldbody>
          <body><joint range="1 2"/><geom size=".1"/></body>
        </worldbody></mujoco>""")
    states, _ = visit_states(model, 2, 1)
    states["model.jnt_solimp"] = np.array([[0.8, 0.9, 0.01, 0.5, power] for power in (2, 3)])
    results = step_in_lanes(model, Request(varying=("jnt_solimp",)), states, 1)
    assert results["deferred"][:, 0].tolist() == [0, 1]


def test_the_flags_are_all_that_mujoco_has():
    names = [mujoco.mjtDisableBit(1 << bit).name for bit in range(mujoco.mjtDisableBit.mjNDISABLE)]
    assert [f"mjDSBL_{flag.upper()}" for flag in FLAGS] == names


@pytest.mark.parametrize(
    "disabled",
    [
        ("constraint", "spring", "damper", "sensor", "clampctrl"),
        ("contact", "equality", "spring", "eulerdamp", "refsafe", "gravity", "warmstart"),
        ("limit", "frictionloss", "actuation", "filterparent", "damper", "island", "midphase"),
    ],
)
def test_flags_are_obeyed(disabled):
    robot = RandomRobot(9, disabled)
    assert_agrees(robot.model, request_for(robot), visit_states(robot.model, 150, STEPS)[0])


@pytest.mark.parametrize("lanes", [2, pytest.param(8, marks=pytest.mark.long)])
def test_bits_depend_on_neither_lane_nor_neighbours_nor_width(lanes):
    robot = RandomRobot(QUICK_SEEDS[0])
    request, (states, _) = request_for(robot), visit_states(robot.model, 400, STEPS)
    states["qvel"][::13] = np.nan
    states["qpos"][5::13] *= 1e200
    expected = step_in_lanes(robot.model, request, states, STEPS)
    sound = expected["deferred"][:, 0] == 0
    assert not sound[::13].any() and not sound[5::13].any() and sound.mean() > 0.8

    order = np.random.default_rng(0).permutation(400)
    shuffled = {name: values[order] for name, values in states.items()}
    other_width = dataclasses.replace(host_target("avx2"), lanes=lanes)
    for target in (None, other_width):
        results = step_in_lanes(robot.model, request, shuffled, STEPS, target)
        assert (results["deferred"] == expected["deferred"][order]).all()
        for name, values in results.items():
            assert values[sound[order]].tobytes() == expected[name][order][sound[order]].tobytes()


def test_parallel_capsules_that_touch_are_deferred():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><worldbody>
          <geom type="capsule" size=".1 .3"/>
          <body pos=".15 0 0"><joint axis="1 0 0"/><geom type="capsule" size=".1 .3"/></body>
        </worldbody></mujoco>""")
    states, _ = visit_states(model, 2, 1)
    states["qpos"][:, 0] = [0, 0.1]
    assert step_in_lanes(model, Request(), states, 1)["deferred"][:, 0].tolist() == [1, 0]


def test_a_zero_quaternion_is_deferred():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><worldbody>
          <body><joint type="ball"/><geom size=".1"/></body>
        </worldbody></mujoco>""")
    states, _ = visit_states(model, 2, 1)
    states["qpos"][0] = 0
    assert step_in_lanes(model, Request(), states, 1)["deferred"][:, 0].tolist() == [1, 0]


def test_an_accelerometer_that_never_moves_feels_gravity():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco>
          <worldbody>
            <site name="still" euler="20 30 0"/><body><joint/><geom size=".1"/></body>
          </worldbody>
          <sensor><accelerometer site="still"/></sensor>
        </mujoco>""")
    request = Request(fields=("sensordata",), senses_forces=True)
    assert_agrees(model, request, visit_states(model, 2, 1)[0])


@pytest.mark.parametrize("listed", [True, False])
def test_contact_sensors_of_geoms_without_joints(listed):
    pairs = '<pair geom1="floor" geom2="post"/><pair geom1="post" geom2="marker"/>'
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <worldbody>
            <geom name="floor" type="plane" size="1 1 1"/>
            <geom name="post" type="capsule" size=".1 .2" pos="0 0 .2" euler="10 0 0"/>
            <body mocap="true" pos=".12 0 .3"><geom name="marker" size=".1"/></body>
            <body pos="2 0 1"><joint/><geom size=".1"/></body>
          </worldbody>
          <contact>{pairs * listed}</contact>
          <sensor>
            <contact geom1="floor" geom2="post"/>
            <contact geom1="marker" data="found dist pos normal" reduce="mindist"/>
          </sensor>
        </mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert data.sensordata[:2].tolist() == [listed, listed]
    request = Request(fields=("sensordata",), senses_forces=True)
    assert_agrees(model, request, visit_states(model, 2, 1)[0])


def test_a_fast_spin_under_rk4_agrees():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><option integrator="RK4" timestep=".01"/><worldbody>
          <body><freejoint/><geom type="box" size=".1 .15 .2"/></body>
        </worldbody></mujoco>""")
    states, _ = visit_states(model, 3, 1)
    states["qvel"][:, 3:] = [[6, 5, 4], [60, 50, 40], [200, 150, 100]]
    assert_agrees(model, Request(), states, steps=1)


def test_a_tendons_own_slack_lengths_may_be_in_either_order():
    model = mujoco.MjModel.from_xml_string("""
        <mujoco>
          <worldbody><body><joint name="rail" type="slide"/><geom size=".1"/></body></worldbody>
          <tendon><fixed stiffness="50"><joint joint="rail" coef="1"/></fixed></tendon>
        </mujoco>""")
    states, _ = visit_states(model, 6, 1)
    states["qpos"][:, 0] = [0, 0.3, 0.6] * 2
    states["model.tendon_lengthspring"] = np.repeat([[0.2, 0.4], [0.4, 0.2]], 3, axis=0)
    assert_agrees(model, Request(varying=("tendon_lengthspring",)), states)
