"""What the engine does not compute, it refuses by name."""

import mujoco
import pytest

from envpool2.sim.mujoco.simd.physics.step import write_program
from envpool2.sim.mujoco.simd.request import Request, UnsupportedError

XML = """
<mujoco>
  <option {option}><flag {flag}/></option>
  <worldbody>
    <geom type="plane" size="1 1 1"/><site name="hook" pos="0 0 2"/>{world}
    <body name="arm" pos="0 0 1" {body}>
      <joint name="elbow" {joint}/><geom name="hand" size=".1" {geom}/><site name="tip"/>
    </body>
  </worldbody>
  {rest}
</mujoco>"""
NOTHING = dict.fromkeys(("option", "flag", "world", "body", "joint", "geom", "rest"), "")
REQUEST = Request(fields=("sensordata", "cfrc_ext"), senses_forces=True)
FAST = 'integrator="implicitfast"'
LINK = '<body pos="0 0 1"><joint/><geom size=".1"/>'
ENDS = '<site site="hook"/><site site="tip"/>'


def tendon(attributes):
    return f'<tendon><fixed name="t" {attributes}><joint joint="elbow" coef="1"/></fixed></tendon>'


def actuator(text):
    return {"rest": f"<actuator><{text}/></actuator>"}


def sensor(text):
    return {"rest": f"<sensor><{text}/></sensor>"}


CASES = {
    "integrator 'implicit'": {"option": 'integrator="implicit"'},
    "integrator 'discrete'": {"option": 'integrator="discrete"'},
    "solmix 'series'": {"option": 'solmix="series"'},
    "noslip": {"option": 'noslip_iterations="2"'},
    "iterations below": {"option": 'iterations="1"'},
    "tolerance above": {"option": 'tolerance="1e-3"'},
    "actuatorgroupdisable": {"option": 'actuatorgroupdisable="1"'},
    **{
        f"flag {flag}": {"flag": f'{flag}="enable"'}
        for flag in ("override", "sleep", "diagexact", "speculative", "primalnoslip")
    },
    "sphere-box collisions .geom 'hand' and geom 1": {"world": '<geom type="box" size="1 1 1"/>'},
    "a model with 101 degrees": {"world": (LINK + "</body>") * 100},
    "chain of more than 40": {"world": LINK * 41 + "</body>" * 41},
    "gravity compensation": {"body": 'gravcomp="1"'},
    "polynomial stiffness": {"joint": 'stiffness="1 2"'},
    "polynomial damping": {"joint": 'damping="1 2"'},
    "plastic": {"joint": 'stiffness="1" springyield="1"'},
    "fractional power": {"geom": 'solimp=".9 .95 .001 .5 3"'},
    "adhesion": {"geom": 'adhesion="1"'},
    "surface velocity": {"geom": 'surfacevel="1 0 0 0 0 0"'},
    "ellipsoid model": {"geom": 'fluidshape="ellipsoid"'},
    "equality 'weld'": {"rest": '<equality><weld body1="arm"/></equality>'},
    "armature in tendons": {"rest": tendon('armature="1"')},
    "friction loss in tendons": {"rest": tendon('frictionloss="1"')},
    "spatial tendons": {"rest": f"<tendon><spatial>{ENDS}</spatial></tendon>"},
    "wrap 'pulley'": {
        "rest": f'<tendon><spatial>{ENDS}<pulley divisor="2"/>{ENDS}</spatial></tendon>'
    },
    "transmission 'site'": actuator('motor site="tip"'),
    "dyntype 'muscle'": actuator('muscle joint="elbow" lengthrange="0 1"'),
    "actearly": actuator('general joint="elbow" dyntype="filter" actearly="true"'),
    "damping in actuators": actuator('motor joint="elbow" damping="1"'),
    "delays": actuator('motor joint="elbow" delay=".01" nsample="8"'),
    "other than motors on ball": {"joint": 'type="ball"'} | actuator('position joint="elbow"'),
    "rangefinder sensors": sensor('rangefinder site="tip"'),
    "contact sensors with the data 'force'": sensor('contact geom1="hand" data="force"'),
    "than the deepest": sensor('contact geom1="hand" data="dist"'),
    "contact sensors in a site": sensor('contact site="tip"'),
    "implicitfast in a fluid": {"option": f'{FAST} density="1"'},
    "implicitfast with damped tendons": {"option": FAST, "rest": tendon('damping="1"')},
    "implicitfast with a free body": {"option": FAST, "joint": 'type="free"'},
}


def test_the_plain_model_is_accepted():
    assert write_program(mujoco.MjModel.from_xml_string(XML.format(**NOTHING)), REQUEST).body


@pytest.mark.parametrize("name", CASES)
def test_a_feature_is_refused_by_name(name):
    model = mujoco.MjModel.from_xml_string(XML.format(**NOTHING | CASES[name]))
    with pytest.raises(UnsupportedError, match=name):
        write_program(model, REQUEST)


def test_an_array_that_cannot_vary_is_refused_by_name():
    model = mujoco.MjModel.from_xml_string(XML.format(**NOTHING))
    with pytest.raises(UnsupportedError, match="a body_gravcomp for each env"):
        write_program(model, Request(varying=("cam_pos", "body_gravcomp")))


def test_a_request_may_accept_a_solver_that_stops_early():
    model = mujoco.MjModel.from_xml_string(XML.format(**NOTHING | CASES["iterations below"]))
    assert write_program(model, Request(ignores_iterations=True)).body
