"""The whole program: several time steps, and the fields that were asked for."""

from typing import Any

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.memory import Variable
from envpool2.sim.mujoco.simd.codegen.program import Program
from envpool2.sim.mujoco.simd.codegen.values import Mask, select
from envpool2.sim.mujoco.simd.physics.algebra import TINY, Array, array, dot, join
from envpool2.sim.mujoco.simd.physics.dynamics import Dynamics, Kinematics, State
from envpool2.sim.mujoco.simd.physics.fields import DYNAMIC_FIELDS, KINEMATIC_FIELDS
from envpool2.sim.mujoco.simd.physics.integrators import integrate, rotations
from envpool2.sim.mujoco.simd.physics.model import Model
from envpool2.sim.mujoco.simd.physics.pairs import possible_pairs
from envpool2.sim.mujoco.simd.physics.sensors import read_sensors
from envpool2.sim.mujoco.simd.physics.support import check_model, check_pairs
from envpool2.sim.mujoco.simd.request import Request, UnsupportedError


def write_program(source: mujoco.MjModel, request: Request) -> Program:
    """Raises UnsupportedError."""
    program = Program()
    _Step(program, Model(source, program, request), request).write()
    return program


class _Step:
    def __init__(self, program: Program, model: Model, request: Request) -> None:
        check_model(model, request)
        self._pairs = possible_pairs(model)
        check_pairs(model, self._pairs, defers_collisions=request.defers_collisions)
        for name in request.fields:
            if name not in (*KINEMATIC_FIELDS, *DYNAMIC_FIELDS, "sensordata"):
                raise UnsupportedError(f"the field {name}")
        self._program, self._model, self._request = program, model, request
        self._ctrl = self._input("ctrl", model.nu)
        self._warm_start = Variable(program, self._input("qacc_warmstart", model.nv))
        self._steps_left = Variable(program, program.input(("steps", 0)))
        self._deferred = Variable(program, 0.0)

    def write(self) -> None:
        program, model, request = self._program, self._model, self._request
        sizes = {"qpos": model.nq, "qvel": model.nv, "act": model.na}
        time = Variable(program, program.input(("time", 0)))
        qpos, qvel, act = (Variable(program, self._input(*field)) for field in sizes.items())
        self._defer_if_huge(join(qpos.value, qvel.value, self._ctrl))
        # libmujoco takes a zero quaternion for no rotation.
        start = qpos.value
        for quaternion in (*(start[place] for place, _ in rotations(model)), *model.mocap_quat):
            self._defer(dot(quaternion, quaternion) < TINY)
        with program.loop() as self._continue_while:
            self._steps_left.value -= 1
            state = State(time.value, qpos.value, qvel.value, act.value)
            state, qacc = integrate(program, model, state, self._forward)
            time.value, qpos.value, qvel.value, act.value = vars(state).values()
            if not request.forwards:
                self._continue_while(self._steps_left.value > 0)
        state = State(time.value, qpos.value, qvel.value, act.value)
        self._defer_if_huge(join(state.qpos, state.qvel))

        for name, value in vars(state).items():
            self._output(name, value)
        self._output("qacc_warmstart", self._warm_start.value)
        if "qacc" in request.fields and not request.forwards:
            self._output("qacc", qacc)
        if request.refreshes and not request.forwards:
            fresh = Kinematics(model, state, pairs=self._pairs, defer=self._defer)
            self._output_fields(KINEMATIC_FIELDS, fresh)
            self._output_sensors(fresh, of_forces=False)
        self._defer(model.is_unusual)
        self._output("deferred", self._deferred.value)

    def _forward(self, state: State, is_first_stage: Mask, is_last_stage: Mask) -> Dynamics:
        request = self._request
        dynamics = Dynamics(
            self._program,
            self._model,
            state,
            ctrl=self._ctrl,
            warm_start=self._warm_start.value,
            pairs=self._pairs,
            defer=self._defer,
        )
        self._defer_if_huge(dynamics.qacc)
        if request.forwards:
            # One more step begins, and is left at this point.
            gives_sensors = gives_fields = self._steps_left.value < 0
        else:
            # As after mj_step, the sensors are those of the first stage, and the rest of the last.
            is_last_step = self._steps_left.value < 1
            gives_sensors, gives_fields = (
                is_last_step & is_first_stage,
                is_last_step & is_last_stage,
            )
        gives_kinematics = request.forwards or not request.refreshes
        with self._program.when(gives_sensors):
            if request.senses_forces:
                self._output_sensors(dynamics, of_forces=True)
            if gives_kinematics:
                self._output_sensors(dynamics, of_forces=False)
        with self._program.when(gives_fields):
            self._output_fields(DYNAMIC_FIELDS, dynamics)
            if gives_kinematics:
                self._output_fields(KINEMATIC_FIELDS, dynamics)
        if request.forwards:
            self._continue_while(self._steps_left.value > -1)
        self._warm_start.value = dynamics.qacc
        return dynamics

    def _defer(self, mask: Mask) -> None:
        self._deferred.value = select(mask, 1.0, self._deferred.value)

    def _defer_if_huge(self, reals: Array) -> None:
        """Or if one is NaN. libmujoco then says whether and how the simulation has diverged."""
        is_sound = dot(reals, reals) < mujoco.mjMAXVAL**2
        self._deferred.value = select(is_sound, self._deferred.value, 1.0)

    def _input(self, name: str, size: int) -> Array:
        return array(self._program.input((name, i)) for i in range(size))

    def _output(self, name: str, reals: Any) -> None:
        for i, real in enumerate(np.ravel(array([reals]))):
            self._program.output((name, i), real)

    def _output_fields(self, fields: dict[str, Any], known: Kinematics) -> None:
        for name in self._request.fields:
            if name in fields:
                self._output(name, fields[name](known))

    def _output_sensors(self, known: Kinematics, *, of_forces: bool) -> None:
        if "sensordata" in self._request.fields:
            for place, real in read_sensors(known, of_forces=of_forces).items():
                self._program.output(("sensordata", place), real)
