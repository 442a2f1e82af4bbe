"""Turns MaMuJoCo's options into tables of what each agent moves and sees, for team.cc."""

import contextlib
import itertools
import re
import runpy
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from envpool2._spec.arguments import is_integer
from envpool2._spec.names import unknown_name
from envpool2.envs.mujoco.joint_graphs import (
    BODY_CATEGORIES,
    CATEGORIES,
    GRAPHS,
    SEGMENTED_GRAPHS,
    Graph,
    Joint,
    Partition,
    Reading,
)
from envpool2.sim.mujoco.library import package_folder

PREFIX = "MaMuJoCo/"
# Those that the single-agent task lacks.
OPTIONS = (
    *("agent_conf", "agent_obsk", "agent_factorization"),
    *("local_categories", "global_categories", "state_info"),
)
_MOST_SEGMENTS = 64
_MODEL_WRITERS = {
    "ManySegmentAnt": "many_segment_ant.py",
    "ManySegmentSwimmer": "many_segment_swimmer.py",
}


def native_options(task_id: str, options: dict[str, Any]) -> dict[str, Any]:
    """The tables, and the factorisation in plain numbers. No tables for one agent that sees all."""
    scenario, conf = task_id.removeprefix(PREFIX), options["agent_conf"]
    depth, factorization = options.get("agent_obsk", 1), options.get("agent_factorization")
    if conf is not None and not isinstance(conf, str):
        raise TypeError(f"agent_conf must be a string or None, got {conf!r}")
    if depth is not None and not is_integer(depth):
        raise TypeError(f"agent_obsk must be an int or None, got {depth!r}")
    if depth is not None and depth < 0:
        raise ValueError(f"agent_obsk must not be negative, got {depth}")
    if conf is None or depth is None:
        for name in ("agent_factorization", "local_categories", "global_categories"):
            if options.get(name) is not None:
                raise ValueError(f"{name} needs an agent_conf and an agent_obsk, not None")
    if conf is None:
        return {}

    graph = _graph(scenario, conf)
    native: dict[str, Any] = {}
    if factorization is not None:
        partition = _own_partition(graph, factorization)
        native["agent_factorization"] = {"partition": partition}
    elif conf in graph.partitions:
        partition = graph.partitions[conf]
    else:
        raise ValueError(unknown_name(f"{task_id} agent_conf", conf, graph.partitions))
    if depth is None:
        return {}

    local, shared = _categories(graph, options)
    places: dict[Reading, int] = {}

    def place_of(reading: Reading) -> int:
        if reading.array == "observation":
            return ~int(reading.row)
        return places.setdefault(reading, len(places))

    agents = []
    for number, actuators in enumerate(partition):
        seen = [
            *_near_readings(_rings(graph, actuators, depth), local),
            *(
                each
                for name in shared
                for root in graph.roots
                for each in root.readings.get(name, ())
            ),
        ]
        if not seen:
            raise ValueError(f"with these categories, agent_{number} of {task_id} observes nothing")
        agents.append((list(actuators), [*map(place_of, seen)]))
    return native | {"_readings": [tuple(each) for each in places], "_agents": agents}


@contextlib.contextmanager
def own_model(task_id: str, conf: Any) -> Iterator[str | None]:
    """The path of a temporary file, if the scenario does not use its task's model."""
    writer = _MODEL_WRITERS.get(task_id.removeprefix(PREFIX))
    if writer is None:
        yield None
        return
    agents, each = _segments(conf)
    # Importing the package would import all of its envs.
    source = package_folder("gymnasium_robotics", "mamujoco") / "envs/multiagent_mujoco" / writer
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.xml"))
        runpy.run_path(str(source))["gen_asset"](agents * each, path)
        yield path


def _listed(value: Any, name: str) -> list[Any]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a list, got {value!r}")
    return list(value)


def _segments(conf: Any) -> tuple[int, int]:
    match = (
        re.fullmatch(r"([1-9]\d?)x([1-9]\d?)", conf, re.ASCII) if isinstance(conf, str) else None
    )
    if match is None or not 2 <= int(match[1]) * int(match[2]) <= _MOST_SEGMENTS:
        raise ValueError(
            "agent_conf must give the agents and each one's segments, as '2x3' does, with 2 to "
            f"{_MOST_SEGMENTS} segments in all; got {conf!r}"
        )
    return int(match[1]), int(match[2])


