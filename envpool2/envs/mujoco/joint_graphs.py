"""MaMuJoCo's robots as graphs of joints: what each shows, and how agents usually share them.

The labels and indices are the reference's, its slips included, since they decide what an agent
observes and in which order.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# The categories that a joint shows of its bodies, and how many numbers each body has.
BODY_CATEGORIES = {"cinert": 10, "cvel": 6, "cfrc_ext": 6}
CATEGORIES = ("qpos", "qvel", "qfrc_actuator", "fingertip_dist", *BODY_CATEGORIES)


class Reading(NamedTuple):
    """One number of an array of mjData or of the task's "observation". team.cc reads these."""

    array: str
    row: int | str  # From the end if it is negative, or a body's name.
    column: int = 0
    function: str = ""  # "clip" to ±operand, or "minus" the row `operand`.
    operand: float | str = 0.0


@dataclasses.dataclass(eq=False)
class Joint:
    label: str
    actuator: int  # -1 for a part that all agents see and none moves.
    readings: dict[str, list[Reading]]  # By category.
    bodies: tuple[int, ...] = ()
    body_bound: float | None = None


Partition = Sequence[Sequence[int]]  # Each agent's actuators.


@dataclasses.dataclass
class Graph:
    joints: list[Joint]  # In the order of their actuators.
    edges: list[list[Joint]]  # Each joins all of its joints.
    roots: list[Joint]
    partitions: dict[str, Partition]
    # What an agent sees of its own joints by default.
    own_categories: tuple[str, ...] = ("qpos", "qvel")

    @classmethod
    def of(
        cls,
        joints: list[Joint],
        edges: Iterable[Iterable[int]],
        roots: list[Joint],
        partitions: dict[str, Partition],
        more_categories: tuple[str, ...] = (),
    ) -> "Graph":
        """With edges between actuators."""
        joined = [[joints[actuator] for actuator in edge] for edge in edges]
        return cls(joints, joined, roots, partitions, ("qpos", "qvel", *more_categories))


def _hinge(
    label: str,
    actuator: int,
    index: int,
    bodies: tuple[int, ...] = (),
    body_bound: float | None = None,
    **instead: list[Reading],
) -> Joint:
    usual = {name: [Reading(name, index)] for name in ("qpos", "qvel", "qfrc_actuator")}
    return Joint(label, actuator, usual | instead, bodies, body_bound)


def _last_hinges(labels: Sequence[str]) -> list[Joint]:
    """Those with which the model's joints end, in the order of its actuators."""
    return [_hinge(label, i, i - len(labels)) for i, label in enumerate(labels)]


def _chain(actuators: Iterable[int]) -> Iterable[tuple[int, int]]:
    return itertools.pairwise(actuators)


def _evenly(agents: int, each: int) -> Partition:
    return [range(agent * each, (agent + 1) * each) for agent in range(agents)]


def _planar_root() -> list[Joint]:
    return [_hinge("root_x", -1, 0, qpos=[]), _hinge("root_z", -1, 1), _hinge("root_y", -1, 2)]


def _free_root(label: str = "root") -> list[Joint]:
    qpos = [Reading("qpos", row) for row in range(2, 7)]
    return [_hinge(label, -1, 0, qpos=qpos, qvel=[Reading("qvel", row) for row in range(6)])]


def _half_cheetah() -> Graph:
    joints = _last_hinges(["bthigh", "bshin", "bfoot", "fthigh", "fshin", "ffoot"])
    partitions = {"2x3": _evenly(2, 3), "6x1": _evenly(6, 1)}
    return Graph.of(joints, _chain([2, 1, 0, 3, 4, 5]), _planar_root(), partitions)


def _hopper() -> Graph:
    joints, roots = _last_hinges(["thigh_joint", "leg_joint", "foot_joint"]), _planar_root()
    for joint in joints + roots:
        (velocity,) = joint.readings["qvel"]
        joint.readings["qvel"] = [velocity._replace(function="clip", operand=10.0)]
    return Graph.of(joints, _chain(range(3)), roots, {"3x1": _evenly(3, 1)})


def _walker() -> Graph:
    parts = ("thigh", "leg", "foot")
    joints = _last_hinges([f"{part}{side}_joint" for side in ("", "_left") for part in parts])
    partitions: dict[str, Partition] = {"2x3": [(2, 1, 0), (5, 4, 3)]}
    return Graph.of(joints, _chain([2, 1, 0, 3, 4, 5]), _planar_root(), partitions)


def _swimmer() -> Graph:
    joints = _last_hinges(["rot2", "rot3"])
    for i, joint in enumerate(joints):
        joint.readings["qvel"] = [Reading("qvel", i), Reading("qvel", 3 + i)]
    return Graph.of(joints, [(0, 1)], [_hinge("free_body_rot", -1, 2)], {"2x1": _evenly(2, 1)})


def _ant_leg(name: str, actuator: int, index: int, torso: int, thigh: int) -> list[Joint]:
    return [
        _hinge(f"hip{name}", actuator, index, (torso, thigh), 1.0),
        _hinge(f"ankle{name}", actuator + 1, index + 1, (thigh, thigh + 1, thigh + 2), 1.0),
    ]


