"""MuJoCo-v0 on the SIMD engine, held to the same pool on libmujoco."""

import numpy as np
import pytest
from support import started

import envpool2
from families.robot import models
from families.robot.cases import EXTRA, nearby_params, pushes
from families.robot.models import ball


def compare_engines(model, prepare=lambda pool: None, **options):
    """Each step starts from the same rows, so that rounding cannot grow."""
    model.opt.iterations, model.opt.ls_iterations, model.opt.tolerance = 200, 50, 1e-14
    plain, simd = (
        started("MuJoCo-v0", 5, model=model, engine=engine, frame_skip=2, **options)
        for engine in ("mujoco", "simd")
    )
    random = np.random.default_rng(0)
    prepare(plain)
    for _ in range(6):
        simd.set_state(plain.get_state())
        values, action = pushes(model, plain, random), random.uniform(-1, 1, (5, model.nu))
        ours, theirs = (
            [pool.set_fields(values)[0], pool.step(action)[0]] for pool in (simd, plain)
        )
        for got, expected in zip(ours, theirs, strict=True):
            for name, rows in expected.items():
                np.testing.assert_allclose(got[name], rows, rtol=1e-6, atol=1e-6, err_msg=name)


def test_go1_with_sensors_forces_and_parameters():
    compare_engines(
        models.load("playground/go1"),
        lambda pool: pool.set_params(nearby_params(pool, np.random.default_rng(1))),
        keyframe="home",
        observe=["qpos", "qvel", "sensordata", "site_xpos", "actuator_force"],
        extra_params=[*EXTRA, "geom_rgba"],
    )


def test_poses_alone_and_an_equality_that_one_env_turns_off():
    model = ball(
        world='<body mocap="true" pos="0 0 0.3"><geom size="0.1"/></body>',
        rest='<equality><joint joint1="hinge"/></equality>',
    )
    compare_engines(
        model,
        lambda pool: pool.set_fields({"eq_active": [0]}, env_id=[3]),
        observe=["qpos", "xpos", "cvel", "subtree_linvel", "xfrc_applied"],
    )


def test_what_the_engine_lacks_is_named_and_auto_falls_back():
    options = {"model": ball(), "observe": ["qLDiagInv"]}
    with pytest.raises(ValueError, match="does not support the field qLDiagInv"):
        envpool2.make("MuJoCo-v0", engine="simd", **options)
    assert envpool2.make("MuJoCo-v0", engine="auto", **options).spec.kwargs["engine"] == "mujoco"


def test_sensors_that_the_model_disables_read_zero():
    model = ball(
        top='<option><flag sensor="disable"/></option>',
        rest='<sensor><jointpos joint="hinge"/></sensor>',
    )
    compare_engines(model, observe=["qpos", "sensordata"])
