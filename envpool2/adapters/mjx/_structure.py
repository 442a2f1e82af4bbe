"""Compiles a model with the structure of an `mjx.Model`, and placeholders for its values.

It reads only what is static in JAX. An element is as plain as it can be where it decides no size
and no pattern of sparsity: its true kind comes later, with the other arrays.
"""

from typing import Any

import mujoco
import numpy as np
from mujoco import mjtGeom, mjtTrn, mjtWrap, mjx

_TARGETS = {
    mjtTrn.mjTRN_JOINT: "joint",
    mjtTrn.mjTRN_JOINTINPARENT: "joint",
    mjtTrn.mjTRN_SITE: "site",
    mjtTrn.mjTRN_TENDON: "tendon",
}


def compile_structure(source: mjx.Model) -> mujoco.MjModel:
    _require_supported(source)
    spec = mujoco.MjSpec()
    spec.nuserdata = source.nuserdata
    bodies = _add_bodies(spec, source)
    meshes = _add_geoms(spec, source, bodies)
    for site, body in enumerate(source.site_bodyid):
        bodies[body].add_site(name=f"site{site}", pos=[0, 0.3, 0.1 * site])
    for body in source.cam_bodyid:
        bodies[body].add_camera()
    _add_constraints(spec, source, bodies)
    _add_tendons(spec, source)
    _add_actuators(spec, source)
    for size in source.sensor_dim:
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_USER, dim=size)
    model = spec.compile()
    for mesh, original in enumerate(meshes):
        _undo_alignment(model, mesh, _vertices(source, original))
    return model


def _require_supported(source: mjx.Model) -> None:
    has_rays = int(mujoco.mjtSensor.mjSENS_RANGEFINDER) in source.sensor_type
    features = {
        "delays and history buffers": source.nhistory,
        "plugins": source.npluginstate,
        "capstan friction": source._impl.ncap,  # noqa: SLF001
        "tendons on spools": int(mjtWrap.mjWRAP_SPOOL) in source.wrap_type,
        "rangefinders in a model with meshes": has_rays and source.nmesh,
    }
    for feature, is_used in features.items():
        if is_used:
            raise NotImplementedError(f"envpool2.adapters.mjx does not support {feature}")


def _add_bodies(spec: mujoco.MjSpec, source: mjx.Model) -> list[Any]:
    bodies = [spec.worldbody]
    for body in range(1, source.nbody):
        added = bodies[source.body_parentid[body]].add_body(
            name=f"body{body}",
            pos=[0.1, 0, 0],
            mocap=bool(source.body_mocapid[body] >= 0),
            gravcomp=float(source.flg_gravcomp),
            explicitinertial=True,
            mass=1,
            inertia=[1, 1, 1],
            # Off the body's origin, so that the compiler takes no inertia to be diagonal for good.
            ipos=[0, 0, 0.1],
        )
        bodies.append(added)
    for joint, (body, kind) in enumerate(zip(source.jnt_bodyid, source.jnt_type, strict=True)):
        bodies[body].add_joint(name=f"joint{joint}", type=mujoco.mjtJoint(kind), armature=0.1)
    return bodies


def _add_geoms(spec: mujoco.MjSpec, source: mjx.Model, bodies: list[Any]) -> list[int]:
    """Leaves out the meshes that are only for display, and gives the ids of the others."""
    for field in range(source.nhfield):
        rows, columns = source.hfield_nrow[field], source.hfield_ncol[field]
        heights = np.zeros(rows * columns)
        spec.add_hfield(
            name=f"hfield{field}", nrow=rows, ncol=columns, size=[1] * 4, userdata=heights
        )
    listed = {*source.pair_geom1, *source.pair_geom2}
    meshes: dict[int, None] = {}
    for geom, body in enumerate(source.geom_bodyid):
        kind, asset = mjtGeom(source.geom_type[geom]), int(source.geom_dataid[geom])
        collides = source.geom_contype[geom] or source.geom_conaffinity[geom] or geom in listed
        added = bodies[body].add_geom(name=f"geom{geom}", type=kind, size=[0.01] * 3)
        if kind == mjtGeom.mjGEOM_HFIELD:
            added.hfieldname = f"hfield{asset}"
        elif kind == mjtGeom.mjGEOM_MESH and collides:
            added.meshname = f"mesh{asset}"
            meshes[asset] = None
        elif kind in (mjtGeom.mjGEOM_MESH, mjtGeom.mjGEOM_SDF):
            added.type = mjtGeom.mjGEOM_ELLIPSOID
    for mesh in meshes:
        spec.add_mesh(name=f"mesh{mesh}", uservert=_vertices(source, mesh).ravel())
    return list(meshes)


def _vertices(source: mjx.Model, mesh: int) -> np.ndarray:
    return source.mesh_vert[source.mesh_vertadr[mesh] :][: source.mesh_vertnum[mesh]]


def _undo_alignment(model: mujoco.MjModel, mesh: int, vertices: np.ndarray) -> None:
    """The compiler turns a mesh to its principal axes, which the source's geoms do not expect."""
    model.mesh_vert[model.mesh_vertadr[mesh] :][: len(vertices)] = vertices
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, model.mesh_quat[mesh])
    normals = model.mesh_polynormal[model.mesh_polyadr[mesh] :][: model.mesh_polynum[mesh]]
    normals[:] = normals @ turn.reshape(3, 3).T


def _add_constraints(spec: mujoco.MjSpec, source: mjx.Model, bodies: list[Any]) -> None:
    for first, second in zip(source.pair_geom1, source.pair_geom2, strict=True):
        spec.add_pair(geomname1=f"geom{first}", geomname2=f"geom{second}")
    for _ in range(source.nexclude):
        spec.add_exclude(bodyname1=bodies[0].name, bodyname2=bodies[-1].name)
    for _ in range(source.neq):
        spec.add_equality(
            type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY, name1=bodies[-1].name
        )


def _add_tendons(spec: mujoco.MjSpec, source: mjx.Model) -> None:
    for tendon, first in enumerate(source.tendon_adr):
        added = spec.add_tendon(name=f"tendon{tendon}")
        for wrap in range(first, first + source.tendon_num[tendon]):
            kind, target = mjtWrap(source.wrap_type[wrap]), source.wrap_objid[wrap]
            if kind == mjtWrap.mjWRAP_JOINT:
                added.wrap_joint(f"joint{target}", 1)
            elif kind == mjtWrap.mjWRAP_SITE:
                added.wrap_site(f"site{target}")
            elif kind == mjtWrap.mjWRAP_PULLEY:
                added.wrap_pulley(1)
            else:
                added.wrap_geom(f"geom{target}", "")


def _add_actuators(spec: mujoco.MjSpec, source: mjx.Model) -> None:
    for actuator, (target, reference) in enumerate(source.actuator_trnid):
        kind = mjtTrn(source.actuator_trntype[actuator])
        added = spec.add_actuator(trntype=kind, target=f"{_TARGETS[kind]}{target}")
        if kind == mjtTrn.mjTRN_SITE and reference >= 0:
            added.refsite = f"site{reference}"
        if source.actuator_actnum[actuator]:
            added.dyntype = mujoco.mjtDyn.mjDYN_FILTER
