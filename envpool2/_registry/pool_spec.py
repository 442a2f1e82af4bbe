"""What users can learn about a pool without building it."""

import functools
from typing import Any

from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from envpool2._registry.families import resolve
from envpool2._spec.mixed import TaskList


class PoolSpec:
    """What `make` or `make_multi_agent` would build. Made by `envpool2.make_spec`.

    `options` holds the task's own options, defaults included, and `reset_options` the defaults
    of those that `reset` takes. `state_bytes` is 0 for a task that cannot save its state.
    `agents` and their spaces are empty unless the task is for `make_multi_agent`.
    """

    def __init__(self, task_id: str | TaskList, given: dict[str, Any]) -> None:
        self._resolved = resolved = resolve(task_id, given)
        self.task_id: str = resolved.task_id
        self.num_envs: int = resolved.num_envs
        self.batch_size: int = resolved.batch_size
        self.num_threads: int = resolved.num_threads
        self.thread_affinity_offset: int = resolved.thread_affinity_offset
        self.seed: Any = resolved.seed
        self.autoreset_mode: AutoresetMode = resolved.autoreset_mode
        self.on_error: str = resolved.on_error
        self.max_episode_steps: int | None = resolved.max_episode_steps
        self.reward_threshold: float | None = resolved.reward_threshold
        self.render_mode: str | None = resolved.render_mode
        self.render_fps: int = resolved.render_fps
        self.options: dict[str, Any] = resolved.options
        self.reset_options: dict[str, float] = resolved.reset_options
        self.state_bytes: int = resolved.state_bytes
        self.param_spec: dict[str, spaces.Space] = resolved.param_spec
        self.field_spec: dict[str, spaces.Space] = resolved.field_spec
        self.writable_fields: tuple[str, ...] = tuple(resolved.state.writable)
        self.single_observation_space: spaces.Space = resolved.single_observation_space
        self.single_action_space: spaces.Space = resolved.single_action_space
        self.agents: tuple[str, ...] = resolved.agents
        self.observation_spaces: dict[str, spaces.Space] = resolved.observation_spaces
        self.action_spaces: dict[str, spaces.Space] = resolved.action_spaces

    @functools.cached_property
    def observation_space(self) -> spaces.Space:
        return self._resolved.observation_space

    @functools.cached_property
    def action_space(self) -> spaces.Space:
        return self._resolved.action_space

    def __repr__(self) -> str:
        return f"PoolSpec({self.task_id!r}, num_envs={self.num_envs}, options={self.options})"
