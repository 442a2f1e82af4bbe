"""Refuses, by name, what the equations in this package leave out."""

from collections.abc import Iterable, Iterator

import mujoco
import numpy as np

from envpool2.sim.mujoco.simd.codegen.values import Real, is_constant
from envpool2.sim.mujoco.simd.physics.contacts import has_collider
from envpool2.sim.mujoco.simd.physics.forces import has_fluid
from envpool2.sim.mujoco.simd.physics.model import (
    BALL,
    FREE,
    PLANE,
    Model,
    word_for,
)
from envpool2.sim.mujoco.simd.physics.pairs import Pair
from envpool2.sim.mujoco.simd.request import Request, UnsupportedError

# The code grows with the degrees of freedom, and with the cube of those in a chain.
_MOST_DOFS, _LONGEST_CHAIN = 100, 40
# The engine finds the exact optimum. With less than this, libmujoco is being asked for another.
_LEAST_ITERATIONS = 10
_LOOSEST_TOLERANCE = 1e-6
# These add fields to mjData that the engine does not offer, and change nothing else.
_HARMLESS_FLAGS = ("energy", "fwdinv", "invdiscrete")

# The arrays of mjModel that may differ between envs, by the start of their names.
_CAN_VARY = {
    "": "gravity qpos0 qpos_spring wrap_prm",
    "body_": "pos quat ipos iquat mass inertia invweight0",
    "jnt_": "pos axis stiffness range margin actfrcrange solref solimp",
    "dof_": "armature damping frictionloss solref solimp invweight0",
    "geom_": "pos quat size rbound friction solref solimp margin gap",
    "site_": "pos quat size",
    "pair_": "friction solref solreffriction solimp margin gap",
    "eq_": "data solref solimp",
    "tendon_": "range margin stiffness damping lengthspring solref_lim solimp_lim "
    "length0 invweight0",
    "actuator_": "gear gainprm biasprm ctrlrange forcerange actrange",
}
VARIABLE_ARRAYS = [start + end for start, ends in _CAN_VARY.items() for end in ends.split()]
# No step reads the arrays whose names start like this.
_UNREAD = ("cam_", "light_", "key_")

# Sizes of mjModel that must be zero.
_COUNTS = {
    "nflex": "flexes",
    "nplugin": "plugins",
    "nhistory": "delays and history buffers",
    "nplastic": "plastic springs",
    "ncap": "capstan friction",
}
# Arrays of mjModel that must be zero.
_ARRAYS = {
    "body_gravcomp": "gravity compensation",
    "jnt_stiffnesspoly": "polynomial stiffness",
    "dof_dampingpoly": "polynomial damping",
    "geom_surfacevel": "surface velocity",
    "geom_adhesion": "adhesion",
    "pair_adhesion": "adhesion",
    "geom_fluid": "the ellipsoid model of fluids",
    "tendon_stiffnesspoly": "polynomial stiffness",
    "tendon_dampingpoly": "polynomial damping",
    "tendon_armature": "armature in tendons",
    "tendon_frictionloss": "friction loss in tendons",
    "tendon_actfrclimited": "limits on the actuator force of tendons",
    "actuator_actearly": "actearly",
    "actuator_damping": "damping in actuators",
    "actuator_dampingpoly": "damping in actuators",
    "actuator_armature": "armature in actuators",
}
# Options and arrays that hold members of an enumeration, with those that are supported.
_CHOICES = {
    "integrator": (mujoco.mjtIntegrator, "integrator", {"euler", "rk4", "implicitfast"}),
    "solmix": (mujoco.mjtSolMix, "solmix", {"average"}),
    "eq_type": (mujoco.mjtEq, "equality", {"joint", "tendon"}),
    "wrap_type": (mujoco.mjtWrap, "tendon wrap", {"joint", "site"}),
    "actuator_trntype": (mujoco.mjtTrn, "transmission", {"joint", "jointinparent", "tendon"}),
    "actuator_dyntype": (mujoco.mjtDyn, "dyntype", {"none", "integrator", "filter", "filterexact"}),
    "actuator_gaintype": (mujoco.mjtGain, "gaintype", {"fixed", "affine"}),
    "actuator_biastype": (mujoco.mjtBias, "biastype", {"none", "affine"}),
}


def check_model(model: Model, request: Request) -> None:
    checks = [_sizes, _varying, _options, _choices, _joints, _actuators, _implicitfast]
    for features in checks + [_early_stops] * (not request.ignores_iterations):
        for feature in features(model):
            raise UnsupportedError(feature)


