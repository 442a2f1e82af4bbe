import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jaxmarl.environments import MultiAgentEnv
from jaxmarl.wrappers.baselines import CTRolloutManager, LogWrapper

from envpool2.adapters import jaxmarl as adapter

# Its agents differ in both of their spaces.
UNEVEN = "MPE/simple_speaker_listener_v4"
KEY = jax.random.key(0)


@pytest.mark.parametrize("continuous", [False, True])
def test_a_logged_rollout_is_the_pure_envs(continuous):
    env = adapter.make(UNEVEN, max_cycles=3, continuous_actions=continuous, state_info=True)
    assert isinstance(env, MultiAgentEnv)
    logged, random = LogWrapper(env), np.random.default_rng(0)
    obs, state = logged.reset(KEY)
    pure, returns, step = state.env_state.pure, 0, jax.jit(env.pure.step)
    for count in range(1, 5):
        action = random.random((2, 5), np.float32) if continuous else random.integers(3, size=2)
        # JaxMARL's learners give a discrete action with an axis of 1.
        parts = (action[0, :3], action[1]) if continuous else action[:, None]
        results = logged.step(KEY, state, dict(zip(env.agents, parts, strict=True)))
        state, (obs, _, reward, done, info) = results[1], jax.device_get(results)
        pure, expected = step(pure, action)
        seen, earned = jax.device_get(expected[:2])
        np.testing.assert_array_equal(obs["speaker_0"], seen[0, :3])
        np.testing.assert_array_equal(obs["listener_0"], seen[1])
        np.testing.assert_array_equal(obs["world_state"], [*seen[0, :3], *seen[1]])
        assert [reward[agent] for agent in env.agents] == earned.tolist()
        assert done == dict.fromkeys([*env.agents, "__all__"], count == 3)
        assert info["truncated"].tolist() == [count == 3] * 2
        assert {each.shape for each in info.values()} == {(2,)}
        assert (state.env_state.step, state.env_state.done) == (count % 3, False)
        returns += earned * (count <= 3)
    np.testing.assert_allclose(info["returned_episode_returns"], returns, rtol=1e-6)
    assert [env.observation_space(agent).shape for agent in env.agents] == [(3,), (11,)]
    assert env.agent_classes == {"speaker": ["speaker_0"], "listener": ["listener_0"]}


@pytest.mark.long
def test_the_rollout_manager_of_the_q_learners():
    env = CTRolloutManager(adapter.make(UNEVEN), batch_size=4)
    _, state = env.batch_reset(KEY)
    actions = {agent: np.arange(4) % 3 for agent in env.agents}
    obs, state, reward, done, _ = env.batch_step(KEY, state, actions)
    assert (obs["speaker_0"].shape, obs["__all__"].shape) == ((4, 13), (4, 14))
    np.testing.assert_array_equal(obs["listener_0"][:, 8:11].argmax(1), actions["speaker_0"])
    assert (reward["__all__"] < 0).all()
    assert not done["__all__"].any()


def test_step_env_does_not_reset_and_step_takes_a_reset_state():
    env = adapter.make(UNEVEN, max_cycles=1)
    first, start = env.reset(KEY)
    actions = dict.fromkeys(env.agents, 2)
    last, ended, *_ = env.step_env(KEY, start, actions)
    assert (ended.done, ended.step) == (True, 1)
    assert last["listener_0"][8:].tolist() == [0, 0, 1]
    again, _, _, done, _ = env.step(KEY, start, actions, reset_state=start)
    assert done["__all__"]
    np.testing.assert_array_equal(again["listener_0"], first["listener_0"])
    assert [len(env.get_avail_actions(start)[agent]) for agent in env.agents] == [3, 5]


@pytest.mark.long
def test_a_game_of_turns_with_dict_observations():
    env = adapter.make("PettingZoo/tictactoe_v3")
    _, state = env.reset(KEY)
    obs, state, _, _, info = env.step(KEY, state, {"player_1": 4, "player_2": jnp.int32(99)})
    assert info["to_act"].tolist() == [False, True]
    assert not info["failed"].any()
    assert env.get_avail_actions(state)["player_2"].tolist() == [i != 4 for i in range(9)]
    assert env.observation_space("player_2").contains(obs["player_2"])


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="use the gymnax adapter"):
        adapter.make("CartPole-v1")
    with pytest.raises(TypeError, match="resets in the same step"):
        adapter.make(UNEVEN, autoreset_mode="Disabled")
    env = adapter.make(UNEVEN, continuous_actions=True)
    state = jax.eval_shape(env.reset, KEY)[1]
    with pytest.raises(ValueError, match="an entry for each of"):
        jax.eval_shape(env.step, KEY, state, {"speaker_0": 0})
    with pytest.raises(ValueError, match="only Discrete actions have a mask"):
        jax.eval_shape(env.get_avail_actions, state)
