"""What a user of the engine asks of it, and how it says no."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    # The fields of mjData to compute, besides the state.
    fields: tuple[str, ...] = ()
    # The arrays of mjModel that may differ between envs, and "gravity".
    varying: tuple[str, ...] = ()
    # Which of qfrc_applied, xfrc_applied, mocap_pos and mocap_quat an env sets.
    inputs: tuple[str, ...] = ()
    # Whether positions, velocities and their sensors are those of the new state, as after
    # mj_step1. If not, they lag as they do after mj_step.
    refreshes: bool = False
    # Whether all fields are those of the new state, as after mj_forward. There may then be no step.
    forwards: bool = False
    # Whether sensordata includes the sensors of touch, force and acceleration.
    senses_forces: bool = False
    # Whether to accept pairs of shapes that only libmujoco can collide. A step in which they come
    # close is deferred to it, so this suits only pairs that seldom do.
    defers_collisions: bool = False
    # Whether to accept a model that cuts its solver short. The engine still solves it exactly.
    ignores_iterations: bool = False


class UnsupportedError(ValueError):
    """The model has a feature that the engine does not compute."""

    def __init__(self, feature: str) -> None:
        super().__init__(f"the SIMD engine does not support {feature}")
