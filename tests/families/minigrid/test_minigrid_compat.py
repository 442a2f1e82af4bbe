"""The MiniGrid tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import numpy as np
import pytest

import envpool2
from envpool2 import compat
from envpool2.envs.minigrid import decode_mission
from families.beside_envpool import (
    assert_close,
    assert_runs_agree,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_an_end_on_the_last_step_is_only_a_truncation():
    for module in (compat, envpool):
        env = module.make_gymnasium("MiniGrid-Empty-5x5-v0", max_episode_steps=5)
        env.reset()
        for action in (2, 2, 1, 2, 2):
            _, reward, terminated, truncated, _ = env.step(np.array([action]))
        assert (reward[0], terminated[0], truncated[0]) == (pytest.approx(0.1), False, True)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("MiniGrid-Empty-5x5-v0", {"max_episode_steps": 30}),
        ("MiniGrid-Empty-8x8-v0", {"size": 4, "agent_start_dir": 1, "agent_view_size": 5}),
        ("MiniGrid-DistShift1-v0", {"strip2_row": 3, "agent_start_pos": (2, 2)}),
    ],
)
def test_tasks_without_chance_give_envpools_run(task_id, options):
    assert_runs_agree(task_id, 100, assert_close, **options)


def test_all_of_envpools_babyai_ids_are_there():
    ours, theirs = (
        {task_id for task_id in module.list_all_envs() if task_id.startswith("BabyAI-")}
        for module in (compat, envpool)
    )
    assert ours == theirs
    assert len(ours) == 96


@pytest.mark.parametrize(("options", "limit"), [({}, 16), ({"max_episode_steps": 6}, 6)])
def test_babyai_ends_episodes_as_envpool_does(options, limit):
    for module in (compat, envpool):
        env = module.make_gymnasium("BabyAI-GoToObjS4-v0", num_envs=16, **options)
        env.reset()
        endings = set()
        for action in np.random.default_rng(0).integers(3, size=(100, 16)):
            _, reward, terminated, truncated, info = env.step(action)
            steps = info["elapsed_step"]
            np.testing.assert_array_equal(truncated, steps == limit)
            np.testing.assert_array_equal(terminated, (reward > 0) & (steps < limit))
            assert_close(reward, np.float32((reward > 0) * (1 - 0.9 * steps / limit)))
            endings |= set(zip(reward > 0, truncated, strict=True))
        assert len(endings) == 4


@pytest.mark.parametrize(
    ("name", "given", "native"),
    [
        ("BossLevel", {"action_kinds": "open,goto"}, {"action_kinds": ["open", "goto"]}),
        ("OpenDoorColor", {"select_by": ""}, {"select_by": None}),
    ],
)
def test_babyai_takes_envpools_strings(name, given, native):
    task_id = f"BabyAI-{name}-v0"
    obs, _ = compat.make_gymnasium(task_id, num_envs=8, seed=1, **given).reset()
    expected, _ = envpool2.make(task_id, num_envs=8, seed=1, **native).reset()
    assert decode_mission(obs["mission"]) == decode_mission(expected["mission"])
