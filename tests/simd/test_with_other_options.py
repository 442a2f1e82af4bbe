"""The engine under the options and interfaces that every task has."""

import numpy as np
import pytest
from support import started

from envpool2.testing import check_task


@pytest.mark.parametrize("task_id", ["Hopper-v5", "CheetahRun-v1"])
def test_conformance(task_id):
    check_task(task_id, engine="simd")


@pytest.mark.filterwarnings("ignore:env .* failed, so its episode")
def test_a_failed_lane_leaves_the_others_alone():
    gravity = np.tile([0, 0, -9.81], (5, 1))
    plain = started("Hopper-v5", 5, engine="simd")
    gravity[1, 2] = -1e15
    env = started("Hopper-v5", 5, engine="simd", on_error="truncate", params={"gravity": gravity})
    good = np.full((5, 3), 0.3, np.float32)
    bad = good.copy()
    bad[3] = np.nan
    for step in range(4):
        obs, reward, *_, info = env.step(bad)
        assert np.flatnonzero(info["failed"]).tolist() == ([] if step % 2 else [1, 3])
        assert np.isfinite(obs).all() and np.isfinite(reward).all()
        np.testing.assert_array_equal(obs[::2], plain.step(good)[0][::2])
