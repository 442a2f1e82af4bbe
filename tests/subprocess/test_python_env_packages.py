"""Envs of other packages, each made as its README says, beside SyncVectorEnv."""

import functools

import gymnasium
import pytest
from gymnasium.vector import AutoresetMode
from support import ROOT, assert_same, random_actions, replay
from vector_parity import compare

import envpool2


@pytest.fixture(
    params=[
        AutoresetMode.NEXT_STEP,
        pytest.param(AutoresetMode.SAME_STEP, marks=pytest.mark.long),
        pytest.param(AutoresetMode.DISABLED, marks=pytest.mark.long),
    ]
)
def check(request):
    return functools.partial(
        compare, mode=request.param, num_envs=2, num_threads=1, steps=14, min_episodes=2
    )


def by_id(env_id, **arguments):
    make_env = functools.partial(gymnasium.make, env_id, **arguments)
    return {"make_env": make_env, "source": env_id, "env_kwargs": arguments}


@pytest.fixture
def metaworld():
    assert (ROOT / "build/metaworld/metaworld").is_dir(), "run `make build/metaworld/installed`"
    import metaworld  # noqa: F401


def test_meta_world(check, metaworld):
    task = by_id("Meta-World/MT1", env_name="reach-v3", seed=42, max_episode_steps=6)
    with pytest.warns(UserWarning, match="outside its space"):
        info = check(**task, info_keys=["success", "obj_to_target"])
    assert info["obj_to_target"].shape == (2,)


@pytest.mark.long
def test_meta_world_has_no_saved_states(metaworld):
    """Its pickle restores the joints, and loses the hand's target and the goal's place."""
    with envpool2.from_gymnasium("Meta-World/MT1", env_name="reach-v3") as env:
        env.reset(seed=0)
        with pytest.raises(RuntimeError, match="is an EzPickle"):
            env.get_state()


def test_babyai(check):
    import minigrid  # noqa: F401

    check(**by_id("BabyAI-BossLevel-v0", max_steps=5))


def test_highway_env(check):
    import highway_env  # noqa: F401

    def make_env():
        return gymnasium.make("highway-fast-v0", config={"duration": 5, "vehicles_count": 4})

    info = check(make_env, info_keys=["crashed", "speed", "rewards"])
    assert "high_speed_reward" in info["rewards"]


@pytest.mark.parametrize("env_id", ["PointMaze_UMaze-v3", "AntMaze_UMaze-v5"])
def test_the_mazes_of_gymnasium_robotics(check, env_id):
    import gymnasium_robotics

    gymnasium.register_envs(gymnasium_robotics)
    check(**by_id(env_id, max_episode_steps=5), info_keys=["success"])


def test_wrapped_ale(check):
    import ale_py

    gymnasium.register_envs(ale_py)

    def make_env():
        env = gymnasium.make("ALE/Pong-v5", frameskip=1, max_episode_steps=60)
        env = gymnasium.wrappers.AtariPreprocessing(env)
        return gymnasium.wrappers.FrameStackObservation(env, 4)

    check(make_env, info_keys=["lives", "episode_frame_number"])


def test_dm_control_through_shimmy(check):
    import shimmy

    gymnasium.register_envs(shimmy)
    check(**by_id("dm_control/acrobot-swingup_sparse-v0", max_episode_steps=5))


@pytest.mark.long
@pytest.mark.parametrize("env_id", ["minigrid:BabyAI-GoToLocal-v0", "highway_env:highway-fast-v0"])
def test_saved_states_continue(env_id):
    with envpool2.from_gymnasium(env_id, seed=0) as env:
        actions = random_actions(env, 10)
        env.reset()
        rows = env.get_state()
        expected = replay(env, actions)
        env.set_state(rows)
        assert_same(replay(env, actions), expected)
