"""Calls from several threads: none starves, none is stuck for good, and frames are not mixed up."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import SLEEP, run_script, started


def test_a_call_on_the_whole_pool_is_not_starved_by_calls_on_its_envs(probe):
    env = started(probe, 4, sleep_ms=20)
    stop, steps = threading.Event(), []

    def actor(env_id):
        time.sleep(0.005 * env_id)  # So that their steps never all end at once.
        while not stop.is_set() and len(steps) < 2000:
            env.step([SLEEP], env_id=[env_id])
            steps.append(env_id)

    with ThreadPoolExecutor(4) as threads:
        actors = [threads.submit(actor, env_id) for env_id in range(4)]
        while len(steps) < 8:
            time.sleep(0.005)
        taken = env.reset(options={"reset_mask": np.zeros(4, bool)})[0]["count"]["steps"].sum()
        stop.set()
        for each in actors:
            each.result()
    assert taken < 2000


@pytest.mark.parametrize("call", ["env.step([0, 0])", "env.send([0, 0]), env.recv()"])
def test_close_ends_the_stuck_call_of_another_thread(call, tmp_path):
    run_script(
        f"""
        import concurrent.futures, pathlib, gymnasium
        stuck = pathlib.Path(os.environ["STUCK"])

        class Hangs(gymnasium.Wrapper):
            def step(self, action):
                stuck.touch()
                time.sleep(1000)

        env = envpool2.from_gymnasium(
            lambda: Hangs(gymnasium.make("CartPole-v1")), num_envs=2, num_threads=1
        )
        env.reset()
        step = concurrent.futures.ThreadPoolExecutor().submit(lambda: ({call}))
        while not stuck.exists():
            time.sleep(0.01)
        env.close()
        assert isinstance(step.exception(), RuntimeError)
        """,
        STUCK=tmp_path / "stuck",
        timeout=120,
    )


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Hopper-v5", "CartpoleBalance-v1"])
def test_threads_that_render_get_their_own_frames(task_id):
    run_script(
        """
        import concurrent.futures
        task_id = os.environ["TASK"]
        size = {} if task_id == "CartPole-v1" else {"width": 32, "height": 32}
        with envpool2.make(task_id, num_envs=2, seed=0, render_mode="rgb_array", **size) as env:
            env.reset()
            env.action_space.seed(0)
            for _ in range(8):
                env.step(env.action_space.sample())
            expected = env.render()
            assert not np.array_equal(*expected)
            with concurrent.futures.ThreadPoolExecutor(2) as threads:
                for i, (frame,) in enumerate(threads.map(env.render, [[0], [1]] * 3)):
                    assert np.array_equal(frame, expected[i % 2]), i
        """,
        TASK=task_id,
        timeout=120,
    )
