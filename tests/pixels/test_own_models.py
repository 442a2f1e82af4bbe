"""Pixels of MuJoCo-v0, and of envs whose models differ."""

import jax
import numpy as np
import pytest
from support import assert_same, random_actions, replay, started

import envpool2
from pixels.pictures import assert_close, differences
from pixels.scenes import SCENES, scene_pool

ROBOT = """
<mujoco>
  <visual><quality shadowsize="1024"/></visual>
  <worldbody>
    <light pos="0 -1 3"/>
    <camera name="front" pos="0 -2 1" xyaxes="1 0 0 0 .3 1"/>
    <geom type="plane" size="1 1 .1"/>
    <body pos="0 0 .7">
      <joint name="swing" axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 .4 0 0" size=".08" rgba=".9 .6 .2 1"/>
    </body>
    <body mocap="true" pos="-.4 0 .3">
      <geom type="box" size=".2 .1 .1" rgba=".2 .5 .9 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <actuator><motor joint="swing" ctrlrange="-1 1"/></actuator>
</mujoco>
"""


@pytest.fixture
def robot(tmp_path):
    path = tmp_path / "robot.xml"
    path.write_text(ROBOT)
    return {"xml_file": path, "frame_skip": 50, "from_pixels": True, "camera_id": "front"}


@pytest.mark.parametrize("engine", ["mujoco", "simd"])
def test_robot_shows_its_joints_and_its_mocap_bodies(robot, engine):
    options = {"engine": engine, "pixels_only": False, "render_mode": "rgb_array"}
    with started("MuJoCo-v0", 1, renderer="opengl", **options, **robot) as pool:
        obs = pool.step(np.ones((1, 1)))[0]
        assert obs.keys() == {"qpos", "qvel", "pixels"}
        assert_same(obs["qpos"], pool.get_fields(["qpos"])["qpos"])
        assert_close(obs["pixels"][0], pool.render()[0])

        pose = {"mocap_pos": [[[0.3, -0.4, 0.2]]], "mocap_quat": [[[0.8, 0, 0.6, 0]]]}
        (moved,) = pool.set_fields({name: np.array(pose[name]) for name in pose})[0]["pixels"]
        assert_close(moved, pool.render()[0])
        assert differences(moved, obs["pixels"][0])[1] > 0.02


def test_robot_as_a_pure_env_and_with_the_native_render(robot):
    pool = started("MuJoCo-v0", 1, render_mode="rgb_array", renderer="native", **robot)
    actions = random_actions(pool, 2).astype(np.float32)
    frames = replay(pool, actions)[0][:, 0]
    assert_same(pool.render()[0], frames[-1])
    pure = envpool2.make_pure("MuJoCo-v0", **robot)
    _, results = jax.lax.scan(pure.step, pure.reset(seed=0)[0], actions[:, 0])
    assert_same(results[0], frames)


def test_each_env_has_its_own_colours_and_lights(robot):
    names = ["geom_rgba", "light_diffuse", "light_dir"]
    options = robot | {"render_mode": "rgb_array", "renderer": "opengl"}
    usual = started("MuJoCo-v0", 1, **options).reset(seed=0)[0][0]
    with envpool2.make("MuJoCo-v0", num_envs=4, extra_params=names, **options) as pool:
        params = {name: pool.get_params()[name].copy() for name in names}
        params["geom_rgba"][1, :, :3] = 0.2, 0.9, 0.3
        params["light_diffuse"][2] = 1, 0, 0
        params["light_dir"][3] = 0.6, 0, -0.8
        pool.set_params(params)
        frames, _ = pool.reset(seed=[0] * 4)
        assert_same(frames[0], usual)
        for ours, theirs in zip(frames[1:], pool.render([1, 2, 3]), strict=True):
            assert_close(ours, theirs)
            assert differences(ours, usual)[1] > 0.02


def test_each_env_has_its_own_size_of_a_height_field(tmp_path):
    def frames(scales):
        options = {"num_envs": 2, "num_threads": 1, "camera_id": 0, "extra_params": ["hfield_size"]}
        with scene_pool(SCENES["hills"], tmp_path, **options) as pool:
            sizes = pool.get_params()["hfield_size"].copy()
            sizes[:, 0, :2] *= np.array(scales)[:, None]
            pool.set_params({"hfield_size": sizes})
            return pool.reset(seed=[0, 0])[0]

    wide, narrow = frames([1, 0.3])
    assert differences(wide, narrow)[1] > 0.02
    assert_same(frames([0.3, 1]), np.stack([narrow, wide]))
