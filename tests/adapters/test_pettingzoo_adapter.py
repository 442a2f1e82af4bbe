"""PettingZoo's own tests of its interfaces, and its games beside ours through them."""

import pickle

import numpy as np
import pytest
import samples
from families.board_games import cases
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.state_test import state_test

import envpool2
from envpool2.adapters import pettingzoo

# They advise on matters of taste, such as the names of agents and the bounds of spaces.
pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:pettingzoo.test.api_test", "ignore::UserWarning:pettingzoo.test.state_test"
)


def pass_pettingzoos_tests(task_id, cycles, **options):
    api_test(pettingzoo.env(task_id, **options), cycles)
    parallel_api_test(pettingzoo.parallel_env(task_id, **options), cycles)
    seed_test(lambda: pettingzoo.env(task_id, **options), cycles)
    parallel_seed_test(lambda: pettingzoo.parallel_env(task_id, **options), cycles)


@pytest.mark.filterwarnings("error::UserWarning:pettingzoo.test.parallel_test")
@pytest.mark.parametrize(
    "task_id",
    [
        pytest.param(each, marks=() if each in samples.MULTI_AGENT_TASKS else pytest.mark.long)
        for each in envpool2.list_all_envs(multi_agent=True)
    ],
)
def test_a_task_passes_pettingzoos_tests(task_id):
    pass_pettingzoos_tests(task_id, 30, max_episode_steps=25)


@pytest.mark.filterwarnings("error::UserWarning:pettingzoo.test.parallel_test")
@pytest.mark.parametrize("options", [{}, {"continuous": True}, {"turns": True}], ids=str)
def test_agents_that_differ_and_end_early_pass_them(party, options):
    pass_pettingzoos_tests(party, 30, **options)
    state_test(pettingzoo.env(party, **options), pettingzoo.parallel_env(party, **options))


@pytest.mark.parametrize("task_id", cases.REFERENCE_IDS)
def test_a_game_goes_through_the_cycle_as_pettingzoos_does(task_id):
    ours, theirs = pettingzoo.env(task_id), cases.reference(task_id)
    generator = np.random.default_rng(0)
    endings = set()
    for game in range(20):
        ours.reset()
        theirs.reset()
        for agent in theirs.agent_iter():
            obs, reward, terminated, truncated, info = theirs.last()
            assert ours.agent_selection == agent
            assert ours.last()[1:] == (reward, terminated, truncated, info)
            if terminated:
                endings.add((agent, reward, truncated))
                action = None
            else:
                assert data_equivalence(ours.last()[0], obs, exact=True)
                weights = obs["action_mask"] + game % 2
                action = generator.choice(len(weights), p=weights / weights.sum())
            ours.step(action)
            theirs.step(action)
        assert not ours.agents
    assert {(agent, 1, False) for agent in ours.possible_agents} < endings
    assert any(truncated for *_, truncated in endings)


def test_a_parallel_env_shows_the_agents_that_are_left(party):
    env = pettingzoo.parallel_env(party)
    obs, infos = env.reset(seed=0)
    assert [each.shape for each in obs.values()] == [(2,), (4,), (3,)]
    assert infos == {"ann": {}, "bob": {}, "cat": {}}
    _, _, terminated, _, infos = env.step({"ann": 0, "bob": 1, "cat": 0})
    assert (terminated["bob"], infos["bob"], env.agents) == (True, {"choice": 1}, ["ann", "cat"])
    for each in (pickle.loads(pickle.dumps(env)), env):
        assert each.step({"ann": 1, "cat": 2})[1] == {"ann": 1, "cat": 3}
        assert each.state()[0] == 2
    with pytest.raises(RuntimeError, match="call reset"):
        env.step({})


def test_a_wrong_action_is_refused_and_changes_nothing(party):
    env = pettingzoo.parallel_env(party)
    env.reset()
    for of_cat, kind, message in [
        ({}, ValueError, "cat is to act"),
        ({"cat": 0.5}, TypeError, "the action of cat is 0.5"),
        ({"cat": None}, TypeError, "the action of cat is None"),
        ({"cat": [0, 0]}, ValueError, r"has the shape \(2,\)"),
        ({"cat": 6}, ValueError, "action of cat is 6"),
    ]:
        with pytest.raises(kind, match=message):
            env.step({"ann": 0, "bob": 0} | of_cat)
    assert env.state()[0] == 0
    with pytest.raises(TypeError, match="no option num_envs"):
        pettingzoo.env(party, num_envs=2)

    cycle = pettingzoo.env(party)
    cycle.reset()
    cycle.step(9)
    cycle.step(0)
    with pytest.raises(ValueError, match="action of ann is 9"):
        cycle.step(0)
    assert cycle.agent_selection == "ann"