def _ant() -> Graph:
    # The actuators begin with the last leg's.
    joints = [
        joint
        for place, leg in enumerate((3, 0, 1, 2))
        for joint in _ant_leg(str(leg + 1), 2 * place, 2 * leg - 8, 1, 2 + 3 * leg)
    ]
    partitions: dict[str, Partition] = {
        "2x4": [(2, 3, 4, 5), (6, 7, 0, 1)],
        "2x4d": [(2, 3, 0, 1), (4, 5, 6, 7)],
        "4x2": [(2, 3), (4, 5), (6, 7), (0, 1)],
    }
    edges = [*_evenly(4, 2), (0, 2, 4, 6)]
    return Graph.of(joints, edges, _free_root(), partitions, ("cfrc_ext",))


def _humanoid() -> Graph:
    bodies: dict[str, tuple[int, ...]] = {
        "abdomen_y": (1, 2, 3),
        "abdomen_z": (1, 2, 3),
        "abdomen_x": (3, 4, 7),
    }
    for side, thigh in (("right", 4), ("left", 7)):
        bodies |= {f"{side}_hip_{axis}": (thigh, thigh + 1) for axis in "xzy"}
        bodies[f"{side}_knee"] = (thigh + 1, thigh + 2)
    for side, arm in (("right", 10), ("left", 12)):
        bodies |= {f"{side}_shoulder{axis}": (1, arm, arm + 1) for axis in "12"}
        bodies[f"{side}_elbow"] = (arm + 1,)
    joints = _last_hinges(list(bodies))
    for joint in joints:
        joint.bodies = bodies[joint.label]
    abdomen = (0, 1, 2)
    # Each limb's joints, of which the last is the knee or the elbow.
    limbs = [range(3, 7), range(7, 11), range(11, 14), range(14, 17)]
    edges = [abdomen, *limbs, *((*abdomen, *limb[:-1]) for limb in limbs)]
    upper, lower = (2, 0, 1, *range(11, 17)), (3, 5, 4, 6, 7, 9, 8, 10)
    partitions: dict[str, Partition] = {"9|8": [upper, lower]}
    more = ("cinert", "cvel", "qfrc_actuator", "cfrc_ext")
    return Graph.of(joints, edges, _free_root(), partitions, more)


def _reacher() -> Graph:
    joints = []
    for i in range(2):
        # The angle's sine and cosine, which the task has computed already.
        angle = [Reading("observation", 2 + i), Reading("observation", i)]
        joints.append(_hinge(f"joint{i}", i, i - 4, (i + 1, i + 2), qpos=angle))
    offset = [Reading("xpos", "fingertip", axis, "minus", "target") for axis in range(3)]
    joints[1].readings["fingertip_dist"] = offset
    target = [_hinge("target_x", -1, -2, qvel=[]), _hinge("target_y", -1, -1, qvel=[])]
    return Graph.of(joints, [(0, 1)], target, {"2x1": _evenly(2, 1)}, ("fingertip_dist",))


def _pusher() -> Graph:
    # The reference gives the shoulder's two joints the label of the wrist's last.
    parts = "wrist_roll wrist_roll upper_arm_roll elbow_flex forearm_roll wrist_flex wrist_roll"
    joints = [_hinge(f"r_{part}_joint", i, i) for i, part in enumerate(parts.split())]
    places = [
        Joint(body, -1, {"qpos": [Reading("xpos", body, axis) for axis in range(3)]})
        for body in ("tips_arm", "object", "goal")
    ]
    return Graph.of(joints, _chain(range(7)), places, {"3p": [(0, 1, 2), (3,), (4, 5, 6)]})


def _many_segment_swimmer(agents: int, each: int) -> Graph:
    joints = _last_hinges([f"rot{i}" for i in range(agents * each)])
    partitions = {f"{agents}x{each}": _evenly(agents, each)}
    return Graph.of(joints, _chain(range(len(joints))), [], partitions)


def _many_segment_ant(agents: int, each: int) -> Graph:
    segments = agents * each
    joints: list[Joint] = []
    edges: list[list[Joint]] = []
    hips_before: list[Joint] = []
    for segment in range(segments):
        # The reference's sign: only the last segment reads its own joints.
        index = 4 * (segments - 1 - segment) - 4
        torso, actuator = 1 + 7 * segment, 4 * segment
        first = _ant_leg(f"1_{segment}", actuator + 2, index, torso, torso + 1)
        second = _ant_leg(f"2_{segment}", actuator, index + 2, torso, torso + 4)
        joints += second + first
        hips = [first[0], second[0]]
        edges += [first, second, hips]
        if hips_before:
            edges.append(hips_before + hips)
        # The next segment is joined to copies, so this one does not see it.
        hips_before = [dataclasses.replace(hip) for hip in hips]
    # In each segment, the leg with the later actuators comes first.
    partition = [[i ^ 2 for i in actuators] for actuators in _evenly(agents, 4 * each)]
    categories = ("qpos", "qvel", "cfrc_ext")
    return Graph(joints, edges, _free_root("free"), {f"{agents}x{each}": partition}, categories)


GRAPHS: dict[str, Callable[[], Graph]] = {
    "Ant": _ant,
    "HalfCheetah": _half_cheetah,
    "Hopper": _hopper,
    "Humanoid": _humanoid,
    "HumanoidStandup": _humanoid,
    "Pusher": _pusher,
    "Reacher": _reacher,
    "Swimmer": _swimmer,
    "Walker2d": _walker,
}
# Each takes the number of agents, and that of each one's segments.
SEGMENTED_GRAPHS: dict[str, Callable[[int, int], Graph]] = {
    "ManySegmentAnt": _many_segment_ant,
    "ManySegmentSwimmer": _many_segment_swimmer,
}
