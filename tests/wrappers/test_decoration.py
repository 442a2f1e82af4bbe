"""action_repeat, flatten_observation and frame_stack together with the pool's other features."""

import pickle

import gymnasium
import numpy as np
import pytest
import samples
from gymnasium import spaces
from support import (
    EARN,
    END,
    IDLE,
    LOSE_LIFE,
    THROW,
    assert_same,
    random_actions,
    replay,
    started,
)

import envpool2
from envpool2.testing import check_task

ALL_THREE = {"action_repeat": 2, "flatten_observation": True, "frame_stack": 3}
WATER = {"bed": np.array([1, 2]), "water": np.float32([[0.01], [0.02]])}


@pytest.mark.parametrize(
    "task_id",
    [
        pytest.param(each, marks=[] if each == "Blackjack-v1" else [pytest.mark.long])
        for each in samples.TASKS
    ],
)
def test_threads_async_batches_states_xla_and_pure_envs_agree(task_id):
    check_task(task_id, steps=12, max_episode_steps=7, **ALL_THREE)


def test_they_agree_where_tiles_hold_envs_that_are_not_consecutive(garden):
    check_task("Garden-v0", steps=12, max_episode_steps=7, lanes=4, **ALL_THREE)


@pytest.mark.long
@pytest.mark.parametrize("task_id", ["Hopper-v5", "CheetahRun-v1"])
def test_they_agree_on_the_simd_engine(task_id):
    check_task(task_id, steps=12, max_episode_steps=7, engine="simd", **ALL_THREE)


def test_elapsed_step_and_the_limit_count_the_tasks_own_steps(probe):
    env = started(probe, 3, action_repeat=4, max_episode_steps=6)
    obs, reward, terminated, truncated, info = env.step([EARN, END, LOSE_LIFE])
    assert info["elapsed_step"].tolist() == obs["count"]["steps"].tolist() == [4, 1, 1]
    assert (reward.tolist(), terminated.tolist()) == ([4, 0, 0], [False, True, True])
    obs, reward, _, truncated, info = env.step([EARN] * 3)
    assert (reward.tolist(), truncated.tolist()) == ([2, 0, 0], [True, False, False])
    assert (info["elapsed_step"].tolist(), info["episode_return"][0]) == ([6, 0, 0], 6)
    assert obs["count"]["steps"].tolist() == [6, 1, 1]


def test_a_shaped_reward_and_the_raw_return_are_each_summed():
    plain, repeating = (started("ALE/Qbert-v5", 1, action_repeat=each) for each in (1, 60))
    results = [plain.step([3]) for _ in range(60)]
    _, reward, *_, info = repeating.step([3])
    assert reward == sum(each[1] for each in results) > 0
    assert info["episode_return"] == results[-1][-1]["episode_return"] > reward


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_step_observes_the_task_once(garden, mode):
    """With no rain, the task counts how often it is observed."""
    options = {"rain": [0, 0], "days": 0, "autoreset_mode": mode}
    env = started("Garden-v0", 2, **options | ALL_THREE | {"action_repeat": 5})
    assert [env.step(WATER)[-1]["observations"][0] for _ in range(3)] == [2, 3, 4]


def test_masked_rows_keep_their_stacks(probe):
    env = started(probe, 2, frame_stack=3, action_repeat=2)
    env.step([IDLE, IDLE])
    env.step([IDLE], env_id=[1])
    x = env.xla()
    _, (obs, *_) = x.step(x.handle, np.array([IDLE, IDLE]), mask=np.array([False, True]))
    assert obs["count"]["steps"].tolist() == [[0, 0, 2], [2, 4, 6]]
    obs, _ = env.reset(options={"reset_mask": np.array([True, False])})
    assert obs["count"]["steps"].tolist() == [[2, 2, 2], [2, 4, 6]]


def test_a_failure_stops_the_repeats_of_its_env_alone(probe):
    env = started(probe, 2, action_repeat=3, frame_stack=2)
    with pytest.raises(RuntimeError, match=r"env 1\b.*step went wrong"):
        env.step([IDLE, THROW])
    env = started(probe, 2, action_repeat=3, frame_stack=2, on_error="truncate")
    env.step([EARN, EARN])
    with pytest.warns(RuntimeWarning, match="step went wrong"):
        obs, reward, _, truncated, info = env.step([EARN, THROW])
    assert obs["count"]["steps"].tolist() == [[3, 6], [0, 3]]
    assert (reward.tolist(), truncated.tolist()) == ([3, 0], [False, True])
    assert (info["failed"].tolist(), info["elapsed_step"].tolist()) == ([False, True], [6, 4])
    assert env.step([IDLE, IDLE])[0]["count"]["steps"].tolist() == [[6, 9], [3, 3]]


