"""Advances the state by a time step. Each integrator has the program compute the dynamics once,
in a loop if it has stages, because that is nearly all of the code."""

from collections.abc import Callable

import mujoco

from envpool2.sim.mujoco.simd.codegen.memory import Variable, look_up
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.trigonometry import polynomial, sine_and_cosine
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, select, sqrt
from envpool2.sim.mujoco.simd.physics import algebra
from envpool2.sim.mujoco.simd.physics.actuation import next_activations
from envpool2.sim.mujoco.simd.physics.algebra import Array, cross, dot, join, zeros
from envpool2.sim.mujoco.simd.physics.dynamics import Dynamics, State
from envpool2.sim.mujoco.simd.physics.forces import joint_damping
from envpool2.sim.mujoco.simd.physics.mass_matrix import Factor
from envpool2.sim.mujoco.simd.physics.model import BALL, FREE, Model

# Computes the dynamics at a state. It is told whether this is the step's first stage, and its last.
Forward = Callable[[State, Mask, Mask], Dynamics]

# The series of (1 - (x / 2) cot(x / 2)) / x^2 in x^2, and the x^2 up to which it has 13 digits.
_MUNTHE_KAAS_SERIES = [1 / 12, 1 / 720, 1 / 30240, 1 / 1209600, 1 / 47900160]
_SERIES_LIMIT = 0.1


def integrate(
    program: Program, model: Model, state: State, forward: Forward
) -> tuple[State, Array]:
    """Also returns the qacc that mj_step leaves."""
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        return _runge_kutta(program, model, state, forward)
    dynamics = forward(state, True, True)
    return _semi_implicit(model, state, dynamics), dynamics.qacc


def _semi_implicit(model: Model, state: State, dynamics: Dynamics) -> State:
    """Euler and implicitfast: v += h (M + h B)^-1 M a, where B is a diagonal of damping."""
    h, qacc = model.timestep, dynamics.qacc
    damping = joint_damping(model)
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST:
        damping = damping + dynamics.actuation.damping
    elif not model.has("eulerdamp"):
        damping = zeros(model.nv)
    # (M + h B)^-1 M a is a - (M + h B)^-1 h B a, which needs no product with M.
    damped = dynamics.mass.copy()
    for dof in range(model.nv):
        damped[dof, dof] += damping[dof] * h
    factor = Factor(model, damped, damping * h * qacc)
    qvel = state.qvel + (qacc - factor.acceleration(factor.reduced_force)) * h
    act = next_activations(model, state.act, dynamics.actuation.act_dot)
    return State(state.time + h, _moved(model, state.qpos, qvel * h), qvel, act)


def _runge_kutta(
    program: Program, model: Model, start: State, forward: Forward
) -> tuple[State, Array]:
    """The classic four stages, with Munthe-Kaas's correction for rotations."""
    h, nv = model.timestep, model.nv
    qpos, qvel, act = (Variable(program, x) for x in (start.qpos, start.qvel, start.act))
    displacement = Variable(program, zeros(nv))
    mean_slope = Variable(program, zeros(2 * nv + model.na))
    for stage in program.range(4):
        is_first = look_up(program, [1.0, 0.0, 0.0, 0.0], stage) > 0
        is_last = look_up(program, [0.0, 0.0, 0.0, 1.0], stage) > 0
        dynamics = forward(State(start.time, qpos.value, qvel.value, act.value), is_first, is_last)
        slope = join(
            _displacement_rate(program, model, displacement.value, qvel.value),
            dynamics.qacc,
            dynamics.actuation.act_dot,
        )
        mean_slope.value += slope * look_up(program, [1 / 6, 1 / 3, 1 / 3, 1 / 6], stage)
        # The next stage is at the end of this slope. After the last, the step follows the mean.
        slope = select(is_last, mean_slope.value, slope)
        duration = look_up(program, [h / 2, h / 2, h, h], stage)
        displacement.value = slope[:nv] * duration
        qpos.value = _moved(model, start.qpos, displacement.value)
        qvel.value = start.qvel + slope[nv : 2 * nv] * duration
        act_dot = slope[2 * nv :]
        act.value = select(
            is_last, next_activations(model, start.act, act_dot), start.act + act_dot * duration
        )
    end = State(start.time + h, qpos.value, qvel.value, act.value)
    return end, mean_slope.value[nv : 2 * nv]


def rotations(model: Model) -> list[tuple[slice, slice]]:
    """Where each quaternion is in qpos, and its angular velocity in qvel."""
    places = []
    for kind, address, dof in zip(model.jnt_type, model.jnt_qposadr, model.jnt_dofadr, strict=True):
        if kind in (FREE, BALL):
            skip = 3 if kind == FREE else 0
            places += [
                (slice(address + skip, address + skip + 4), slice(dof + skip, dof + skip + 3))
            ]
    return places


def _moved(model: Model, qpos: Array, displacement: Array) -> Array:
    """As in mj_integratePos."""
    moved = qpos.copy()
    for kind, address, dof in zip(model.jnt_type, model.jnt_qposadr, model.jnt_dofadr, strict=True):
        for i in range({FREE: 3, BALL: 0}.get(kind, 1)):
            moved[address + i] += displacement[dof + i]
    for quaternion, turn in rotations(model):
        rotation = displacement[turn]
        step = algebra.quaternion_about(algebra.normalized(rotation), algebra.norm(rotation))
        moved[quaternion] = algebra.quaternion_product(algebra.normalized(qpos[quaternion]), step)
    return moved


def _displacement_rate(program: Program, model: Model, displacement: Array, qvel: Array) -> Array:
    """A rotation vector grows at the angular velocity only while the two are parallel."""
    rate = qvel.copy()
    for _, turn in rotations(model):
        rotation = displacement[turn]
        twist = cross(rotation, qvel[turn])
        factor = _munthe_kaas_factor(program, dot(rotation, rotation))
        rate[turn] = qvel[turn] + twist * 0.5 + cross(rotation, twist) * factor
    return rate


def _munthe_kaas_factor(program: Program, square: Real) -> Real:
    factor = Variable(program, polynomial(_MUNTHE_KAAS_SERIES, square))
    with program.when(square > _SERIES_LIMIT):
        half = sqrt(square) * 0.5
        sine, cosine = sine_and_cosine(half)
        exact = (1 - half * cosine / sine) / square
        factor.value = select(square > _SERIES_LIMIT, exact, factor.value)
    return factor.value
