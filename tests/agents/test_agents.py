"""What the core does for any task with several agents."""

import pickle

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium import spaces
from support import assert_same

import envpool2
from envpool2.testing import check_task
from envpool2.wrappers import NormalizeObservation, NormalizeReward

# The actions of party.cc. Its agents ann, bob and cat have the first 2, 4 and 6.
STAY, TERMINATE, TRUNCATE, OUTRANK, THROW, EARN_NAN = range(6)
ALL_STAY = [STAY] * 3
ALL_END = [TERMINATE] * 3


def started(party, num_envs=1, **options):
    env = envpool2.make_multi_agent(party, num_envs=num_envs, seed=0, **options)
    env.reset()
    return env


def outcome(results, row=0):
    """One env's rewards, flags, `done` and `to_act`, as lists of numbers."""
    _, reward, terminated, truncated, info = results
    arrays = reward, terminated, truncated, info["done"], info["to_act"]
    return tuple(np.asarray(each)[row].astype(int).tolist() for each in arrays)


def test_each_kind_of_id_names_the_function_that_takes_it(party):
    assert party in envpool2.list_all_envs(multi_agent=True)
    assert party not in envpool2.list_all_envs()
    assert f"envpool2/{party}" not in gymnasium.registry
    with pytest.raises(ValueError, match=r"use envpool2\.make_multi_agent"):
        envpool2.make(party)
    with pytest.raises(ValueError, match=r"is for one agent: use envpool2\.make\."):
        envpool2.make_multi_agent("CartPole-v1")
    with pytest.raises(ValueError, match="cannot be in a list"):
        envpool2.make_multi_agent([party, party])
    with pytest.raises(ValueError, match=party):
        envpool2.make_multi_agent("Partie-v0")


def test_spaces_are_padded_to_the_largest_agent(party):
    env = envpool2.make_multi_agent(party, num_envs=2)
    for each in (env, envpool2.make_spec(party), envpool2.make_pure(party)):
        assert each.agents == ("ann", "bob", "cat")
        assert each.observation_spaces["cat"] == spaces.Box(-3, 1000, (3,))
        assert each.action_spaces["bob"] == spaces.Discrete(4)
    assert env.single_observation_space.low.tolist() == [[-1, -1, 0, 0], [-2] * 4, [-3, -3, -3, 0]]
    assert env.single_action_space == spaces.MultiDiscrete([2, 4, 6])
    obs, info = env.reset()
    assert obs in env.observation_space
    assert info["action_mask"].sum(-1).tolist() == [[2, 4, 6]] * 2
    assert {info[key].shape for key in info if key[0] == "_"} == {(2,)}
    assert "state" not in info


def test_an_agent_ends_before_its_episode(party):
    env = started(party)
    for action, expected in [
        ([TERMINATE, STAY, STAY], ([1, 2, 3], [1, 0, 0], [0, 0, 0], 0, [0, 1, 1])),
        ([-7, TRUNCATE, STAY], ([0, 2, 3], [1, 0, 0], [0, 1, 0], 0, [0, 0, 1])),
        ([99, 99, TERMINATE], ([0, 0, 3], [1, 0, 1], [0, 1, 0], 1, [0, 0, 0])),
    ]:
        results = env.step([action])
        assert outcome(results) == expected
    assert results[-1]["episode_return"].tolist() == [[1, 4, 9]]
    assert outcome(env.step([[99] * 3])) == ([0] * 3, [0] * 3, [0] * 3, 0, [1] * 3)


def test_the_time_limit_truncates_those_who_are_left(party):
    env = started(party, 2, max_episode_steps=2)
    env.step([[TERMINATE, STAY, STAY]] * 2)
    results = env.step([[STAY, STAY, TERMINATE], [STAY, OUTRANK, STAY]])
    assert outcome(results, 0)[1:4] == ([1, 0, 1], [0, 1, 1], 1)
    assert outcome(results, 1)[1:4] == ([1, 1, 0], [0, 0, 1], 1)


def test_same_step_autoreset_waits_for_the_last_agent(party):
    env = started(party, 2, autoreset_mode="SameStep", state_info=True)
    results = obs, *_, info = env.step([[TERMINATE, STAY, STAY], ALL_END])
    assert outcome(results, 0)[3:] == (0, [0, 1, 1])
    assert outcome(results, 1) == ([1, 2, 3], [1] * 3, [0] * 3, 1, [1] * 3)
    assert obs[:, 0, 0].tolist() == info["state"][:, 0].tolist() == [1, 0]
    assert info["_final_obs"].tolist() == [False, True]
    assert info["final_obs"][1][:, 0].tolist() == [1] * 3
    assert info["final_info"]["episode_return"][1].tolist() == [1, 2, 3]


