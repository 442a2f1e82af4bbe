"""Checks that the families on MuJoCo share."""

import copy
import os
import subprocess
import sys
import textwrap
import zlib

import mujoco
import numpy as np

import envpool2
from envpool2._registry.families import resolve
from envpool2._spec.identity import Identity
from families import snapshots


def other_params(pool):
    """A different value of every parameter for each env but the first."""
    generator = np.random.default_rng(3)
    params = {}
    for name, values in pool.get_params().items():
        factors = generator.uniform(0.7, 1.4, values.shape)
        factors[0] = 1
        params[name] = values * factors
    params["gravity"][1:, 0] += 0.5
    return params


def give_params(model, params, row):
    for name, values in params.items():
        setattr(model if hasattr(model, name) else model.opt, name, values[row])
    mujoco.mj_setConst(model, mujoco.MjData(model))


def assert_defaults_count_as_no_options(task_id, **render_options):
    snapshots.assert_defaults_count_as_not_given(task_id)
    drawn = resolve(task_id, {"width": 64, "height": 48} | render_options)
    assert drawn.identity().digest() == Identity({}, {}).digest()


def assert_fields_are(pool, data):
    fields = pool.get_fields(["qpos", "qvel", "act"])
    for name, (values,) in fields.items():
        np.testing.assert_array_equal(values, getattr(data, name), strict=True)


def assert_reseeding_changes_only_the_stream(task_id):
    pool, twin = (envpool2.make(task_id, seed=1) for _ in range(2))
    pool.reset()
    twin.reset()
    pool.set_state(pool.get_state(), seed=7)
    action = np.ones(pool.action_space.shape)
    np.testing.assert_equal(pool.step(action), twin.step(action))
    np.testing.assert_equal(pool.reset(), twin.reset(seed=7))


def survives_any_snapshot(task_id, rounds):
    """Rows with a right checksum and wrong numbers give results or errors, and no crash."""
    generator = np.random.default_rng(0)
    pool = envpool2.make(task_id, seed=0)
    pool.reset()
    (good,) = pool.get_state()
    first = 48 + sum(values.nbytes for values in pool.get_params().values())
    odd = [0, 1e-300, 3, -1e4, 1e9, 1e300, np.inf, np.nan]
    outcomes = set()
    for turn in range(rounds):
        row = good.copy()
        numbers = row[first:].view(np.float64)
        chosen = generator.random(len(numbers)) < (0.03, 0.3, 1)[turn % 3]
        numbers[chosen] = odd[turn % len(odd)]
        row[8:12].view(np.uint32)[0] = zlib.crc32(row[12:])
        try:
            pool.set_state(row[None])
            for _ in range(2):
                pool.step(np.zeros(pool.action_space.shape))
            pool.reset()
            outcomes.add("ran")
        except RuntimeError as error:
            assert "env 0" in str(error)
            outcomes.add("failed")
    assert outcomes == {"ran", "failed"}


def run_python(code, folder, **environment):
    """The output of a script that must succeed, in a process of its own."""
    paths = [*environment.pop("first_paths", []), *sys.path]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))} | environment
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=folder,
        env={name: value for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def assert_same_picture(ours, theirs):
    assert ours.shape == theirs.shape and ours.dtype == np.uint8
    assert len(np.unique(theirs.reshape(-1, 3), axis=0)) > 20
    assert (np.abs(ours.astype(int) - theirs) > 2).mean() < 1e-4


def assert_derived_fields_are(pool, model, data):
    """Each is asked for alone, and then all together."""
    data = copy.copy(data)
    data.ctrl = 0
    mujoco.mj_forward(model, data)
    mujoco.mj_subtreeVel(model, data)
    names, before = list(pool.field_spec), pool.get_state()
    assert {"time", "xpos", "geom_xmat", "cvel", "subtree_com"} <= set(names)
    for asked in [*([name] for name in names), names]:
        for name, (values,) in pool.get_fields(asked).items():
            np.testing.assert_array_equal(values, getattr(data, name), name, strict=True)
    np.testing.assert_array_equal(pool.get_state(), before)


def with_extra_params(task_id, model):
    """A pool of one env that has other values of some arrays, which `model` is given too."""
    extra = ["dof_armature", "body_inertia", "geom_solref", "geom_size", "actuator_gainprm"]
    pool = envpool2.make(task_id, extra_params=extra)
    params = {name: 1.1 * values for name, values in pool.get_params().items()}
    assert set(extra) < params.keys()
    pool.set_params(params)
    give_params(model, params, 0)
    return pool
