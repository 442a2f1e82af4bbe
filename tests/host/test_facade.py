"""The Gymnasium interface of a pool."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import (
    EARN,
    END,
    IDLE,
    LOSE_LIFE,
    assert_same,
    random_actions,
    replay,
    run_script,
    started,
)

import envpool2


def test_pool_is_a_vector_env_with_the_reference_spaces():
    reference = gymnasium.make_vec("Pendulum-v1", 3, vectorization_mode="sync")
    for make in (envpool2.make, envpool2.make_gym, envpool2.make_gymnasium):
        with make("Pendulum-v1", num_envs=3) as env:
            assert isinstance(env, gymnasium.vector.VectorEnv)
            assert env.observation_space == reference.observation_space
            assert env.action_space == reference.action_space
            assert env.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
        assert env.closed


def test_spec_has_spaces_options_and_limits():
    spec = envpool2.make_spec("CartPole-v1", num_envs=10**7, sutton_barto_reward=True)
    assert spec.single_action_space == gymnasium.spaces.Discrete(2)
    assert spec.options == {"sutton_barto_reward": True}
    assert (spec.max_episode_steps, spec.reward_threshold) == (500, 475)
    assert {"CartPole-v0", "Acrobot-v1"} <= set(envpool2.list_all_envs())


def test_importing_and_stepping_need_no_jax():
    run_script("""
        envpool2.list_all_envs()
        env = envpool2.make("CartPole-v1")
        env.reset()
        env.step([0])
        assert not {"jax", "mujoco", "ale_py", "dm_control", "pygame"} & sys.modules.keys()
    """)


@pytest.mark.parametrize("seed", [5, np.int64(5), [5, 6], np.array([5, 6], np.uint8), range(5, 7)])
def test_seed_forms_agree(seed):
    expected = gymnasium.make_vec("CartPole-v1", 2, "sync").reset(seed=5)[0]
    assert_same(envpool2.make("CartPole-v1", num_envs=2, seed=seed).reset()[0], expected)
    assert_same(envpool2.make("CartPole-v1", num_envs=2).reset(seed=seed)[0], expected)


@pytest.mark.parametrize("seed", [2**32 - 1, 2**64 - 1, 2**100])
def test_large_seeds_carry_as_numpy_does(seed):
    expected = gymnasium.make_vec("CartPole-v1", 2, "sync").reset(seed=seed)[0]
    assert_same(envpool2.make("CartPole-v1", num_envs=2).reset(seed=seed)[0], expected)


def test_unseeded_reset_continues_the_stream_and_none_is_fresh():
    reference = gymnasium.make_vec("CartPole-v1", 2, "sync")
    reference.reset(seed=0)
    assert_same(started(num_envs=2).reset(seed=[None, 3])[0], reference.reset(seed=[None, 3])[0])
    first, second = (envpool2.make("CartPole-v1").reset()[0] for _ in range(2))
    assert (first != second).all()


def test_info_counts_steps_and_returns(probe):
    env = started(probe, 2, max_episode_steps=3)
    env.step([EARN, EARN])
    _, _, terminated, _, info = env.step([EARN, END])
    assert terminated.tolist() == [False, True]
    assert info["episode_return"].tolist() == [2, 1]
    _, reward, terminated, truncated, info = env.step([END, EARN])
    assert (terminated.tolist(), truncated.tolist()) == ([True, False], [True, False])
    assert reward.tolist() == [0, 0]
    assert info["elapsed_step"].tolist() == [3, 0]
    assert info["episode_return"].tolist() == [2, 0]
    assert info["env_id"].tolist() == [0, 1]
    assert info["_action"].tolist() == [True, False]


@pytest.mark.parametrize("limit", [2, 9])
def test_a_lost_life_keeps_the_return_even_on_the_last_allowed_step(probe, limit):
    env = started(probe, 2, max_episode_steps=limit)
    env.step([EARN, EARN])
    env.step([LOSE_LIFE, END])
    assert env.step([IDLE, IDLE])[4]["episode_return"].tolist() == [1, 0]


def test_same_step_mode_keeps_the_last_values(probe):
    env = started(probe, 2, autoreset_mode="SameStep")
    assert "final_obs" not in env.step([EARN, EARN])[4]
    obs, _, _, _, info = env.step([IDLE, END])
    assert obs["count"]["resets"].tolist() == [1, 2]
    assert info["_final_obs"].tolist() == [False, True]
    assert info["final_obs"][0] is None
    assert info["final_obs"][1]["count"] == {"steps": 2, "resets": 1}
    assert info["final_info"]["episode_return"][1] == 1
    assert info["elapsed_step"].tolist() == [2, 0]


def test_no_time_limit():
    env = started("Pendulum-v1", 1, max_episode_steps=-1)
    assert not replay(env, random_actions(env, 300))[3].any()


def test_subsets_move_only_their_envs_in_the_order_given():
    whole, part = started(), started()
    expected = whole.step([0, 1, 1, 0])[0]
    obs, *_, info = part.step([0, 1], env_id=[3, 1])
    assert info["env_id"].tolist() == [3, 1]
    assert_same(obs, expected[[3, 1]])
    assert_same(part.step([0, 1], env_id=[0, 2])[0], expected[[0, 2]])
    assert_same(part.reset(env_id=[2], seed=9)[0], whole.reset(seed=9)[0][[2]])


def test_reset_mask_leaves_the_other_rows_and_the_options():
    env = started()
    before = env.step([1, 1, 1, 1])[0]
    options = {"reset_mask": np.array([True, False, False, True])}
    obs, info = env.reset(options=options)
    assert list(options) == ["reset_mask"]
    assert_same(obs[1:3], before[1:3])
    assert info["elapsed_step"].tolist() == [0, 1, 1, 0]


def test_a_large_pool_on_many_threads_equals_one_thread():
    pools = [started("Acrobot-v1", 3001, num_threads=n, max_episode_steps=9) for n in (1, 5)]
    actions = random_actions(pools[0], 40)
    assert_same(replay(pools[1], actions), replay(pools[0], actions))


def test_instruction_sets_give_the_same_bits():
    script = """
        import hashlib
        from envpool2.envs.classic_control import FAMILY
        digest = hashlib.sha256()
        for task_id in FAMILY.task_ids():
            env = envpool2.make(task_id, num_envs=21, seed=3)
            env.reset()
            env.action_space.seed(0)
            for _ in range(600):
                env.step(env.action_space.sample())
                digest.update(env.get_state().tobytes())
        name = os.environ["ENVPOOL2_INSTRUCTION_SET"]
        assert f"classic_control/lib{name}.so" in open("/proc/self/maps").read()
        print(digest.hexdigest())
    """
    names = envpool2._core.instruction_sets()
    assert len({run_script(script, ENVPOOL2_INSTRUCTION_SET=name).stdout for name in names}) == 1
