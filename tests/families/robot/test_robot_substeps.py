"""The poses that MuJoCo-v0 leaves out of its time steps change no bit. See substeps.h."""

import copy

import mujoco
import numpy as np
import pytest
from support import started

import envpool2
from families.physics import give_params
from families.robot.cases import follow

# An arm and a box that rests on another. Each visual geom is away from its body's frame.
SCENE = """
<mujoco>{top}
  <default>
    <default class="visual"><geom contype="0" conaffinity="0" mass="0"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 1"/>
    <geom class="visual" size="0.1" pos="0 2 1"/>
    <site name="hook" pos="0.8 0 1.3"/>
    <site name="peg" pos="1.58 0 1.01"/>
    <light mode="targetbody" target="hand" pos="0 0 3"/>
    <body pos="1 0 1">
      <joint name="shoulder" axis="0 1 0"/>
      <geom size="0.05" pos="0.2 0 0"/>
      <geom name="pulley" class="visual" size="0.1" pos="0.2 0 0.1"/>
      <geom class="visual" type="box" size="0.2 0.1 0.02" pos="0.3 0 0" euler="20 30 0"
        fluidshape="ellipsoid"/>
      <body name="hand" pos="0.5 0 0">
        <joint name="wrist" axis="0 1 0"/>
        <geom size="0.05" pos="0.1 0 0"/>
        <site name="tip" pos="0.1 0 0" euler="0 30 0"/>
        <camera mode="trackcom" pos="0 -1 0"/>
      </body>
    </body>
    <body pos="0 0 0.1" simple="false">
      <freejoint/>
      <geom type="box" size="0.1 0.1 0.1"/>
      <geom name="foot" class="visual" size="0.05" pos="0.3 0 -0.06"/>
    </body>
    <body name="top" pos="0 0 0.3" simple="false">
      <freejoint/>
      <geom name="box" type="box" size="0.1 0.1 0.1"/>
      <geom class="visual" size="0.05" pos="0 0.5 0"/>
    </body>
  </worldbody>
  <actuator><motor joint="shoulder"/></actuator>
  <sensor><accelerometer site="tip"/><framepos objtype="geom" objname="pulley"/></sensor>
  {rest}
</mujoco>
"""

FEATURES = {
    "visual geoms": {},
    "RK4 and energy": {"top": '<option integrator="RK4"><flag energy="enable"/></option>'},
    "speculative contacts": {"top": '<option><flag speculative="enable"/></option>'},
    "density": {"top": '<option density="100"/>'},
    "viscosity": {"top": '<option viscosity="1" integrator="implicitfast"/>'},
    "tendon around a visual geom": {
        "rest": """<tendon><spatial stiffness="20" springlength="0.5">
        <site site="hook"/><geom geom="pulley"/><site site="tip"/></spatial></tendon>"""
    },
    "actuator on a site": {"rest": '<actuator><motor site="tip" gear="0 0 9 0 0 0"/></actuator>'},
    "slider-crank": {
        "rest": '<actuator><motor cranksite="tip" slidersite="hook" cranklength="2"/></actuator>'
    },
    "adhesion": {"rest": '<actuator><adhesion body="top" ctrlrange="0 1" gain="50"/></actuator>'},
    "equality on sites": {"rest": '<equality><connect site1="peg" site2="tip"/></equality>'},
    # The compiler puts a pair's geoms in order, and here the visual one is last and then first.
    "pair with the floor": {"rest": '<contact><pair geom1="floor" geom2="foot"/></contact>'},
    "pair with a box": {
        "rest": '<contact><pair geom1="foot" geom2="box" margin="0.23"/></contact>'
    },
}

STATE = ["time", "qpos", "qvel", "qacc_warmstart"]
POSES = ["geom_xpos", "geom_xmat", "site_xpos", "cam_xpos", "light_xdir"]


def scene(top="", rest=""):
    return mujoco.MjModel.from_xml_string(SCENE.format(top=top, rest=rest))


@pytest.mark.parametrize("derived", [[], POSES, ["sensordata"], ["energy"]], ids=str)
@pytest.mark.parametrize("feature", FEATURES)
def test_several_time_steps_equal_a_loop_of_mj_step(feature, derived):
    model, observed = scene(**FEATURES[feature]), STATE + derived
    pool = envpool2.make("MuJoCo-v0", num_envs=2, model=model, frame_skip=5, observe=observed)
    follow(model, pool, observed=observed)


@pytest.mark.parametrize("name", ["density", "viscosity", "geom_pos", "body_ipos"])
def test_one_env_has_a_fluid_or_moves_a_geom_off_its_bodys_frame(name):
    model, observed = scene(), STATE + POSES
    pool = envpool2.make(
        "MuJoCo-v0", num_envs=2, model=model, frame_skip=5, observe=observed, extra_params=[name]
    )
    values = np.array(pool.get_params()[name])
    values[1] += 0.01
    pool.set_params({name: values})
    changed = copy.copy(model)
    give_params(changed, {name: values}, 1)
    follow(model, pool, [model, changed], observed=observed)


def test_an_env_that_diverges_leaves_no_trace_in_the_next():
    """MuJoCo resets the data that envs share while it has the cheaper model in hand."""
    options = {"model": scene(), "frame_skip": 5, "observe": STATE + POSES, "num_threads": 1}
    pool, twin = (started("MuJoCo-v0", 2, on_error="truncate", **options) for _ in range(2))
    pool.set_fields({"qfrc_applied": np.full(options["model"].nv, 9e9)}, env_id=[0])
    with pytest.warns(RuntimeWarning):
        obs, *_, info = pool.step(np.zeros((2, 1)))
    assert info["failed"].tolist() == [True, False]
    for name, rows in twin.step(np.zeros((2, 1)))[0].items():
        np.testing.assert_array_equal(obs[name][1], rows[1], name)
