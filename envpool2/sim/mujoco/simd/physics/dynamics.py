"""Forward dynamics: from a state and the controls to the acceleration, as in mj_forward."""

from collections.abc import Callable
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real
from envpool2.sim.mujoco.simd.physics import forces
from envpool2.sim.mujoco.simd.physics.actuation import Actuation
from envpool2.sim.mujoco.simd.physics.algebra import Array, zeros
from envpool2.sim.mujoco.simd.physics.constraints import JointConstraints
from envpool2.sim.mujoco.simd.physics.contacts import Contacts
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses, bias_accelerations
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.physics.pairs import Pair
from envpool2.sim.mujoco.simd.physics.rows import Rows
from envpool2.sim.mujoco.simd.physics.solver import solve


@dataclass(frozen=True)
class State:
    time: Real
    qpos: Array
    qvel: Array
    act: Array


class Kinematics:
    """What follows from the state alone."""

    def __init__(self, model: Model, state: State) -> None:
        self.model = model
        self.state = state
        self.poses = Poses(model, state.qpos)
        self.velocity = Motion(self.poses, state.qvel)


class Dynamics(Kinematics):
    """`defer` is told of the lanes whose step only libmujoco can compute."""

    def __init__(
        self,
        program: Program,
        model: Model,
        state: State,
        *,
        ctrl: Array,
        warm_start: Array,
        pairs: list[Pair],
        defer: Callable[[Mask], None],
    ) -> None:
        super().__init__(model, state)
        self.program = program
        poses, velocity = self.poses, self.velocity
        self.inertias = model.sum_by_carrier([poses.inertia(body) for body in range(model.nbody)])
        self.bias_accelerations = bias_accelerations(poses, velocity)
        self.actuation = Actuation(poses, state.qvel, state.act, ctrl)
        smooth_force = (
            self.actuation.qfrc
            + forces.springs_and_dampers(poses, state.qvel)
            + poses.generalized(self._unbalanced_wrenches())
        )

        self.rows = Rows(program, model)
        JointConstraints(self.rows, poses, state.qvel, warm_start).add_all()
        guess = Motion(poses, warm_start)
        contacts = Contacts(
            program, self.rows, poses, velocity=velocity, warm_start=guess, defer=defer
        )
        contacts.add_all(pairs)

        solution = solve(program, poses, self.inertias, smooth_force, self.rows)
        defer(solution.failed)
        self.acceleration = solution.acceleration

    def body_acceleration(self, body: int) -> Array:
        """Less that of gravity, as an accelerometer feels it."""
        return self.bias_accelerations[self.model.carrier[body]] + self.acceleration.of_body(body)

    def _unbalanced_wrenches(self) -> list[Array]:
        """On each carrier: the fluid's, less what it needs while no joint accelerates."""
        model = self.model
        wrenches = model.sum_by_carrier(
            [
                forces.fluid_wrench(self.poses, self.velocity, body)
                if model.moves(body)
                else zeros(6)
                for body in range(model.nbody)
            ]
        )
        for dof in range(model.nv):
            wrenches[dof] = wrenches[dof] - forces.newton_euler(
                self.inertias[dof], self.velocity.of_carriers[dof], self.bias_accelerations[dof]
            )
        return wrenches
