"""Edits dm_control's XML files into each task's model, without importing dm_control."""

from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, parse, tostring

from envpool2.sim.mujoco.textures import drop_textures


def model_xml(path: Path, task: str, num_poles: int, is_drawn: bool) -> str:
    """The model of one task of the domain in `path`. `num_poles` is for three_poles alone."""
    model = parse(path).getroot()
    if path.stem == "cartpole":
        _add_poles(model, {"two_poles": 2, "three_poles": num_poles}.get(task, 1))
    elif path.stem in _EDITS:
        _EDITS[path.stem](model, task)
    if not is_drawn:
        drop_textures(model, path.parent)
    elif path.stem == "lqr":
        _link_masses(model)
    return tostring(model, "unicode")


def _remove(model: Element, *patterns: str) -> None:
    """Each pattern is a tag, or a tag and a name."""
    for parent in list(model.iter()):
        parent[:] = [
            child
            for child in parent
            if child.tag not in patterns and f"{child.tag} {child.get('name')}" not in patterns
        ]


def _named(model: Element, tag: str, name: str) -> Element:
    (found,) = model.findall(f".//{tag}[@name='{name}']")
    return found


def _add_poles(model: Element, count: int) -> None:
    pole = _named(model, "body", "pole_1")
    for n in range(2, count + 1):
        pole = SubElement(pole, "body", name=f"pole_{n}", pos="0 0 1", childclass="pole")
        SubElement(pole, "joint", name=f"hinge_{n}")
        SubElement(pole, "geom", name=f"pole_{n}")
    if count > 1:
        _named(model, "geom", "floor").set("pos", f"0 0 {1 - count - 0.05}")
        _named(model, "camera", "fixed").set("pos", f"0 {-1 - 2 * count} 1")
        _named(model, "camera", "lookatcart").set("pos", f"0 {-2 * count} 2")


_WALLS = [f"geom wall_{side}" for side in ("px", "nx", "py", "ny")]


def _edit_dog(model: Element, task: str) -> None:
    size = {"trot": 45, "run": 135, "fetch": 10}.get(task, 15)
    _named(model, "geom", "floor").set("size", f"{size} {size} .1")
    if task != "fetch":
        _remove(model, "body ball", "geom target", "camera ball", "camera head", *_WALLS)


def _edit_quadruped(model: Element, task: str) -> None:
    if task != "fetch":
        size = {"walk": 10, "run": 100, "escape": 40}[task]
        _named(model, "geom", "floor").set("size", f"{size} {size} .5")
        _remove(model, "body ball", "site target", *_WALLS)
    if task != "escape":
        _remove(model, "geom terrain", "rangefinder")


def _edit_manipulator(model: Element, task: str) -> None:
    goal, prop = task.split("_")
    kept = {prop, f"target_{prop}"}
    if goal == "insert":
        kept.add("slot" if prop == "peg" else "cup")
    unused = {"ball", "target_ball", "cup", "peg", "target_peg", "slot"} - kept
    _remove(model, *(f"body {name}" for name in unused))


def _edit_stacker(model: Element, task: str) -> None:
    _remove(model, *(f"body box{n}" for n in range(int(task.removeprefix("stack_")), 4)))


def _edit_lqr(model: Element, task: str) -> None:
    """Each env draws the stiffnesses."""
    masses, motors = map(int, task.split("_")[1:])
    (body,) = model.findall("worldbody")
    actuators = SubElement(model, "actuator")
    for n in range(masses):
        body = SubElement(body, "body", name=f"body_{n}", pos=".25 0 0" if n else ".25 0 .1")
        SubElement(body, "joint", name=f"joint_{n}", stiffness="20")
        SubElement(body, "geom", name=f"geom_{n}")
        if n < motors:
            SubElement(actuators, "motor", joint=f"joint_{n}")


def _link_masses(model: Element) -> None:
    """LQR's tendons are only drawn."""
    masses = list(model.iter("body"))
    for n, mass in enumerate(masses):
        SubElement(mass, "site", name=f"site_{n}")
    tendons = SubElement(model, "tendon")
    for n in range(len(masses) - 1):
        tendon = SubElement(tendons, "spatial")
        for end in (n, n + 1):
            SubElement(tendon, "site", site=f"site_{end}")


def _edit_swimmer(model: Element, task: str) -> None:
    links = int(task.removeprefix("swimmer"))
    link = _named(model, "body", "head")
    for camera in link.findall("camera[@mode='trackcom']"):
        place = (float(each) * (links / 6) for each in camera.attrib["pos"].split())
        camera.set("pos", " ".join(map(str, place)))
    actuators, sensors = SubElement(model, "actuator"), SubElement(model, "sensor")
    for n in range(links - 1):
        link = SubElement(link, "body", name=f"segment_{n}", pos="0 .1 0")
        for kind in ("visual", "inertial"):
            SubElement(link, "geom", {"class": kind}, name=f"{kind}_{n}")
        SubElement(link, "site", name=f"site_{n}")
        SubElement(link, "joint", name=f"joint_{n}", range=f"{-360 / links} {360 / links}")
        SubElement(actuators, "motor", joint=f"joint_{n}")
        for kind in ("velocimeter", "gyro"):
            SubElement(sensors, kind, site=f"site_{n}")


_EDITS: dict[str, Callable[[Element, str], None]] = {
    "dog": _edit_dog,
    "lqr": _edit_lqr,
    "manipulator": _edit_manipulator,
    "quadruped": _edit_quadruped,
    "stacker": _edit_stacker,
    "swimmer": _edit_swimmer,
}
