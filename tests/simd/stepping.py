"""Steps states with a kernel and with libmujoco, without a pool."""

import copy
import ctypes

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.kernel import load_kernel

STATE = ("time", "qpos", "qvel", "act", "qacc_warmstart")


def model_bytes(model):
    buffer = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, buffer=buffer)
    return buffer.tobytes()


def step_in_lanes(model, request, states, steps, target=None):
    """`states` has the state and ctrl, with a row for each env. It may have "model.<name>" too."""
    kernel = load_kernel(model_bytes(model), request, target)
    layout, count = kernel.layout, len(states["qpos"])
    memory = np.full((layout.vectors + 1) * layout.lanes, np.nan)
    skip = -memory.ctypes.data % (8 * layout.lanes) // 8
    workspace = memory[skip:][: layout.vectors * layout.lanes].reshape(-1, layout.lanes)

    def column(name, index):
        if name == "steps":
            return np.full(count, steps)
        if name in states:
            return states[name].reshape(count, -1)[:, index]
        return np.full(count, array_of(model, name).flat[index])

    inputs = np.array([column(*item) for item in layout.inputs])
    outputs = np.empty((len(layout.outputs), count))
    step = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(kernel.address)
    for first in range(0, count, layout.lanes):
        envs = np.minimum(np.arange(first, first + layout.lanes), count - 1)
        workspace[: len(inputs)] = inputs[:, envs]
        step(workspace.ctypes.data)
        outputs[:, envs] = workspace[len(inputs) :][: len(outputs)]
    names = np.array([name for name, _ in layout.outputs])
    return {str(name): outputs[names == name].T for name in np.unique(names)}


def exactly_solved(model, tolerance=1e-14):
    """A copy whose solver runs until rounding error stops it, or nearly."""
    model = copy.copy(model)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    model.opt.tolerance, model.opt.iterations = tolerance, 200
    model.opt.ls_iterations = 100
    return model


def step_in_libmujoco(model, request, states, steps):
    model, data, results = copy.copy(model), mujoco.MjData(model), []
    for env in range(len(states["qpos"])):
        for name in (x for x in states if x.startswith("model.")):
            array_of(model, name).flat = states[name][env]
        if request.varying:
            mujoco.mj_setConst(model, data)
        data.time = states["time"][env, 0]
        for name in (*STATE[1:], "ctrl", *request.inputs):
            getattr(data, name).flat = states[name][env]
        if steps:
            mujoco.mj_step(model, data, steps)
        if request.forwards:
            mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        mujoco.mj_subtreeVel(model, data)
        results.append(snapshot(data, (*STATE, *request.fields)))
    return stack(results)


def array_of(model, name):
    name = name.removeprefix("model.")
    return getattr(model.opt if name == "gravity" else model, name)


def snapshot(data, names):
    return {name: np.array(getattr(data, name)).ravel() for name in names}


def stack(rows):
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def visit_states(model, count, steps, seed=0):
    """States of runs with random, bang-bang and no controls, which go on after a fall.

    Also returns the pairs of shapes that touched.
    """
    rng, data = np.random.default_rng(seed), mujoco.MjData(model)
    limited = model.actuator_ctrllimited.astype(bool)
    reach = np.where(limited, np.abs(model.actuator_ctrlrange).max(axis=1, initial=0), 1)
    run_length, states, touched = min(100, -(-count // 3)), [], set()
    for index in range(count):
        run, age = divmod(index, run_length)
        if age == 0:
            mujoco.mj_resetData(model, data)
            mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.1, 0.1, model.nv), 1)
            data.qvel[:] = rng.normal(0, 0.5, model.nv)
        if run % 3 == 0:
            data.ctrl[:] = reach * rng.uniform(-1.1, 1.1, model.nu)
        elif age % 8 == 0:
            data.ctrl[:] = reach * rng.choice([-1, 1], model.nu) * (run % 3 == 1)
        states.append(snapshot(data, (*STATE, "ctrl")))
        mujoco.mj_step(model, data, steps)
        touched |= {tuple(sorted(model.geom_type[pair].tolist())) for pair in data.contact.geom}
    return stack(states), touched
