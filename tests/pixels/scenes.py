"""Models with what the suites' own lack."""

import envpool2

_TEMPLATE = """
<mujoco>
  <visual><quality shadowsize="1024"/>{visual}</visual>
  <statistic extent="3" center="0 0 .5"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".3 .5 .7" rgb2="0 0 0" width="32" height="32"/>
    <texture name="checks" type="2d" builtin="checker" rgb1=".9 .6 .2" rgb2=".2 .3 .7"
             mark="edge" markrgb="1 1 1" width="64" height="48"/>
    <texture name="cube" builtin="gradient" rgb1=".9 .2 .2" rgb2=".2 .9 .9" mark="cross"
             markrgb="1 1 1" width="32" height="32"/>
    <material name="checks" texture="checks" texrepeat="1.25 .75"/>
    <material name="tiles" texture="checks" texrepeat="2 3" texuniform="true" reflectance=".3"/>
    <material name="cube" texture="cube"/>
    <material name="even cube" texture="cube" texuniform="true"/>
    <material name="glowing" rgba=".2 .8 .3 1" emission=".4" specular="1" shininess=".3"/>
    {assets}
  </asset>
  <worldbody>
    <camera pos="1.2 -3.2 2" xyaxes="1 .37 0 -.15 .4 1"/>
    <camera pos="-1.5 2.5 -1.2" xyaxes="-1 -.6 0 -.25 .4 1"/>
    {world}
    <body pos="0 0 1.4">
      <joint name="swing" axis="0 1 0"/>
      <geom name="arm" type="capsule" fromto="0 0 0 .4 0 0" size=".06" material="glowing"/>
      <site name="tip" pos=".4 0 0"/>
      <body name="hand" pos=".4 0 0"><joint name="wrist" axis="0 1 0"/><geom size=".08"/></body>
    </body>
  </worldbody>
  <actuator><motor joint="swing" ctrlrange="-1 1"/></actuator>
  {more}
</mujoco>
"""
_LAMP = '<light pos="1 -1 4" dir="-1 1 -4"/>'
_FLOOR = '<geom type="plane" size="2 2 .3" material="tiles"/>'


def _scene(world, visual="", assets="", more=""):
    return _TEMPLATE.format(world=world, visual=visual, assets=assets, more=more)


def _primitives(attributes):
    return f"""
    <geom type="sphere" size=".35" pos="-1 0 .5" {attributes}/>
    <geom type="box" size=".3 .4 .25" pos="0 -.5 .4" euler="10 0 30" {attributes}/>
    <geom type="cylinder" size=".3 .3" pos="1 0 .5" euler="50 20 0" {attributes}/>
    <geom type="capsule" size=".25 .3" pos="-.5 .9 .7" euler="0 60 0" {attributes}/>
    <geom type="ellipsoid" size=".45 .2 .3" pos=".6 .9 .5" euler="0 0 40" {attributes}/>
    """


def ring(triangles):
    """A mesh of about that many triangles, which shades itself."""
    return _scene(
        _LAMP + _FLOOR + '<geom type="mesh" mesh="ring" pos="0 0 .7" euler="40 20 0" '
        'rgba=".8 .5 .3 1" contype="0" conaffinity="0"/>',
        assets=f'<mesh name="ring" builtin="supertorus" scale=".7 .7 .7" '
        f'params="{round((triangles / 2) ** 0.5)} .3 1 1"/>',
    )


_HILLS = " ".join(str((3 * x * x + 5 * y) % 7) for y in range(5) for x in range(6))

SCENES = {
    "flat textures": _scene(_LAMP + _FLOOR + _primitives('material="checks"')),
    "cube textures": _scene(_LAMP + _primitives('material="cube"')),
    "even textures": _scene(_LAMP + _primitives('material="even cube"')),
    "glass": _scene(
        _LAMP + _FLOOR + _primitives('rgba=".9 .5 .3 .4"') + '<site name="hook" pos="-1 0 1.5"/>',
        more='<tendon><spatial width=".03"><site site="hook"/><site site="tip"/></spatial>'
        "</tendon>",
    ),
    "haze": _scene(
        '<light pos="0 0 3" directional="true"/><geom type="plane" size="0 0 .1" material="tiles"/>'
        '<camera pos="3.3 -4 1" xyaxes="1 .8 0 0 0 1"/>' + _primitives(""),
        visual='<map zfar="10"/><rgba haze=".8 .8 .9 1"/>',
    ),
    "lamps": _scene(
        """
        <light pos="-2 0 3" dir="2 0 -3" diffuse=".9 .2 .2" ambient=".1 0 0" cutoff="60"/>
        <light pos="2 -1 3" dir="-2 1 -3" diffuse=".3 .9 .3" attenuation=".5 .1 .05"
               exponent="2.5"/>
        <light dir="0 1 -1" diffuse=".1 .1 .6" directional="true" castshadow="false"/>
        <geom type="box" size="1.8 1.8 .1" pos="0 0 -.1" material="tiles"/>
        <camera pos="3 -3 3" xyaxes="1 1 0 -1 1 2" projection="orthographic" fovy="4"/>
        <camera pos="0 -3 1" xyaxes="1 0 0 0 0 1" resolution="100 100" sensorsize=".01 .008"
                focal=".01 .01" principal=".001 .002"/>
        """
        + _primitives("")
    ),
    "meshes": _scene(
        _LAMP
        + _FLOOR
        + """
        <geom type="mesh" mesh="wedge" pos="-.8 0 .3" material="checks"/>
        <geom type="mesh" mesh="gem" pos=".8 .5 .5" material="cube"/>
        <geom type="mesh" mesh="gem" pos=".3 -.8 .1" material="checks"/>
        """,
        assets="""
        <mesh name="wedge" vertex="0 0 0  1 0 0  0 1 0  0 0 1" texcoord="0 0  1 0  0 1  1 1"
              face="0 2 1  0 1 3  0 3 2  1 2 3"/>
        <mesh name="gem" builtin="sphere" params="1" scale=".5 .4 .45"/>
        """,
    ),
    "skin": _scene(
        _LAMP + _FLOOR + '<body name="post"/>',
        assets="""
        <skin material="checks" vertex="-1 0 0  1 0 0  .4 0 1.4  0 1 .3"
              texcoord="0 0  1 0  .5 1  1 1" face="0 1 2  1 3 2  3 0 2  0 3 1">
          <bone body="post" bindpos="0 0 0" bindquat="1 0 0 0" vertid="0 1 3" vertweight="1 1 1"/>
          <bone body="hand" bindpos=".9 0 1.2" bindquat="1 0 0 0" vertid="2" vertweight="1"/>
        </skin>
        """,
    ),
    "ring": ring(5000),
    "hills": _scene(
        _LAMP + '<geom type="hfield" hfield="hills" material="checks"/>',
        assets=f'<hfield name="hills" nrow="5" ncol="6" size="1.5 1.2 .6 .2" '
        f'elevation="{_HILLS}"/>',
    ),
}


def scene_pool(xml, folder, **options):
    """The pendulum's rules need no more of a model than a motor and two joints."""
    path = folder / "scene.xml"
    path.write_text(xml)
    return envpool2.make("InvertedPendulum-v5", xml_file=path, from_pixels=True, **options)
