"""What a pure env's states do outside JAX's programs: frames, checkpoints and memory."""

import resource
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint
import pytest
from support import assert_same, started, thread_count

import envpool2


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


@pytest.mark.parametrize("task_id", ["CartPole-v1", "ALE/Pong-v5"])
def test_frames_are_the_pools(task_id):
    env = envpool2.make_pure(task_id)
    frames = env.render(env.reset(seed=[[0], [1]])[0])
    with started(task_id, num_envs=2, render_mode="rgb_array") as pool:
        assert_same(frames, np.stack(pool.render())[:, None])


@pytest.mark.parametrize("task_id", ["CartPole-v1", "MiniGrid-DoorKey-5x5-v0"])
def test_a_state_goes_through_orbax(task_id, tmp_path):
    env = envpool2.make_pure(task_id)
    state, _ = env.reset(seed=[0, 1])
    with orbax.checkpoint.StandardCheckpointer() as checkpointer:
        checkpointer.save(tmp_path / "state", state)
        checkpointer.wait_until_finished()
        restored = checkpointer.restore(tmp_path / "state", state)
    assert_same(env.step(restored, [1, 1]), env.step(state, [1, 1]))


def test_making_tracing_and_calling_again_keeps_nothing():
    def once():
        env = envpool2.make_pure("ALE/Pong-v5")
        jax.make_jaxpr(lambda state: env.step(state, [0] * 4))(state)
        jax.block_until_ready(env.step(state, [0] * 4))

    state, _ = envpool2.make_pure("ALE/Pong-v5").reset(seed=np.arange(4))
    for _ in range(10):
        once()
    threads, megabytes = thread_count(), resident_megabytes()
    for _ in range(100):
        once()
    assert thread_count() <= threads
    # One emulator kept in each round would be 14 MB of snapshots alone.
    assert resident_megabytes() - megabytes < 10
