"""What the parity cases leave out: frames, fields, limits and bad options."""

import inspect
import itertools

import numpy as np
import pytest
from mpe2.all_modules import mpe_environments

import envpool2
from families.mpe import cases

SPREAD = "MPE/simple_spread_v4"
each_task = pytest.mark.parametrize("task_id", cases.REFERENCE_IDS)


@each_task
def test_the_options_and_their_defaults_are_the_references(task_id):
    signature = inspect.signature(mpe_environments[task_id.lower()].raw_env)
    theirs = {name: each.default for name, each in signature.parameters.items()}
    del theirs["render_mode"]
    assert envpool2.make_spec(task_id).options == theirs | {"state_info": False}


@pytest.mark.parametrize(
    ("task_id", "options", "steps"),
    [
        *((task_id, {}, 2) for task_id in cases.REFERENCE_IDS),
        ("MPE/simple_reference_v3", {"continuous_actions": True, "dynamic_rescaling": False}, 2),
        ("MPE/collect_treasure_v1", {"num_treasures": 60, "num_collectors": 3}, 5),
    ],
)
def test_frames_are_the_references(task_id, options, steps):
    theirs = cases.reference(task_id, render_mode="rgb_array", **options)
    with envpool2.make_multi_agent(task_id, render_mode="rgb_array", **options) as env:
        env.reset(seed=3), theirs.reset(seed=3)
        env.action_space.seed(0)
        for _ in range(steps):
            assert np.array_equal(env.render()[0], theirs.render())
            action = env.action_space.sample()
            env.step(action), theirs.step(dict(zip(env.agents, action[0], strict=True)))
    if "num_treasures" in options:
        assert any(each.holding is not None for each in theirs.unwrapped.world.agents)


def test_continuous_actions_are_clipped():
    with envpool2.make_multi_agent(
        "MPE/simple_reference_v3", num_envs=2, continuous_actions=True
    ) as env:
        env.reset(seed=[5, 5])
        action = np.random.default_rng(0).uniform(-2, 3, (2, 15)).astype(np.float32)
        obs = env.step(np.stack([action, action.clip(0, 1)]))[0]
    np.testing.assert_array_equal(obs[0], obs[1])


def test_set_positions_are_seen_and_rewarded():
    corners = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    with envpool2.make_multi_agent(SPREAD, terminate_on_success=True, max_cycles=1) as env:
        env.reset(seed=0)
        obs, _ = env.set_fields({"position": np.concatenate([corners, corners])})
        np.testing.assert_array_equal(obs[0, :, 2:4], corners)
        _, reward, terminated, truncated, info = env.step(np.zeros((1, 3), int))
    assert not reward.any()
    assert terminated.all()
    # As in MPE2, a success at the time limit is no truncation.
    assert not truncated.any()
    assert info["done"].all()


def test_two_agents_at_one_place_fail_their_env_alone():
    with envpool2.make_multi_agent(SPREAD, num_envs=2, on_error="truncate") as env:
        env.reset(seed=0)
        env.set_fields({"position": np.zeros((6, 2))}, env_id=[1])
        with pytest.warns(RuntimeWarning, match="same place"):
            obs, *_, info = env.step(np.zeros((2, 3), int))
    assert info["failed"].tolist() == [False, True]
    assert np.isfinite(obs).all()


def test_the_agents_take_the_places_that_are_nearest_in_all():
    with envpool2.make_multi_agent("MPE/simple_line_v2", num_envs=50, N=6) as env:
        env.reset(seed=0)
        reward = env.step(np.zeros((50, 6), int))[1][:, 0]
        position = env.get_fields(["position"])["position"]
    places = np.linspace(position[:, 6], position[:, 7], 6, axis=1)
    orders = np.array(list(itertools.permutations(range(6))))
    ways = np.linalg.norm(position[:, orders] - places[:, None], axis=-1)
    shortest = ways[range(50), ways.sum(-1).argmin(-1)]
    np.testing.assert_allclose(reward, -shortest.clip(0, 2).mean(-1))


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("simple_formation_v2", ["N"]),
        ("simple_world_comm_v3", ["num_good", "num_adversaries", "num_obstacles", "num_food"]),
        ("collect_treasure_v1", ["num_collectors", "num_treasures"]),
    ],
)
def test_the_largest_worlds_run(name, counts):
    options = dict.fromkeys(counts, 128)
    if name != "simple_formation_v2":
        options |= {"num_agent_neighbors": 384, "num_landmark_neighbors": 384}
        options |= {"num_deposits": 6} if "treasure" in name else {"num_forests": 128}
    with envpool2.make_multi_agent(f"MPE/{name}", **options) as env:
        env.reset(seed=0)
        obs, reward, *_ = env.step(env.action_space.sample())
    assert np.isfinite(obs).all()
    assert np.isfinite(reward).all()


@pytest.mark.parametrize(
    ("task_id", "options", "message"),
    [
        (SPREAD, {"N": 0}, "N must be from 1 to 128"),
        (SPREAD, {"N": 129}, "N must be from 1 to 128"),
        (SPREAD, {"local_ratio": float("nan")}, "local_ratio must be from 0 to 1"),
        (SPREAD, {"max_cycles": 0}, "max_cycles must be from 1"),
        (SPREAD, {"num_agent_neighbors": 0}, "num_agent_neighbors must be None, or from 1"),
        (SPREAD, {"radius": float("inf")}, "radius must be None, or positive and finite"),
        (SPREAD, {"knn_mode": "dense"}, "knn_mode must be 'compact' or 'masked'"),
        (SPREAD, {"curriculum": True, "params": {"curriculum_stage": 2}}, "curriculum_stage"),
        ("MPE/simple_tag_v4", {"num_good": 0, "num_adversaries": 0}, "are both 0"),
        ("MPE/collect_treasure_v1", {"num_deposits": 7}, "num_deposits must be from 1 to 6"),
    ],
)
def test_bad_options_are_refused(task_id, options, message):
    with pytest.raises(ValueError, match=message):
        envpool2.make_multi_agent(task_id, **options)
