"""Relieves a model that is not drawn of its textures."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, parse


def needs_textures(options: dict[str, Any]) -> bool:
    """Whether the pool draws its own model. OpenGL's renderers load the file for themselves."""
    return bool(options.get("from_pixels")) or options.get("renderer") == "native"


def drop_textures(model: Element, folder: Path) -> None:
    """They take much of a model's memory and of its time to compile. Skins go too.

    The files that `model` includes at its top, from `folder`, become a part of it.
    """
    for include in model.findall("include"):
        place = list(model).index(include)
        model[place : place + 1] = parse(folder / include.attrib["file"]).getroot()
    for parent in list(model.iter()):
        parent[:] = [child for child in parent if child.tag not in ("texture", "skin")]
    for material in model.iter("material"):
        material.attrib.pop("texture", None)