def test_set_fields_changes_the_newest_frame_or_at_the_start_all(garden):
    env = started("Garden-v0", 2, frame_stack=3, rain=[0, 0.01])
    stepped, *_ = env.step({key: value[:1] for key, value in WATER.items()}, env_id=[0])
    obs, _ = env.set_fields({"plants/heights": [1, 0.5, 0]})
    assert obs["total"].tolist() == [[*stepped["total"][0, :2], 1.5], [1.5, 1.5, 1.5]]
    assert env.get_fields(["plants/total"])["plants/total"].tolist() == [1.5, 1.5]
    assert env.step(WATER)[0]["total"][:, 1].tolist() == [1.5, 1.5]


@pytest.mark.parametrize("task_id", ["CartPole-v1", "Garden-v0"])
def test_parameters_and_frames_are_the_tasks_own(garden, task_id):
    params = {"CartPole-v1": {"length": [0.3, 0.9]}, "Garden-v0": {"growth": [0.1, 0.2]}}[task_id]
    options = {"params": params, "render_mode": "rgb_array"}
    plain, decorated = started(task_id, 2, **options), started(task_id, 2, **options | ALL_THREE)
    action = WATER if task_id == "Garden-v0" else [0, 1]
    *_, (last, *_) = (plain.step(action) for _ in range(2))
    newest = decorated.step(action)[0][:, -1]
    rows = gymnasium.vector.utils.iterate(plain.observation_space, last)
    assert_same(newest, np.stack([spaces.flatten(plain.single_observation_space, r) for r in rows]))
    assert_same(decorated.render(), plain.render())
    assert_same(decorated.get_params(), plain.get_params())


def test_a_pickle_keeps_the_options_and_a_row_needs_them():
    env = started(**ALL_THREE)
    actions = random_actions(env, 12)
    replay(env, actions[:2])
    assert env.spec.kwargs.items() >= ALL_THREE.items()
    rows, twin = env.get_state(), pickle.loads(pickle.dumps(env))
    assert_same(replay(twin, actions), replay(env, actions))
    for name in ALL_THREE:
        with pytest.raises(ValueError, match="other options"):
            started(**{key: ALL_THREE[key] for key in ALL_THREE if key != name}).set_state(rows)


def test_the_defaults_change_nothing():
    env = started(action_repeat=1, flatten_observation=False, frame_stack=None)
    assert_same(env.get_state(), started().get_state())
    assert env.spec.kwargs == started().spec.kwargs


@pytest.mark.parametrize("task_id", ["Blackjack-v1", "CartPole-v1"])
@pytest.mark.parametrize("flatten", [False, True])
def test_dm_env_specs_describe_the_time_steps(task_id, flatten):
    env = envpool2.make_dm(task_id, num_envs=2, frame_stack=3, flatten_observation=flatten)
    env.reset()
    obs, spec = env.step([0, 1]).observation.obs, env.observation_spec().obs
    pairs = zip(spec, obs, strict=True) if isinstance(spec, tuple) else [(spec, obs)]
    for each, values in pairs:
        assert each.shape[0] == 3
        each.validate(values[0])


def test_an_env_with_an_argument_of_the_same_name_gets_it():
    class Stacking(gymnasium.Env):
        observation_space, action_space = spaces.Discrete(9), spaces.Discrete(2)

        def __init__(self, frame_stack=0):
            self.frame_stack = frame_stack

        def reset(self, seed=None, options=None):
            return self.frame_stack, {}

    spec = gymnasium.envs.registration.EnvSpec("Stacking-v0", Stacking)
    with envpool2.from_gymnasium(spec, frame_stack=4, flatten_observation=True) as env:
        assert env.reset()[0].tolist() == [np.eye(9)[4].tolist()]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"action_repeat": 0}, ValueError, "action_repeat must be from 1 to"),
        ({"action_repeat": 2.0}, TypeError, "action_repeat must be an integer"),
        ({"frame_stack": True}, TypeError, "frame_stack must be an integer"),
        ({"frame_stack": -1}, ValueError, "frame_stack must be from 1 to"),
        ({"flatten_observation": "yes"}, TypeError, "flatten_observation must be a bool"),
        ({"framestack": 4}, TypeError, "Did you mean 'frame_stack'"),
    ],
)
def test_a_wrong_value_is_named(options, error, words):
    with pytest.raises(error, match=words):
        envpool2.make("CartPole-v1", **options)
    with pytest.raises(error, match=words):
        envpool2.from_gymnasium(lambda: gymnasium.make("CartPole-v1"), **options)


def test_a_stack_too_large_for_one_env_is_refused():
    with pytest.raises(ValueError, match="2 GB"):
        envpool2.make_spec("ALE/Pong-v5", img_height=1000, img_width=1000, frame_stack=1000)


def test_a_pure_envs_stack_follows_set_fields_as_a_pools_does():
    pool, pure = (
        started(num_envs=1, frame_stack=3),
        envpool2.make_pure("CartPole-v1", frame_stack=3),
    )
    values = {"state": np.array([0.5, 0, 0, 0])}
    pool.step([0])
    pool.set_fields(values)
    state, _ = pure.step(pure.reset(seed=0)[0], 0)
    _, (obs, *_) = pure.step(pure.set_fields(state, values), 1)
    assert obs[1, 0] == 0.5
    assert_same(obs, pool.step([1])[0][0])