def _graph(scenario: str, conf: str) -> Graph:
    if scenario in SEGMENTED_GRAPHS:
        return SEGMENTED_GRAPHS[scenario](*_segments(conf))
    if scenario not in GRAPHS:
        raise ValueError(f"{scenario} has one actuator, so agent_conf must be None, got {conf!r}")
    return GRAPHS[scenario]()


def _own_partition(graph: Graph, factorization: Any) -> Partition:
    """Of actuators, or of the reference's nodes. Those hold code, so they must be its own."""
    if not isinstance(factorization, Mapping) or "partition" not in factorization:
        raise TypeError(
            f"agent_factorization must be a dict with the key 'partition', got {factorization!r}"
        )
    for key in factorization:
        if key == "edges":
            given = [getattr(edge, "nodes", ()) for edge in _listed(factorization[key], "edges")]
            is_usual = _neighbours(given) == _neighbours(graph.edges)
        elif key == "globals":
            is_usual = _labels(_listed(factorization[key], "globals")) == _labels(graph.roots)
        elif key == "partition":
            continue
        else:
            keys = ("partition", "edges", "globals")
            raise ValueError(unknown_name("key of agent_factorization", key, keys))
        if not is_usual:
            raise ValueError(
                f"agent_factorization[{key!r}] must be what get_parts_and_edges gives, or left out"
            )

    def actuator_of(node: Any) -> int:
        actuator = getattr(node, "act_ids", node)
        exists = is_integer(actuator) and 0 <= actuator < len(graph.joints)
        if exists and (actuator is node or _labels([node]) == [graph.joints[actuator].label]):
            return int(actuator)
        raise ValueError(
            "a partition holds nodes from get_parts_and_edges, or actuators from 0 to "
            f"{len(graph.joints) - 1}; got {node!r}"
        )

    parts = _listed(factorization["partition"], "the partition")
    partition = [[*map(actuator_of, _listed(part, "each part of a partition"))] for part in parts]
    if not all(partition):
        raise ValueError("each agent of a partition needs an actuator")
    return partition


def _labels(nodes: Iterable[Any]) -> list[str]:
    return [str(getattr(node, "label", None)) for node in nodes]


def _neighbours(edges: Iterable[Iterable[Any]]) -> set[tuple[str, str]]:
    return {pair for edge in edges for pair in itertools.permutations(_labels(edge), 2)}


def _categories(graph: Graph, options: dict[str, Any]) -> tuple[list[Sequence[str]], Sequence[str]]:
    """Those for each distance from an agent, and those of the robot's root."""

    def checked(given: Any, name: str) -> list[str]:
        categories = _listed(given, name)
        for category in categories:
            if not isinstance(category, str) or category not in CATEGORIES:
                raise ValueError(unknown_name("category", category, CATEGORIES))
        return categories

    local, shared = options.get("local_categories"), options.get("global_categories")
    if local is None:
        local = [graph.own_categories, *[["qpos"]] * len(graph.joints)]
    return (
        [checked(each, "each of local_categories") for each in _listed(local, "local_categories")],
        ("qpos", "qvel") if shared is None else checked(shared, "global_categories"),
    )


def _rings(graph: Graph, actuators: Iterable[int], depth: int) -> list[list[Joint]]:
    """An agent's own joints, then those one edge away, and so on."""
    rings: list[list[Joint]] = []
    ring = {graph.joints[actuator] for actuator in actuators}
    reached: set[Joint] = set()
    while ring and len(rings) <= depth:
        rings.append(sorted(ring, key=lambda joint: (joint.label, joint.actuator)))
        reached |= ring
        ring = {joint for edge in graph.edges if ring & set(edge) for joint in edge} - reached
    return rings


def _near_readings(rings: list[list[Joint]], local: list[Sequence[str]]) -> Iterator[Reading]:
    if len(local) < len(rings):
        raise ValueError(
            f"local_categories needs a list for each distance from 0 to {len(rings) - 1}"
        )
    shown: set[tuple[str, int]] = set()  # Several joints may name one body.
    for ring, categories in zip(rings, local, strict=False):
        for joint, category in itertools.product(ring, categories):
            yield from joint.readings.get(category, ())
            for body in joint.bodies if category in BODY_CATEGORIES else ():
                if (category, body) in shown:
                    continue
                shown.add((category, body))
                clip = () if joint.body_bound is None else ("clip", joint.body_bound)
                for column in range(BODY_CATEGORIES[category]):
                    yield Reading(category, body, column, *clip)
