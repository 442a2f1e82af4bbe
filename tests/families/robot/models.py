"""Real models, from the packages of MuJoCo, dm_control and MuJoCo Playground."""

import importlib.util
from pathlib import Path

import mujoco


def folder_of(package):
    return Path(importlib.util.find_spec(package).origin).parent


MUJOCO, DM_CONTROL, PLAYGROUND = map(folder_of, ["mujoco", "dm_control", "mujoco_playground"])
MJX = MUJOCO / "mjx/test_data"
GO1 = PLAYGROUND / "_src/locomotion/go1/xmls/scene_mjx_feetonly_flat_terrain.xml"

FILES = {
    "urdf": MUJOCO / "testdata/model.urdf",
    "mujoco/model": MUJOCO / "testdata/model.xml",
    **{
        f"mjx/{name}": MJX / f"{name}.xml"
        for name in [
            *("constraints", "pendula", "convex", "sensor/sensor", "humanoid/humanoid"),
            *("actuator/arm26", "tendon/wrap_sidesite", "shadow_hand/scene_right"),
        ]
    },
    **{
        f"dm_control/{name}": DM_CONTROL / f"suite/{name}.xml"
        for name in [
            *("acrobot", "ball_in_cup", "cheetah", "finger", "fish", "humanoid_CMU"),
            *("manipulator", "quadruped", "stacker"),
        ]
    },
    **{
        f"playground/{name}": PLAYGROUND / f"_src/dm_control_suite/xmls/{name}.xml"
        for name in ["hopper", "reacher", "walker"]
    },
}


BALL = """
<mujoco>{top}
  <worldbody>
    <geom type="plane" size="2 2 1"/>
    <body name="ball" pos="0 0 0.12"><freejoint/><geom size="0.1"/></body>
    <body pos="1 0 1"><joint name="hinge" axis="0 1 0"/><geom size="0.1" pos="0.3 0 0"/></body>
    {world}
  </worldbody>{rest}
</mujoco>
"""


def ball(top="", world="", rest=""):
    return mujoco.MjModel.from_xml_string(BALL.format(top=top, world=world, rest=rest))


def go1_spec():
    """Without its meshes, which are for display and are not in the package."""
    spec = mujoco.MjSpec.from_file(str(GO1))
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_MESH:
            spec.delete(geom)
    for each in [*spec.meshes, *(t for t in spec.textures if not t.name)]:
        spec.delete(each)
    return spec


def on_a_height_field():
    """libmujoco crashes on this model if a pose is NaN or far enough away."""
    return mujoco.MjModel.from_xml_string("""
    <mujoco>
      <asset>
        <hfield name="hills" nrow="2" ncol="3" size="2 2 0.1 0.1" elevation="0 1 0 1 0 1"/>
        <mesh name="gem" builtin="sphere" params="1" scale="0.1 0.1 0.1"/>
      </asset>
      <worldbody>
        <geom type="hfield" hfield="hills"/>
        <body pos="0 0 0.1">
          <freejoint/><geom type="mesh" mesh="gem"/>
          <body pos="0.1 0 0"><joint type="slide"/><geom type="mesh" mesh="gem"/></body>
        </body>
        <body mocap="true" pos="0.1 0.1 0.1"><geom type="mesh" mesh="gem"/></body>
      </worldbody>
    </mujoco>
    """)


def load(name):
    if name == "playground/go1":
        return go1_spec().compile()
    return mujoco.MjModel.from_xml_path(str(FILES[name]))


NAMES = [*FILES, "playground/go1"]
