"""Runs a pool of several agents beside PettingZoo envs. tests/families/ says what to compare."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from gymnasium.vector import AutoresetMode
from parity import ALL_MODES, assert_follows

import envpool2
from envpool2._spec.agents import own_part, unpadded


@dataclass
class AgentCase:
    task_id: str
    steps: int
    # (**options) -> one ParallelEnv, or one AECEnv if the agents take turns
    reference: Callable
    name: str = "default"
    options: dict = field(default_factory=dict)
    pool_options: dict = field(default_factory=dict)  # that the reference does not get
    modes: tuple = ALL_MODES
    num_envs: int = 2
    seed: int = 7
    tolerance: float = 0.0  # absolute, and relative to values above 1
    min_episodes: int = 2  # that must end, over all envs
    min_terminations: int = 0  # episodes at whose end an agent has terminated
    long: bool = False  # runs only with -m long
    # (one reference, its observations, random actions for those who are to act) -> actions
    policy: Callable | None = None
    # (pool, references) -> None, after every reset and step
    also_compare: Callable | None = None
    compare_spaces: bool = True


@dataclass
class View:
    """What a reference shows. Its dicts may lack the agents that have ended."""

    obs: dict
    infos: dict
    to_act: list
    state: np.ndarray | None


class Reference:
    """One env of either of PettingZoo's interfaces. An agent's flags last to the episode's end."""

    def __init__(self, case):
        self.env = case.reference(**case.options)
        self._takes_turns = hasattr(self.env, "agent_iter")
        self._has_state = case.pool_options.get("state_info", False)

    @property
    def done(self):
        return all(self.terminated[name] or self.truncated[name] for name in self.terminated)

    def reset(self, seed=None):
        self.rewards = dict.fromkeys(self.env.possible_agents, 0)
        self.terminated = dict.fromkeys(self.rewards, False)
        self.truncated = dict.fromkeys(self.rewards, False)
        self._show(self.env.reset(seed=seed))

    def step(self, actions):
        env, shown = self.env, None
        if self._takes_turns:
            env.step(actions[env.agent_selection])
            rewards, terminated, truncated = env.rewards, env.terminations, env.truncations
        else:
            obs, rewards, terminated, truncated, infos = env.step(actions)
            shown = obs, infos
        going = [name for name in rewards if not (self.terminated[name] or self.truncated[name])]
        self.rewards = dict.fromkeys(self.rewards, 0) | {name: rewards[name] for name in going}
        self.terminated |= {name: terminated[name] for name in going}
        self.truncated |= {name: truncated[name] for name in going}
        self._show(shown)

    def _show(self, shown):
        env = self.env
        if self._takes_turns:
            shown = {name: env.observe(name) for name in env.agents}, dict(env.infos)
        to_act = [env.agent_selection] if self._takes_turns else list(env.agents)
        state = np.array(env.state()) if self._has_state else None
        self.view = View(*shown, [] if self.done else to_act, state)


