"""How close two frames must be, and the references' frames along a rollout."""

import contextlib

import gymnasium
import numpy as np
from dm_control import suite

import envpool2
from envpool2.envs.dmc import FAMILY as DMC


def differences(ours, theirs):
    """The mean over all channels, of 255, and the share of pixels with one off by more than 32."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    gaps = np.abs(ours.astype(int) - theirs)
    return gaps.mean(), (gaps.max(axis=-1) > 32).mean()


def assert_close(ours, theirs, what=""):
    mean, share = differences(ours, theirs)
    assert mean <= 3 and share <= 0.01, f"{what}: mean {mean:.2f}, {share:.2%} far off"


class SuiteReference:
    def __init__(self, task_id, seed):
        self.env = suite.load(*DMC.suite_names(task_id), {"random": seed})
        self.env.reset()
        self.cameras = range(-1, self.env.physics.model.ncam)

    def options(self, camera):
        return {"camera_id": camera}

    def step(self, action):
        self.env.step(action)

    def draw(self, camera, side):
        return self.env.physics.render(side, side, camera)

    def close(self):
        self.env.physics.free()


class GymnasiumReference:
    def __init__(self, task_id, seed):
        self.env = gymnasium.make(task_id, render_mode="rgb_array", width=84, height=84).unwrapped
        # Its free camera is aimed at the first state that it draws, and ours at the model's own.
        self.env.set_state(self.env.model.qpos0, self.env.data.qvel)
        self.env.render()
        self.env.reset(seed=seed)
        self.cameras = range(-1, self.env.model.ncam)

    def options(self, camera):
        return {} if camera == -1 else {"camera_id": camera}

    def step(self, action):
        self.env.step(action)

    def draw(self, camera, side):
        import mujoco

        model, renderer = self.env.model, self.env.mujoco_renderer
        # It would draw poses that lag its state.
        renderer.viewer.data = data = mujoco.MjData(model)
        data.qpos = self.env.data.qpos
        mujoco.mj_forward(model, data)
        renderer.viewer.make_context_current()
        renderer.viewer.viewport.width = renderer.viewer.viewport.height = side
        renderer.camera_id = camera
        return self.env.render()

    def close(self):
        self.env.mujoco_renderer.viewer.make_context_current()
        self.env.close()


def frames_along_rollout(task_id, views, stops, seed=3):
    """Yields a label, our observation and the reference's frame after each number of steps.

    A view is a camera and the side of a frame. `views` gets the model's cameras, and gives those.
    """
    kind = SuiteReference if task_id in DMC.task_ids() else GymnasiumReference
    with contextlib.ExitStack() as stack:
        reference = stack.enter_context(contextlib.closing(kind(task_id, seed)))
        pools, frames = {}, {}
        for camera, side in views(reference.cameras):
            options = {"width": side, "height": side, **reference.options(camera)}
            pool = envpool2.make(task_id, from_pixels=True, seed=seed, **options)
            pools[camera, side] = stack.enter_context(pool)
            frames[camera, side] = pool.reset()[0]
        generator, has_ended = np.random.default_rng(seed), False
        for step in range(max(stops) + 1):
            for view, frame in frames.items() if step in stops or has_ended else ():
                yield f"{task_id}, view {view}, step {step}", frame[0], reference.draw(*view)
            if has_ended:
                return
            action = generator.uniform(-1, 1, pool.action_space.shape)
            action = action.astype(pool.action_space.dtype)
            reference.step(action[0])
            for view, pool in pools.items():
                frames[view], _, (has_ended,), _, _ = pool.step(action)
