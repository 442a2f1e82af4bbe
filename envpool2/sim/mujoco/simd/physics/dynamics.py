"""Forward dynamics: from a state and the controls to the acceleration, as in mj_forward."""

from collections.abc import Callable
from dataclasses import dataclass

from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, Real
from envpool2.sim.mujoco.simd.physics import forces
from envpool2.sim.mujoco.simd.physics.actuation import Actuation
from envpool2.sim.mujoco.simd.physics.algebra import Array, array
from envpool2.sim.mujoco.simd.physics.constraints import JointConstraints
from envpool2.sim.mujoco.simd.physics.contacts import Contacts
from envpool2.sim.mujoco.simd.physics.kinematics import Motion, Poses, bias_accelerations
from envpool2.sim.mujoco.simd.physics.mass_matrix import mass_matrix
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
    """What follows from the state alone.

    `defer` is told of the lanes whose step only libmujoco can compute.
    """

    def __init__(
        self, model: Model, state: State, *, pairs: list[Pair], defer: Callable[[Mask], None]
    ) -> None:
        self.model = model
        self.state = state
        self.pairs = pairs
        self.defer = defer
        self.poses = poses = Poses(model, state.qpos)
        self.velocity = Motion(poses, state.qvel)
        self.inertias = model.sum_by_carrier([poses.inertia(body) for body in range(model.nbody)])
        self.bias_accelerations = bias_accelerations(poses, self.velocity)

    def bias_wrenches(self) -> Array:
        """What each carrier needs while no joint accelerates."""
        motions = self.velocity.of_carriers, self.bias_accelerations
        return array(map(forces.newton_euler, self.inertias, *motions))

    def fluid_wrenches(self) -> Array:
        return self._by_carrier(lambda body: forces.fluid_wrench(self.poses, self.velocity, body))

    def applied_wrenches(self) -> Array:
        return self._by_carrier(lambda body: forces.applied_wrench(self.poses, body))

    def _by_carrier(self, wrench_on: Callable[[int], Array]) -> Array:
        return array(self.model.sum_by_carrier(list(map(wrench_on, range(self.model.nbody)))))


class Dynamics(Kinematics):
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
        super().__init__(model, state, pairs=pairs, defer=defer)
        self.program = program
        poses = self.poses
        self.actuation = Actuation(poses, state.qvel, state.act, ctrl)
        wrenches = self.fluid_wrenches() + self.applied_wrenches() - self.bias_wrenches()
        self.smooth_force = (
            self.actuation.qfrc
            + model.qfrc_applied
            + forces.springs_and_dampers(poses, state.qvel)
            + poses.generalized(wrenches)
        )

        self.mass = mass_matrix(poses, self.inertias)

        self.rows = Rows(program, model, warm_start)
        JointConstraints(self.rows, poses, state.qvel).add_all()
        Contacts(program, self.rows, poses, qvel=state.qvel, defer=defer).add_all(pairs)
        solution = solve(program, model, self.mass, self.smooth_force, self.rows)
        defer(solution.failed)
        self.qacc = solution.acceleration

    def body_acceleration(self, body: int) -> Array:
        """Less that of gravity, as an accelerometer feels it."""
        total = self.bias_accelerations[self.model.carrier[body]]
        for dof in reversed(self.model.dofs_that_move(body)):
            total = total + self.poses.axes[dof] * self.qacc[dof]
        return total