def map_leaves(function, value):
    if isinstance(value, dict):
        return {key: map_leaves(function, part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map_leaves(function, part) for part in value)
    return function(value)


def count_nonzero(value):
    counts = []
    map_leaves(lambda leaf: counts.append(np.count_nonzero(leaf)), value)
    return sum(counts)


def assert_shows(pool, obs, info, view, tolerance, where):
    """`obs` and `info` are one env's."""
    assert info["to_act"].tolist() == [name in view.to_act for name in pool.agents], where
    if view.state is not None:
        assert_follows(info["state"], view.state, tolerance, f"{where}, state")
    for agent, name in enumerate(pool.agents):
        if name not in view.obs:
            continue
        theirs, who = view.obs[name], f"{where}, {name}"
        own = unpadded(pool.observation_spaces[name], obs, (agent,))
        assert_follows(own, theirs, tolerance, f"{who}, observation")
        padded = map_leaves(lambda leaf, agent=agent: leaf[agent], obs)
        assert count_nonzero(padded) == count_nonzero(own), f"{who}, padding"
        for key, value in view.infos.get(name, {}).items():
            assert key in info, f"{who}: no info {key!r}"
            ours = np.asarray(info[key][agent])[tuple(map(slice, np.shape(value)))]
            assert_follows(ours, value, tolerance, f"{who}, info[{key!r}]")
        if "action_mask" in info:
            legal = theirs.get("action_mask", []) if isinstance(theirs, dict) else []
            expected = np.flatnonzero(legal) if any(legal) else range(pool.action_spaces[name].n)
            assert np.flatnonzero(info["action_mask"][agent]).tolist() == list(expected), who


def assert_row_shows(pool, obs, info, row, view, tolerance, where):
    own_info = {key: value[row] for key, value in info.items() if not isinstance(value, dict)}
    assert_shows(pool, map_leaves(lambda leaf: leaf[row], obs), own_info, view, tolerance, where)


def choose_actions(case, pool, references):
    """For the pool, where an agent that is not to act has noise, and for each reference."""
    dense, by_name = pool.action_space.sample(), []
    for row, reference in enumerate(references):
        actions = {
            name: unpadded(pool.action_spaces[name], dense, (row, pool.agents.index(name))).copy()
            for name in reference.view.to_act
        }
        if case.policy and actions:
            actions = case.policy(reference.env, reference.view.obs, actions)
        for name, action in actions.items():
            dense[(row, pool.agents.index(name), *own_part(pool.action_spaces[name]))] = action
        by_name.append(actions)
    return dense, by_name


def run(case, mode):
    references = [Reference(case) for _ in range(case.num_envs)]
    options = case.options | case.pool_options
    pool = envpool2.make_multi_agent(
        case.task_id, num_envs=case.num_envs, autoreset_mode=mode, **options
    )
    first = references[0].env
    assert list(pool.agents) == list(first.possible_agents)
    for name in pool.agents if case.compare_spaces else ():
        assert pool.observation_spaces[name] == first.observation_space(name), name
        assert pool.action_spaces[name] == first.action_space(name), name
    pool.action_space.seed(case.seed)

    def compare_views(obs, info, where):
        for row, reference in enumerate(references):
            view = reference.view
            assert_row_shows(pool, obs, info, row, view, case.tolerance, f"{where}, env {row}")
        if case.also_compare:
            case.also_compare(pool, [reference.env for reference in references])

    for row, reference in enumerate(references):
        reference.reset(case.seed + row)
    compare_views(*pool.reset(seed=case.seed), "reset")
    episodes = terminations = 0
    for step in range(case.steps):
        dense, by_name = choose_actions(case, pool, references)
        obs, reward, terminated, truncated, info = pool.step(dense)
        for row, reference in enumerate(references):
            where = f"step {step}, env {row}"
            reference.reset() if reference.done else reference.step(by_name[row])
            rewards = np.array([*reference.rewards.values()], float)
            assert_follows(reward[row], rewards, case.tolerance, f"{where}, reward")
            assert terminated[row].tolist() == [*reference.terminated.values()], where
            assert truncated[row].tolist() == [*reference.truncated.values()], where
            assert info["done"][row] == reference.done, where
            episodes += reference.done
            terminations += reference.done and any(reference.terminated.values())
            if reference.done and mode == AutoresetMode.SAME_STEP:
                final = {key: value[row] for key, value in info["final_info"].items()}
                last = info["final_obs"][row]
                assert_shows(pool, last, final, reference.view, case.tolerance, f"{where}, final")
                reference.reset()
        compare_views(obs, info, f"step {step}")
        if mode == AutoresetMode.DISABLED and info["done"].any():
            for row in np.flatnonzero(info["done"]):
                references[row].reset()
            compare_views(*pool.reset(options={"reset_mask": info["done"]}), f"after step {step}")
    assert episodes >= case.min_episodes
    assert terminations >= case.min_terminations
    pool.close()
