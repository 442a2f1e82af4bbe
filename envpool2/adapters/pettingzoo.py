"""Any task with several agents as one env of PettingZoo's parallel or AEC interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import create_empty_array

import envpool2
from envpool2._host.vector_env import host_pool
from envpool2._spec.agents import own_part, unpadded
from envpool2._spec.extras import import_pettingzoo
from envpool2._spec.fields import Field

import_pettingzoo("this adapter")

from pettingzoo import AECEnv, ParallelEnv  # noqa: E402
from pettingzoo.utils import OrderEnforcingWrapper  # noqa: E402

__all__ = ["env", "parallel_env"]

_POOL_ONLY = ("num_envs", "batch_size", "autoreset_mode", "env_type")
_ByAgent = dict[str, Any]


def parallel_env(task_id: str, **options: Any) -> ParallelEnv:
    """Gives a `pettingzoo.ParallelEnv`. `options` are those of `make_multi_agent` for one env.

    Where agents take turns, a step needs only the action of each info's `"active_agent"`.
    """
    return _Parallel(task_id, options)


def env(task_id: str, **options: Any) -> AECEnv:
    """Gives a `pettingzoo.AECEnv`. `options` are those of `make_multi_agent` for one env."""
    return OrderEnforcingWrapper(_Cycle(_Parallel(task_id, options)))


class _Parallel(ParallelEnv):
    def __init__(self, task_id: str, options: dict[str, Any]) -> None:
        for name in options.keys() & _POOL_ONLY:
            raise TypeError(f"a PettingZoo env has no option {name}: use make_multi_agent")
        if "state_info" in envpool2.make_spec(task_id, **options).options:
            options = {"state_info": True} | options
        self._pool = pool = envpool2.make_multi_agent(task_id, autoreset_mode="Disabled", **options)
        spec = host_pool(pool).spec
        self.possible_agents = list(pool.agents)
        self.agents: list[str] = []
        self.to_act: list[str] = []
        self.observation_spaces, self.action_spaces = pool.observation_spaces, pool.action_spaces
        self.render_mode = pool.render_mode
        self.metadata = {
            "name": task_id.rpartition("/")[2],
            "render_modes": pool.metadata["render_modes"],
            "render_fps": pool.metadata["render_fps"],
            "is_parallelizable": not spec.takes_turns,
        }
        self._reset_options = set(spec.reset_options)
        self._info_keys = [key for key in spec.own_info if key not in ("to_act", "state")]
        # PettingZoo has the mask in the observation, or else in the info.
        if "action_mask" in (field.path for field in spec.observation.fields):
            self._info_keys = [key for key in self._info_keys if key != "action_mask"]
        self._state: np.ndarray | None = None
        for field in spec.info_fields:
            if field.path == "state":
                self.state_space = _unbounded(field)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_ByAgent, _ByAgent]:
        """As in PettingZoo's own envs, options that the task does not have are ignored."""
        known = {
            name: each for name, each in (options or {}).items() if name in self._reset_options
        }
        view = self._pool.reset(seed=seed, options=known)
        self.agents = self.possible_agents.copy()
        return self._show(*view)

    def step(self, actions: _ByAgent) -> tuple[_ByAgent, _ByAgent, _ByAgent, _ByAgent, _ByAgent]:
        if not self.agents:
            raise RuntimeError("there is no agent left to step: call reset")
        dense = create_empty_array(self._pool.single_action_space, 1)
        for name in self.to_act:
            if name not in actions:
                raise ValueError(f"{name} is to act, and there are only actions of {list(actions)}")
            agent = self.possible_agents.index(name)
            _place(self.action_spaces[name], actions[name], dense, agent, f"the action of {name}")
        obs, *outcomes, info = self._pool.step(dense)
        observations, infos = self._show(obs, info)
        rewards, terminated, truncated = (
            {name: each[0, self.possible_agents.index(name)].item() for name in self.agents}
            for each in outcomes
        )
        self.agents = [name for name in self.agents if not (terminated[name] or truncated[name])]
        return observations, rewards, terminated, truncated, infos

    def state(self) -> np.ndarray:
        if not hasattr(self, "state_space"):
            raise NotImplementedError(f"{self} has no state(), or was made with state_info=False")
        if self._state is None:
            raise RuntimeError("there is no state yet: call reset")
        return self._state.copy()

    def render(self) -> np.ndarray | None:
        frames = self._pool.render()
        return None if frames is None else frames[0]

    def close(self) -> None:
        self._pool.close()

    def _show(self, obs: Any, info: dict[str, Any]) -> tuple[_ByAgent, _ByAgent]:
        self._state = info["state"][0] if "state" in info else None
        self.to_act = [self.possible_agents[i] for i in np.flatnonzero(info["to_act"][0])]
        shared: _ByAgent = {"failed": bool(info["failed"][0])} if "failed" in info else {}
        if self.to_act and not self.metadata["is_parallelizable"]:
            shared["active_agent"] = self.to_act[0]
        observations, infos = {}, {}
        for name in self.agents:
            index = 0, self.possible_agents.index(name)
            observations[name] = unpadded(self.observation_spaces[name], obs, index)
            own = {
                key: info[key][index] for key in self._info_keys if key in info and key[0] != "_"
            }
            if "action_mask" in own:
                choices: Any = self.action_spaces[name]
                own["action_mask"] = own["action_mask"][: choices.n].astype(np.int8)
            infos[name] = own | shared
        return observations, infos