def test_only_the_actions_that_count_are_checked(party):
    env = started(party, 2)
    before = env.get_state()
    with pytest.raises(
        ValueError, match="env 1: action of bob is 4, expected an integer from 0 to 3"
    ):
        env.step([ALL_STAY, [STAY, 4, 4]])
    with pytest.raises(ValueError, match="shape"):
        env.step([STAY, STAY])
    assert_same(env.get_state(), before)

    env = started(party, continuous=True)
    action = np.zeros((1, 3, 6))
    action[0, 0, 2:] = np.nan
    assert outcome(env.step(action))[0] == [1, 2, 3]
    action[0, 1, 3] = np.inf
    with pytest.raises(ValueError, match="action element 3 of bob is inf"):
        env.step(action)


def test_turns_and_masks_are_the_tasks(party):
    env = started(party, turns=True)
    *_, info = env.step([[STAY, -1, -1]])
    assert info["to_act"].tolist() == [[False, True, False]]
    assert info["action_mask"].sum(-1).tolist() == [[2, 2, 6]]
    env.set_fields({"turn": 2})
    with pytest.raises(ValueError, match="action of cat is -1"):
        env.step([[STAY, STAY, -1]])
    with pytest.raises(ValueError, match="no action_repeat, since its agents take turns"):
        started(party, turns=True, action_repeat=2)


@pytest.mark.filterwarnings("ignore:env 0 failed")
@pytest.mark.parametrize("bad", [THROW, EARN_NAN, 6])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_fault_truncates_the_agents_of_one_env(party, bad, mode):
    options = {"fragile": True, "autoreset_mode": mode}
    pool, pure = (
        started(party, 2, on_error="truncate", **options),
        envpool2.make_pure(party, **options),
    )
    state, _ = pure.reset(seed=np.arange(2))
    for action in ([[TERMINATE, STAY, STAY]] * 2, [[STAY, TERMINATE, bad], ALL_STAY]):
        on_host = pool.step(action)
        state, in_jax = pure.step(state, np.array(action))
    for results in (on_host, in_jax):
        assert outcome(results) == ([0] * 3, [1, 0, 0], [0, 1, 1], 1, [mode == "SameStep"] * 3)
        assert outcome(results, 1)[:4] == ([0, 2, 3], [1, 0, 0], [0] * 3, 0)
        info = results[-1]
        assert info["failed"].tolist() == [True, False]
        assert info["action_mask"].any(-1).all()
        assert info.get("final_info", info)["episode_return"][0].tolist() == [1, 2, 3]


def test_a_pool_in_which_a_step_threw_goes_on_after_a_reset(party):
    env = started(party, 2, fragile=True)
    with pytest.raises(RuntimeError, match="the party is over"):
        env.step([[TERMINATE, STAY, THROW], ALL_STAY])
    env.reset(env_id=[0])
    *_, info = env.step([ALL_STAY] * 2)
    assert info["episode_return"].tolist() == [[1, 2, 3], [2, 4, 6]]


def test_a_pure_env_that_has_ended_stays_as_it_is(party):
    env = envpool2.make_pure(party, autoreset_mode="Disabled")
    state, _ = env.reset(seed=np.arange(2))
    state, _ = env.step(state, np.array([[TERMINATE, TRUNCATE, TERMINATE], ALL_STAY]))
    later, results = env.step(state, np.array([[-1] * 3, ALL_STAY]))
    assert outcome(results) == ([0] * 3, [1, 0, 1], [0, 1, 0], 1, [0] * 3)
    assert_same(*jax.tree.map(lambda leaf: leaf[0], (later, state)))

    _, results = env.step(jax.tree.map(np.zeros_like, state), np.zeros((2, 3), int))
    assert outcome(results) == ([0] * 3, [0] * 3, [1] * 3, 1, [0] * 3)
    assert results[-1]["action_mask"].all()


