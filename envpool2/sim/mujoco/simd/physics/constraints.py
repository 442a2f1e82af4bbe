"""The rows of limits, friction loss and equalities."""

import mujoco

from envpool2.sim.mujoco.simd.codegen.trigonometry import polynomial
from envpool2.sim.mujoco.simd.codegen.values import (
    Mask,
    Real,
    is_certain,
    is_constant,
    maximum,
    minimum,
    select,
)
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, axis_and_angle, zeros
from envpool2.sim.mujoco.simd.physics.kinematics import Poses
from envpool2.sim.mujoco.simd.physics.laws import Equality, FrictionLoss, Law, Pyramid
from envpool2.sim.mujoco.simd.physics.model import BALL
from envpool2.sim.mujoco.simd.physics.rows import Rows
from envpool2.sim.mujoco.simd.physics.softness import Softness
from envpool2.sim.mujoco.simd.physics.tendons import Length, joint_length, tendon_length


class JointConstraints:
    def __init__(self, rows: Rows, poses: Poses, qvel: Array) -> None:
        self._rows = rows
        self._poses = poses
        self._model = poses.model
        self._qvel = qvel

    def add_all(self) -> None:
        model = self._model
        if model.has("constraint", "equality"):
            for equality in range(model.neq):
                if model.eq_active0[equality]:
                    self._add_equality(equality)
        if model.has("constraint", "frictionloss"):
            for dof in range(model.nv):
                if not is_constant(model.dof_frictionloss[dof], 0):
                    self._add_friction_loss(dof)
        if model.has("constraint", "limit"):
            self._add_limits()

    def _add_limits(self) -> None:
        model = self._model
        for joint in range(model.njnt):
            if model.jnt_limited[joint] and model.jnt_type[joint] == BALL:
                self._add_ball_limit(joint)
            elif model.jnt_limited[joint]:
                self._add_limit(
                    joint_length(self._poses, joint),
                    model.jnt_range[joint],
                    model.jnt_margin[joint],
                    Softness.of(model, model.jnt_solref[joint], model.jnt_solimp[joint]),
                    model.dof_invweight0[model.jnt_dofadr[joint]],
                )
        for tendon in range(model.ntendon):
            if model.tendon_limited[tendon]:
                solref, solimp = model.tendon_solref_lim[tendon], model.tendon_solimp_lim[tendon]
                self._add_limit(
                    tendon_length(self._poses, tendon),
                    model.tendon_range[tendon],
                    model.tendon_margin[tendon],
                    Softness.of(model, solref, solimp),
                    model.tendon_invweight0[tendon],
                )

    def _add_limit(
        self, length: Length, ends: Array, margin: Real, softness: Softness, inverse_weight: Real
    ) -> None:
        low, high = ends[0] + margin, ends[1] - margin
        above, below = length.value - low, high - length.value
        if is_certain(low < high):
            # Only one end can act at a time, so they share a row.
            sides = [(minimum(above, below), select(above < below, 1.0, -1.0))]
        else:
            sides = [(above, 1.0), (below, -1.0)]
        for clearance, sign in sides:
            violation = Length(clearance, length.jacobian * sign)
            self._add(violation, softness, inverse_weight, Pyramid, acts=clearance < 0)

    def _add_ball_limit(self, joint: int) -> None:
        """It bounds the angle of the turn, whatever its axis."""
        model, dof = self._model, self._model.jnt_dofadr[joint]
        axis, angle = axis_and_angle(self._poses.qpos[model.jnt_qposadr[joint] :][:4])
        jacobian = zeros(model.nv)
        jacobian[dof : dof + 3] = -axis
        clearance = maximum(*model.jnt_range[joint]) - model.jnt_margin[joint] - angle
        softness = Softness.of(model, model.jnt_solref[joint], model.jnt_solimp[joint])
        violation, inverse_weight = Length(clearance, jacobian), model.dof_invweight0[dof]
        self._add(violation, softness, inverse_weight, Pyramid, acts=clearance < 0)

    def _add_friction_loss(self, dof: int) -> None:
        model, jacobian = self._model, zeros(self._model.nv)
        jacobian[dof] = 1.0
        softness = Softness.of(model, model.dof_solref[dof], model.dof_solimp[dof])
        inverse_weight, limit = model.dof_invweight0[dof], model.dof_frictionloss[dof]
        self._add(Length(0.0, jacobian), softness, inverse_weight, FrictionLoss, friction=[limit])

    def _add_equality(self, equality: int) -> None:
        """The first length is a polynomial of the second. Both count from the default pose."""
        model, coefficients = self._model, list(self._model.eq_data[equality, :5])
        follower, inverse_weight = self._displacement(equality, model.eq_obj1id[equality])
        target = Length(coefficients[0], zeros(model.nv))
        if model.eq_obj2id[equality] >= 0:
            leader, leaders_weight = self._displacement(equality, model.eq_obj2id[equality])
            slope = polynomial([k * c for k, c in enumerate(coefficients)][1:], leader.value)
            target = Length(polynomial(coefficients, leader.value), leader.jacobian * slope)
            inverse_weight += leaders_weight
        softness = Softness.of(model, model.eq_solref[equality], model.eq_solimp[equality])
        self._add(follower + target.scaled(-1.0), softness, inverse_weight, Equality)

    def _displacement(self, equality: int, index: int) -> tuple[Length, Real]:
        """With the inverse weight of the joint or tendon."""
        model = self._model
        if model.eq_type[equality] == mujoco.mjtEq.mjEQ_JOINT:
            length, start = joint_length(self._poses, index), model.qpos0[model.jnt_qposadr[index]]
            inverse_weight = model.dof_invweight0[model.jnt_dofadr[index]]
        else:
            length, start = tendon_length(self._poses, index), model.tendon_length0[index]
            inverse_weight = model.tendon_invweight0[index]
        return Length(length.value - start, length.jacobian), inverse_weight

    def _add(
        self,
        violation: Length,
        softness: Softness,
        inverse_weight: Real,
        kind: type[Law],
        *,
        acts: Mask = True,
        friction: Array = (),
    ) -> None:
        inertia = select(acts, softness.inertia(violation.value, inverse_weight), 0.0)
        reference = softness.reference(violation.value, violation.speed(self._qvel))
        self._rows.add(kind(inertia, array(friction)), violation.jacobian, reference)