def check_pairs(model: Model, pairs: list[Pair], *, defers_collisions: bool) -> None:
    for pair in pairs:
        deferred = defers_collisions and model.geom_type[pair.geoms[0]] != PLANE
        if not has_collider(model, pair) and not deferred:
            shapes = "-".join(word_for(mujoco.mjtGeom, model.geom_type[x]) for x in pair.geoms)
            names = " and ".join(model.name_of("geom", geom) for geom in pair.geoms)
            raise UnsupportedError(f"{shapes} collisions ({names})")


def _sizes(model: Model) -> Iterator[str]:
    if not 0 < model.nv <= _MOST_DOFS:
        yield f"a model with {model.nv} degrees of freedom: it takes 1 to {_MOST_DOFS}"
    if any(len(model.chain(dof)) > _LONGEST_CHAIN for dof in range(model.nv)):
        yield f"a chain of more than {_LONGEST_CHAIN} degrees of freedom"
    yield from (feature for name, feature in _COUNTS.items() if getattr(model, name))
    for name, feature in _ARRAYS.items():
        if np.any(getattr(model.source, name)):
            yield f"{feature} ({name})"


def _varying(model: Model) -> Iterator[str]:
    for name in sorted(model.varying):
        if name not in VARIABLE_ARRAYS and not name.startswith(_UNREAD):
            yield f"a {name} for each env"


def _options(model: Model) -> Iterator[str]:
    options = model.opt
    for bit in range(int(mujoco.mjtEnableBit.mjNENABLE)):
        flag = word_for(mujoco.mjtEnableBit, 1 << bit)
        if options.enableflags & (1 << bit) and flag not in _HARMLESS_FLAGS:
            yield f"the flag {flag}"
    if options.noslip_iterations > 0:
        yield "the noslip solver (noslip_iterations)"
    if options.disableactuator:
        yield "disabled groups of actuators (actuatorgroupdisable)"


def _early_stops(model: Model) -> Iterator[str]:
    options = model.opt
    if options.iterations < _LEAST_ITERATIONS:
        yield f"a solver that stops early (iterations below {_LEAST_ITERATIONS})"
    if options.tolerance > _LOOSEST_TOLERANCE:
        yield f"a solver that stops early (tolerance above {_LOOSEST_TOLERANCE})"


def _choices(model: Model) -> Iterator[str]:
    for name, (enumeration, subject, supported) in _CHOICES.items():
        for value in np.ravel(getattr(model.opt if hasattr(model.opt, name) else model, name)):
            if (word := word_for(enumeration, value)) not in supported:
                yield f"the {subject} {word!r}"


def _joints(model: Model) -> Iterator[str]:
    for joint in range(model.njnt):
        if model.jnt_type[joint] in (FREE, BALL) and model.jnt_actfrclimited[joint]:
            yield f"limits on the actuator force of ball joints ({model.name_of('joint', joint)})"


def _actuators(model: Model) -> Iterator[str]:
    for actuator in range(model.nactuator):
        name, target = model.name_of("actuator", actuator), model.actuator_trnid[actuator][0]
        if not _is_on_tendon(model, actuator) and model.jnt_type[target] in (FREE, BALL):
            is_motor = (
                model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_JOINT
                and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
                and model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
            )
            if not is_motor:
                yield f"actuators other than motors on ball and free joints ({name})"
        if model.actuator_ctrlnum[actuator] != 1 or model.actuator_actnum[actuator] > 1:
            yield f"actuators with several controls or activations ({name})"


def _implicitfast(model: Model) -> Iterator[str]:
    """The engine takes only a diagonal for the derivative of the forces by the velocity."""
    if model.opt.integrator != mujoco.mjtIntegrator.mjINT_IMPLICITFAST:
        return
    if has_fluid(model):
        yield "implicitfast in a fluid"
    if not _are_zero(model.tendon_damping):
        yield "implicitfast with damped tendons"
    for actuator in range(model.nactuator):
        feedback = model.actuator_gainprm[actuator, 2], model.actuator_biasprm[actuator, 2]
        if not _are_zero(feedback) and _is_on_tendon(model, actuator):
            name = model.name_of("actuator", actuator)
            yield f"implicitfast with velocity feedback on a tendon ({name})"
    for joint, body in enumerate(model.jnt_bodyid):
        if model.jnt_type[joint] == FREE and model.carrier[body] not in model.dof_parentid:
            name = model.name_of("body", body)
            yield f"implicitfast with a free body that has no other joint ({name})"


def _are_zero(reals: Iterable[Real]) -> bool:
    return all(is_constant(real, 0) for real in reals)


def _is_on_tendon(model: Model, actuator: int) -> bool:
    return model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON
