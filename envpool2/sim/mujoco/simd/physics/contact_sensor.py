"""The contact sensor, as far as it reports geometry: whether, where and how deep shapes touch."""

import math
from collections.abc import Iterator

import mujoco

from envpool2.sim.mujoco.simd.codegen.values import Mask, Real, select
from envpool2.sim.mujoco.simd.physics import colliders
from envpool2.sim.mujoco.simd.physics.algebra import Array, dot, join, zeros
from envpool2.sim.mujoco.simd.physics.colliders import Capsule, Contact
from envpool2.sim.mujoco.simd.physics.contacts import has_collider
from envpool2.sim.mujoco.simd.physics.dynamics import Kinematics
from envpool2.sim.mujoco.simd.physics.model import CAPSULE, PLANE, Model, word_for
from envpool2.sim.mujoco.simd.physics.pairs import Pair, fixed_pairs
from envpool2.sim.mujoco.simd.request import UnsupportedError

# The attribute `reduce`, as the compiler stores it.
_MINDIST = 1


def read_contacts(known: Kinematics, sensor: int) -> Array:
    model = known.model
    wanted, slots = _wanted(model, sensor)
    count: Real = 0.0
    least: Real = math.inf
    deepest = zeros(7)
    for pair in known.pairs + fixed_pairs(model):
        sign = _direction(model, sensor, pair)
        for exists, contact in _contacts(known, pair) if sign else ():
            count += select(exists, 1.0, 0.0)
            is_deepest = exists & (contact.distance < least)
            least = select(is_deepest, contact.distance, least)
            place = contact.point + known.poses.origin
            facts = join([contact.distance], place, contact.normal * sign)
            deepest = select(is_deepest, facts, deepest)
    if wanted == ["found"]:
        return join([select(count > slot, count, 0.0) for slot in range(slots)])
    data = {"found": [count], "dist": deepest[:1], "pos": deepest[1:4], "normal": deepest[4:]}
    return join(*(data[name] for name in wanted))


def _wanted(model: Model, sensor: int) -> tuple[list[str], int]:
    """The names in its `data`, and its `num`."""
    bits, reduction, slots = model.sensor_intprm[sensor][:3]
    kinds = mujoco.mjtConDataField
    wanted = [word_for(kinds, bit) for bit in range(int(kinds.mjNCONDATA)) if bits >> bit & 1]
    name = model.name_of("sensor", sensor)
    for each in wanted:
        if each not in ("found", "dist", "pos", "normal"):
            raise UnsupportedError(f"contact sensors with the data {each!r} ({name})")
    if wanted != ["found"] and (reduction, slots) != (_MINDIST, 1):
        raise UnsupportedError(f"contact sensors of other contacts than the deepest ({name})")
    if model.sensor_objtype[sensor] == mujoco.mjtObj.mjOBJ_SITE:
        raise UnsupportedError(f"contact sensors in a site ({name})")
    return wanted, slots


def _direction(model: Model, sensor: int, pair: Pair) -> float:
    """1 if the sensor matches the pair, -1 if it matches the pair reversed, and else 0."""
    first = model.sensor_objtype[sensor], model.sensor_objid[sensor]
    second = model.sensor_reftype[sensor], model.sensor_refid[sensor]
    for sign, (one, other) in ((1.0, pair.geoms), (-1.0, pair.geoms[::-1])):
        if _belongs(model, one, *first) and _belongs(model, other, *second):
            return sign
    return 0.0


def _belongs(model: Model, geom: int, kind: int, index: int) -> bool:
    body = model.geom_bodyid[geom]
    match word_for(mujoco.mjtObj, kind):
        case "geom":
            return geom == index
        case "body":
            return body == index
        case "xbody":
            while body > index:
                body = model.body_parentid[body]
            return body == index
    return True


def _contacts(known: Kinematics, pair: Pair) -> Iterator[tuple[Mask, Contact]]:
    model, reach = known.model, pair.margin + pair.gap
    if not has_collider(model, pair):
        raise UnsupportedError("contact sensors on shapes that only libmujoco can collide")
    frames = [known.poses.frame("geom", geom) for geom in pair.geoms]
    kinds = [model.geom_type[geom] for geom in pair.geoms]
    sizes = [model.geom_size[geom] for geom in pair.geoms]
    if kinds[0] == PLANE:
        normal = frames[0].rotation[:, 2]
        for foot in colliders.FEET[kinds[1]](frames[1], sizes[1], normal):
            distance = dot(foot.point - frames[0].position, normal)
            contact = colliders.plane_contact(foot, distance, normal, capsule_axis=None)
            yield (distance < reach) & foot.faces_plane, contact
        return
    capsules = [
        Capsule(frame.position, frame.rotation[:, 2], size[1], size[0])
        if kind == CAPSULE
        else Capsule(frame.position, zeros(3), 0.0, size[0])
        for kind, frame, size in zip(kinds, frames, sizes, strict=True)
    ]
    contact = colliders.capsule_contact(*capsules)
    known.defer((contact.distance < reach) & contact.is_degenerate)
    yield contact.distance < reach, contact
