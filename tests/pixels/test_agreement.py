"""Our frames beside those of MuJoCo's OpenGL renderer, on OSMesa."""

import itertools

import gymnasium
import mujoco
import numpy as np
import pytest

import envpool2
from envpool2.envs.dmc import FAMILY as DMC
from envpool2.envs.mujoco import FAMILY as GYMNASIUM
from pixels.pictures import SuiteReference, assert_close, differences, frames_along_rollout
from pixels.scenes import SCENES, scene_pool

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

TASK_IDS = [*DMC.task_ids(), *(each for each in GYMNASIUM.task_ids() if each in gymnasium.registry)]


# Most of these change the scene, or the model's XML, in a way that only shows in a frame.
@pytest.mark.parametrize(
    ("task_id", "camera", "side"),
    [
        ("WalkerWalk-v1", 0, 84),
        ("BallInCupCatch-v1", 0, 64),
        ("CartpoleTwoPoles-v1", 0, 64),
        ("FingerSpin-v1", 0, 84),
        ("FingerTurnEasy-v1", 1, 64),
        ("FishUpright-v1", 1, 64),
        ("LqrLqr62-v1", 0, 64),
        ("ManipulatorInsertPeg-v1", -1, 84),
        ("QuadrupedEscape-v1", 2, 64),
        ("ReacherHard-v1", 0, 64),
        ("SwimmerSwimmer15-v1", 0, 84),
        ("Ant-v5", -1, 64),
        ("Hopper-v5", 0, 84),
        ("Pusher-v5", -1, 84),
    ],
)
def test_sample_of_tasks(task_id, camera, side):
    ((label, ours, theirs),) = frames_along_rollout(task_id, lambda _: [(camera, side)], [6])
    assert_close(ours, theirs, label)


@pytest.mark.parametrize(
    ("task_id", "camera"),
    [
        pytest.param("PointMassEasy-v1", 1, id="a level edge on a row of samples"),
        pytest.param("HumanoidStandup-v5", 1, id="the texels of a shadow from near"),
        pytest.param("DogStand-v1", 0, id="triangles smaller than a pixel"),
    ],
)
def test_frames_that_show_a_habit_of_opengl(task_id, camera):
    ((label, ours, theirs),) = frames_along_rollout(task_id, lambda _: [(camera, 64)], [15])
    assert_close(ours, theirs, label)


@pytest.mark.long
@pytest.mark.parametrize("task_id", TASK_IDS)
def test_every_task_and_camera(task_id, record_property):
    def every_view(cameras):
        return itertools.product(cameras, (64, 84))

    compared = list(frames_along_rollout(task_id, every_view, [0, 15, 50]))
    measured = np.array([differences(ours, theirs) for _, ours, theirs in compared])
    record_property("differences", measured.tolist())  # xdist cannot send NumPy's numbers.
    for label, ours, theirs in compared:
        assert_close(ours, theirs, label)


@pytest.mark.parametrize("name", SCENES)
def test_what_no_task_has(name, tmp_path):
    model = mujoco.MjModel.from_xml_string(SCENES[name])
    data = mujoco.MjData(model)
    # Neither side is a whole number of blocks.
    with mujoco.Renderer(model, height=101, width=126) as reference:
        for camera in range(model.ncam):
            options = {"camera_id": camera, "height": 101, "width": 126, "pixels_only": False}
            with scene_pool(SCENES[name], tmp_path, **options) as pool:
                obs, _ = pool.reset(seed=0)
                data.qpos = pool.get_fields(["qpos"])["qpos"][0]
            mujoco.mj_forward(model, data)
            reference.update_scene(data, camera)
            assert_close(obs["pixels"][0], reference.render(), f"camera {camera}")


def test_depth_is_in_metres():
    reference = SuiteReference("CheetahRun-v1", seed=1)
    theirs = reference.env.physics.render(48, 64, camera_id=1, depth=True)
    reference.close()
    options = {"camera_id": 1, "height": 48, "width": 64, "seed": 1}
    with envpool2.make("CheetahRun-v1", from_pixels=True, depth=True, **options) as pool:
        (ours,) = pool.reset()[0]["depth"]
    assert ours.dtype == np.float32
    # The sky is a prism there and round here, and an outline may differ by a sample.
    assert np.isclose(ours, theirs, rtol=0.01).mean() > 0.99
    assert theirs.min() < 2 and theirs.max() > 50


def test_the_bar_refuses_a_frame_of_the_next_step():
    frames = frames_along_rollout("WalkerWalk-v1", lambda _: [(0, 64)], [5, 6])
    (_, ours, _), (_, _, later) = frames
    with pytest.raises(AssertionError, match="far off"):
        assert_close(ours, later)
