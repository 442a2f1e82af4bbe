"""EnvPool's from_pixels and frame_stack. Its specs need no OpenGL, so they are the reference."""

import envpool
import jax
import numpy as np
import pytest
from support import assert_same, started

from envpool2 import compat

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")

PIXELS = {"from_pixels": True, "render_width": 16, "render_height": 12}


def shapes(spec):
    return {name: (each.shape, each.dtype) for name, each in list(spec._asdict().items())[2:]}


@pytest.mark.parametrize("task_id", ["FingerSpin-v1", "Hopper-v4", "Humanoid-v4"])
@pytest.mark.parametrize(
    "options", [{"from_pixels": True}, PIXELS | {"frame_stack": 2}, {"frame_stack": 3}], ids=str
)
def test_layout_is_envpools(task_id, options):
    ours, theirs = (each.make_spec(task_id, **options) for each in (compat, envpool))
    assert ours.config._asdict() | {"base_path": ""} == theirs.config._asdict() | {"base_path": ""}
    expected = shapes(theirs.observation_spec())
    assert shapes(ours.observation_spec()) == expected
    observation = compat.make_dm(task_id, num_envs=2, **options).reset().observation
    assert shapes(observation) == {
        name: ((2, *shape), dtype) for name, (shape, dtype) in expected.items()
    }
    if "from_pixels" in options:
        assert ours.observation_space == theirs.observation_space


@pytest.mark.parametrize(
    ("task_id", "given", "camera"),
    [("FingerSpin-v1", -1, -1), ("FingerSpin-v1", 1, 1), ("Hopper-v4", -1, 0)],
)
def test_stack_has_channels_first_and_the_newest_last(task_id, given, camera):
    options = PIXELS | {"num_envs": 2, "seed": 0, "frame_stack": 2, "render_camera_id": given}
    pool, traced = (compat.make_gymnasium(task_id, **options) for _ in range(2))
    native = started(task_id, 2, from_pixels=True, width=16, height=12, camera_id=camera)
    first = native.reset(seed=0)[0].transpose(0, 3, 1, 2)
    assert_same(pool.reset()[0], np.concatenate([first, first], axis=1))

    action = np.ones(native.action_space.shape)
    second = native.step(action)[0].transpose(0, 3, 1, 2)
    obs = pool.step(action)[0]
    assert_same(obs, np.concatenate([first, second], axis=1))
    assert obs.flags.c_contiguous and not np.array_equal(first, second)

    traced.reset()
    handle, _, _, step = traced.xla()
    assert_same(jax.jit(step)(handle, action)[1][0], obs)
