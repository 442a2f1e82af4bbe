"""Makes an MjModel that simulates as an `mjx.Model` does.

An `mjx.Model` keeps no reference to its MjModel, lacks arrays that libmujoco needs, and may hold
traced values. So a model of the same structure is compiled, and is given the values that are known.
"""

import dataclasses
from typing import Any

import jax
import mujoco
import numpy as np
from mujoco import mjx

from envpool2.adapters.mjx._structure import compile_structure

_COPIED = (
    *("qpos", "body_", "jnt_", "dof_", "geom_", "site_", "cam_", "hfield_", "pair_", "exclude_"),
    *("eq_", "tendon_", "wrap_", "actuator_", "sensor_"),
)
# These describe the compiled structure's own meshes, materials and mass matrix.
_KEPT = ("geom_type", "geom_dataid", "geom_matid", "body_simple", "dof_simplenum", "dof_Madr")
# MJX steps without these, so code that changes sizes or masses leaves them stale.
_RECOMPUTED = ("body_subtreemass", "geom_rbound", "geom_aabb", "body_margin")
_SAME_FRAME = ("body_sameframe", "geom_sameframe", "site_sameframe")
_LARGER_THAN_ANY_SCENE = 1e4


def translate(source: mjx.Model) -> tuple[bytes, dict[str, jax.Array]]:
    """The model as mj_saveModel writes it, and the arrays that it lacks since they are traced."""
    model = compile_structure(source)
    arrays = {
        field.name: getattr(source, field.name)
        for field in dataclasses.fields(source)
        if field.name.startswith(_COPIED) and field.name not in (*_KEPT, *_SAME_FRAME)
    }
    known = {name: np.asarray(each) for name, each in arrays.items() if not _is_traced(each)}
    _copy(known, model)
    model.tendon_tensionref[:] = source._impl.tendon_tensionref  # noqa: SLF001
    # MJX takes all else that this writes as given.
    mujoco.mj_setConst(model, mujoco.MjData(model))
    _copy({name: each for name, each in known.items() if name not in _RECOMPUTED}, model)
    for name in _SAME_FRAME:
        getattr(model, name)[:] = 0
    _set_bounds(model, source)
    if not _is_traced(source.stat.meaninertia):
        model.stat.meaninertia = float(source.stat.meaninertia)

    traced = {
        name: each.reshape(getattr(model, name).shape)
        for name, each in arrays.items()
        if _is_traced(each) and each.size and name not in (*_RECOMPUTED, "geom_rgba")
    }
    traced |= _copy_options(source.opt, model.opt)
    model.vis.global_.bvactive = 0
    saved = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, buffer=saved)
    return saved.tobytes(), traced


def _is_traced(value: Any) -> bool:
    return isinstance(value, jax.core.Tracer)


def _copy(arrays: dict[str, np.ndarray], model: mujoco.MjModel) -> None:
    for name, values in arrays.items():
        target = getattr(model, name)
        if values.size != target.size:
            raise ValueError(
                f"the model's {name} has shape {values.shape}, expected {target.shape}: "
                "for a batch of models, use jax.vmap"
            )
        target[:] = values.reshape(target.shape)


def _set_bounds(model: mujoco.MjModel, source: mjx.Model) -> None:
    sizes = (source.geom_size, source.geom_margin, source.geom_gap, source.geom_aabb)
    if any(map(_is_traced, (*sizes, source.geom_rbound))):
        has_bounds = model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE
        model.geom_rbound[has_bounds] = model.geom_aabb[has_bounds, 3:] = _LARGER_THAN_ANY_SCENE
        model.body_margin[:] = _LARGER_THAN_ANY_SCENE
    else:
        is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
        model.geom_rbound[is_mesh] = np.asarray(source.geom_rbound)[is_mesh]
        model.geom_aabb[is_mesh] = np.asarray(source.geom_aabb).reshape(-1, 6)[is_mesh]


def _copy_options(source: Any, options: mujoco.MjOption) -> dict[str, jax.Array]:
    """Gives those that are traced."""
    traced = {}
    for field in dataclasses.fields(source):
        value = getattr(source, field.name)
        if _is_traced(value):
            traced[field.name] = value
        elif field.name != "_impl":
            setattr(options, field.name, np.asarray(value).tolist())
    options.disableactuator = source._impl.disableactuator  # noqa: SLF001
    # The tree of bounding boxes would be that of the structure's placeholders.
    options.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    # MJX solves all constraints as one problem.
    options.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    return traced