class _Cycle(AECEnv):
    """Asks each agent that is to act in turn, and steps the env when it has all their actions."""

    def __init__(self, parallel: _Parallel) -> None:
        self._parallel = parallel
        self.possible_agents = parallel.possible_agents
        self.observation_spaces = parallel.observation_spaces
        self.action_spaces = parallel.action_spaces
        self.metadata, self.render_mode = parallel.metadata, parallel.render_mode
        if hasattr(parallel, "state_space"):
            self.state_space = parallel.state_space

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._observations, infos = self._parallel.reset(seed, options)
        self.infos = _without_active_agent(infos)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._actions: _ByAgent = {}
        self._skip_agent_selection = None
        self.agent_selection = self._parallel.to_act[0]

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._actions[agent] = action
        waiting = [name for name in self._parallel.to_act if name not in self._actions]
        if waiting:
            self._clear_rewards()
            self._cumulative_rewards[agent] = 0.0
            self.agent_selection = waiting[0]
            return
        actions, self._actions = self._actions, {}
        try:
            results = self._parallel.step(actions)
        except (TypeError, ValueError):
            # The refused action may be that of any agent, so all are asked again.
            self.agent_selection = self._parallel.to_act[0]
            raise
        observations, self.rewards, self.terminations, self.truncations, infos = results
        self._observations |= observations
        self.infos = _without_active_agent(infos)
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self._select_after(agent)

    def observe(self, agent: str) -> Any:
        return self._observations[agent]

    def state(self) -> np.ndarray:
        return self._parallel.state()

    def render(self) -> np.ndarray | None:
        return self._parallel.render()

    def close(self) -> None:
        self._parallel.close()

    def _select_after(self, mover: str) -> None:
        if self._parallel.to_act:
            self.agent_selection = self._parallel.to_act[0]
        elif not self.metadata["is_parallelizable"] and not self.truncations[mover]:
            # As in PettingZoo's games, the turn passes on after the move that ends one.
            self.agent_selection = self.agents[(self.agents.index(mover) + 1) % len(self.agents)]
            return
        self._deads_step_first()


def _without_active_agent(infos: _ByAgent) -> _ByAgent:
    for info in infos.values():
        info.pop("active_agent", None)
    return infos


def _unbounded(field: Field) -> spaces.Box:
    ends = np.array([-np.inf]), np.array([np.inf])
    box = Field("", field.dtype, field.shape, *ends, discrete=False, step_only=False).space()
    assert isinstance(box, spaces.Box)
    return box


def _place(space: spaces.Space, value: Any, dense: Any, agent: int, name: str) -> None:
    """Writes one agent's action into the arrays of a pool with one env."""
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping) or value.keys() != space.keys():
            raise ValueError(f"{name} must be a dict with the keys {list(space)}, got {value!r}")
        for key, part in space.items():
            _place(part, value[key], dense[key], agent, f"{name}[{key!r}]")
    elif isinstance(space, spaces.Tuple):
        if not isinstance(value, tuple | list) or len(value) != len(space):
            raise ValueError(f"{name} must be a tuple of length {len(space)}, got {value!r}")
        for i, part in enumerate(space):
            _place(part, value[i], dense[i], agent, f"{name}[{i}]")
    else:
        array = np.asarray(value)
        if not np.can_cast(array.dtype, dense.dtype, "same_kind"):
            raise TypeError(f"{name} is {value!r}, expected a value of {space}")
        if array.shape != space.shape:
            raise ValueError(f"{name} has the shape {array.shape}, expected {space.shape}")
        dense[(0, agent, *own_part(space))] = array
