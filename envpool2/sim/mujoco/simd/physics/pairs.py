"""Which geoms may touch, and the parameters of their contacts."""

import itertools
import math
from dataclasses import dataclass

import mujoco

from envpool2.sim.mujoco.simd.codegen.values import Real, maximum, minimum, select, sqrt
from envpool2.sim.mujoco.simd.physics.algebra import Array, array, join
from envpool2.sim.mujoco.simd.physics.laws import EllipticCone, Law, Pyramid
from envpool2.sim.mujoco.simd.physics.model import PLANE, Model
from envpool2.sim.mujoco.simd.physics.softness import Softness

_LEAST_FRICTION = 1e-5


@dataclass(frozen=True)
class Pair:
    # The simpler shape first. A contact's normal points from the first to the second.
    geoms: tuple[int, int]
    bodies: tuple[int, int]
    margin: Real
    # Within this distance beyond the margin, a contact is reported but has no force.
    gap: Real
    softness: Softness
    # A contact's rows: the normal, two for sliding, one for spinning and two for rolling.
    dimensions: int
    law: type[Law]
    # What the law takes.
    friction: Array
    # The damping of the rows after the normal.
    friction_damping: Real
    # MuJoCo's estimate of the acceleration that a unit force gives along a row.
    inverse_weight: Real

    @property
    def form(self) -> tuple[int, int]:
        """Pairs of one form can share their code."""
        return self.dimensions, self.softness.power

    def reals(self) -> dict[str, Array]:
        """What may differ between those."""
        return {
            "softness": array(self.softness.reals()),
            "friction": self.friction,
            "friction_damping": self.friction_damping,
            "inverse_weight": self.inverse_weight,
        }


def possible_pairs(model: Model) -> list[Pair]:
    """Those whose contacts can move a body."""
    if not model.has("constraint", "contact"):
        return []
    listed = [tuple(sorted(x)) for x in zip(model.pair_geom1, model.pair_geom2, strict=True)]
    pairs = [_listed_pair(model, pair) for pair in range(model.npair)]
    pairs += [
        _mixed_pair(model, *geoms)
        for geoms in itertools.combinations(range(model.ngeom), 2)
        if _may_touch(model, *geoms) and geoms not in listed
    ]
    return _with_contacts(model, pairs, moving=True)


def fixed_pairs(model: Model) -> list[Pair]:
    """Listed pairs of which no body has a joint. They have no force, but sensors count them."""
    listed = range(model.npair if model.has("constraint", "contact") else 0)
    return _with_contacts(model, [_listed_pair(model, pair) for pair in listed], moving=False)


def _with_contacts(model: Model, pairs: list[Pair], *, moving: bool) -> list[Pair]:
    return [
        pair
        for pair in pairs
        if any(map(model.moves, pair.bodies)) == moving and model.geom_type[pair.geoms[1]] != PLANE
    ]


def _may_touch(model: Model, geom: int, other: int) -> bool:
    types, affinities = model.geom_contype, model.geom_conaffinity
    if not (types[geom] & affinities[other] or types[other] & affinities[geom]):
        return False
    bodies = sorted((model.geom_bodyid[geom], model.geom_bodyid[other]))
    elder, younger = sorted(model.body_weldid[body] for body in bodies)
    is_parent = elder != 0 and model.body_weldid[model.body_parentid[younger]] == elder
    return (
        elder != younger
        and not (is_parent and model.has("filterparent"))
        and (bodies[0] << 16) + bodies[1] not in model.exclude_signature
    )


def _listed_pair(model: Model, pair: int) -> Pair:
    solref, own = model.pair_solref[pair], model.pair_solreffriction[pair]
    of_friction = select(abs(own[0]) + abs(own[1]) > 0, own, solref)
    return _pair(
        model,
        (model.pair_geom1[pair], model.pair_geom2[pair]),
        margin=model.pair_margin[pair],
        gap=model.pair_gap[pair],
        softness=Softness.of(model, solref, model.pair_solimp[pair]),
        friction_softness=Softness.of(model, of_friction, model.pair_solimp[pair]),
        friction=model.pair_friction[pair, : model.pair_dim[pair] - 1],
    )


def _mixed_pair(model: Model, geom: int, other: int) -> Pair:
    """The geom with the higher priority decides. Equals mix their parameters."""
    priority = max(model.geom_priority[geom], model.geom_priority[other])
    deciding = [x for x in (geom, other) if model.geom_priority[x] == priority]
    a, b = deciding[0], deciding[-1]
    least = array(map(minimum, model.geom_solref[a], model.geom_solref[b]))
    solref = select(least[0] > 0, (model.geom_solref[a] + model.geom_solref[b]) / 2, least)
    slide, spin, roll = (
        _mixed_friction(model, x, y)
        for x, y in zip(model.geom_friction[a], model.geom_friction[b], strict=True)
    )
    dimensions = max(model.geom_condim[a], model.geom_condim[b])
    return _pair(
        model,
        (geom, other),
        margin=model.geom_margin[geom] + model.geom_margin[other],
        gap=model.geom_gap[geom] + model.geom_gap[other],
        softness=Softness.of(model, solref, (model.geom_solimp[a] + model.geom_solimp[b]) / 2),
        friction=[slide, slide, spin, roll, roll][: dimensions - 1],
    )


def _mixed_friction(model: Model, one: Real, other: Real) -> Real:
    if model.opt.fricmix == mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC:
        return sqrt(one * other)
    return (minimum if model.opt.fricmix == mujoco.mjtFricMix.mjFRICMIX_MIN else maximum)(
        one, other
    )


def _pair(
    model: Model,
    geoms: tuple[int, int],
    *,
    margin: Real,
    gap: Real,
    softness: Softness,
    friction: Array,
    friction_softness: Softness | None = None,
) -> Pair:
    first, second = sorted(geoms, key=lambda geom: model.geom_type[geom])
    bodies = (model.geom_bodyid[first], model.geom_bodyid[second])
    friction = array(maximum(coefficient, _LEAST_FRICTION) for coefficient in friction)
    dimensions, damping = 1 + len(friction), softness.damping
    inverse_weight = sum(model.body_invweight0[body, 0] for body in bodies)
    law: type[Law] = Pyramid
    if dimensions > 1 and model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC:
        mu = friction[0] / math.sqrt(model.opt.impratio)
        law, friction = EllipticCone, join([mu], friction * (1 / mu))
        damping = (friction_softness or softness).damping
    elif dimensions > 1:
        # Every edge of a pyramid has the value that makes it act as the elliptic cone would.
        square = friction[0] * friction[0]
        inverse_weight *= 2 * square * (1 + square) / model.opt.impratio
    return Pair(
        geoms=(first, second),
        bodies=bodies,
        margin=margin,
        gap=gap,
        softness=softness,
        dimensions=dimensions,
        law=law,
        friction=friction,
        friction_damping=damping,
        inverse_weight=inverse_weight,
    )