def test_a_masked_step_shows_no_flag(party):
    x = (env := started(party, 2)).xla()
    env.step([[TERMINATE, STAY, STAY]] * 2)
    _, results = x.step(x.handle, np.zeros((2, 3), int), mask=np.array([False, True]))
    assert outcome(results, 0) == ([0] * 3, [0] * 3, [0] * 3, 0, [0, 1, 1])
    assert outcome(results, 1) == ([0, 2, 3], [1, 0, 0], [0] * 3, 0, [0, 1, 1])


def test_a_pickle_keeps_who_has_ended_and_what_is_pending(party):
    env = envpool2.make_multi_agent(party, num_envs=2, batch_size=1, seed=0)
    env.reset()
    env.send([[TERMINATE, STAY, STAY]], [1])
    for each in (pickle.loads(pickle.dumps(env)), env):
        assert outcome(each.recv())[:2] == ([1, 2, 3], [1, 0, 0])
        *_, info = each.step([[-1, STAY, STAY]])
        assert info["episode_return"].tolist() == [[1, 4, 6]]
    assert gymnasium.make_vec(env.spec).agents == env.agents


def test_a_repeated_action_is_rewarded_to_each_agents_end(party):
    env = started(party, action_repeat=3, max_episode_steps=5)
    assert outcome(env.step([[STAY, TERMINATE, STAY]]))[:4] == ([3, 2, 9], [0, 1, 0], [0] * 3, 0)
    assert outcome(env.step([ALL_STAY]))[:4] == ([2, 0, 6], [0, 1, 0], [1, 0, 1], 1)


def test_each_agents_frames_are_stacked(party):
    plain, stacked = started(party, 2), started(party, 2, frame_stack=2, flatten_observation=True)
    assert stacked.observation_spaces["cat"] == spaces.Box(-3, 1000, (2, 3))
    frames = [plain.step([ALL_STAY] * 2)[0] for _ in range(2)]
    obs = [stacked.step([ALL_STAY] * 2)[0] for _ in range(2)][-1]
    assert_same(obs, np.stack(frames, axis=2))
    low = plain.single_observation_space.low
    assert_same(stacked.single_observation_space.low, np.stack([low, low], axis=1))
    with pytest.raises(ValueError, match="padding inside"):
        envpool2.make_spec(party, mistake="grid", flatten_observation=True)


def test_a_time_step_is_last_when_the_episode_ends(party):
    env = started(party, env_type="dm")
    assert env.reward_spec().shape == env.discount_spec().shape == (3,)
    middle, last = env.step([[TERMINATE, STAY, STAY]]), env.step([[STAY, TRUNCATE, TERMINATE]])
    assert (middle.mid().tolist(), last.last().tolist()) == ([True], [True])
    assert last.discount.tolist() == [[0, 1, 0]]
    assert env.step([ALL_STAY]).observation.choice.shape == (1, 3)


def test_each_agent_is_normalised_by_itself(party):
    env = NormalizeReward(NormalizeObservation(envpool2.make_pure(party)), gamma=0.5)

    @jax.jit
    def rollout(actions):
        return jax.lax.scan(env.step, env.reset(seed=np.arange(2))[0], actions)[0]

    state = rollout(np.array([[ALL_STAY, ALL_STAY], [[TERMINATE, STAY, STAY], ALL_END]]))
    assert state["observation_statistics"]["mean"].shape == (3, 4)
    assert state["discounted_return"].tolist() == [[1, 3, 4.5], [0] * 3]
    np.testing.assert_allclose(state["return_statistics"]["mean"], [1, 2.25, 3.375], rtol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"continuous": True, "state_info": True, "action_repeat": 2},
        {"turns": True, "frame_stack": 2},
    ],
    ids=["continuous", "turns"],
)
def test_a_plugin_conforms(party, options):
    check_task(party, steps=12, **options)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("padding", "padding of the observation of ann"), ("nobody", "no agent is to act")],
)
def test_the_conformance_suite_finds_mistakes_about_agents(party, mistake, message):
    with pytest.raises(AssertionError, match=message):
        check_task(party, turns=True, mistake=mistake)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("name", "two agents named 'ann'"),
        ("dtype", "agent 'bob'.*same path, dtype and kind"),
        ("info", "'choice'.*axis of the 3 agents"),
        ("to_act", "'to_act' must.*a bool for each of the 3 agents"),
        ("done", "its own info 'done'"),
    ],
)
def test_wrong_declarations_are_refused(party, mistake, message):
    with pytest.raises(ValueError, match=message):
        envpool2.make_multi_agent(party, turns=True, mistake=mistake)
