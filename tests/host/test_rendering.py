"""Frames, windows and videos."""

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pygame
import pytest
import samples
from gymnasium.wrappers import vector
from support import assert_same, run_script, started


@samples.each_task
def test_rendering_shows_the_chosen_envs_and_changes_nothing(task_id):
    env, twin = started(task_id, 2, render_mode="rgb_array"), started(task_id, 2)
    for _ in range(3):
        action = env.action_space.sample()
        frames = env.render()
        assert_same(env.step(action), twin.step(action))
    assert [(frame.dtype, frame.shape[2]) for frame in frames] == [(np.uint8, 3)] * 2
    assert frames[0].std() > 0
    assert_same(env.render(env_id=[1]), env.render()[1:])
    assert_same(env.get_state(), twin.get_state())
    env.close()


def test_human_mode_shows_every_step_in_a_window():
    with started("MountainCar-v0", 1, render_mode="human") as env:
        for _ in range(3):
            env.step([2])
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        twin = started("MountainCar-v0", 1, render_mode="rgb_array")
        twin.set_state(env.get_state())
        assert_same(shown, twin.render()[0])
        assert env.render() is None


def test_gymnasiums_rendering_wrappers(tmp_path):
    def record(env, folder):
        env = vector.RecordVideo(env, str(folder), episode_trigger=lambda episode: episode == 0)
        env.reset(seed=0)
        for _ in range(5):
            env.step(np.ones(2, int))
        env.close()
        (video,) = folder.iterdir()
        return imageio.imread(video, index=None)

    reference = gymnasium.make_vec("CartPole-v1", 2, "sync", render_mode="rgb_array")
    ours = record(started(num_envs=2, render_mode="rgb_array"), tmp_path / "ours")
    assert_same(ours, record(reference, tmp_path / "theirs"))

    window = vector.HumanRendering(started(num_envs=2, render_mode="rgb_array"))
    window.reset()
    assert pygame.surfarray.array3d(window.window).std() > 0
    window.close()


def test_errors_say_what_is_missing():
    with pytest.raises(RuntimeError, match="render_mode"):
        started().render()
    run_script("""
        import pytest
        for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
            os.environ.pop(name, None)
        sys.modules["pygame"] = None
        with pytest.raises(ImportError, match=r"pip install .*pygame-ce"):
            envpool2.make("CartPole-v1", render_mode="human").reset()
        del sys.modules["pygame"]
        with pytest.raises(RuntimeError, match="needs a display.*xvfb"):
            envpool2.make("CartPole-v1", render_mode="human").reset()
    """)


def test_pools_that_are_left_open_end_quietly():
    done = run_script("""
        pools = [
            envpool2.make(task_id, render_mode="rgb_array", renderer="opengl", width=8, height=8)
            for task_id in ("PendulumSwingup-v1", "InvertedPendulum-v5")
        ]
        for pool in pools:
            pool.reset()
            pool.render()
    """)
    assert "Traceback" not in done.stderr
