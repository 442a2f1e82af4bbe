"""Builds pools."""

import importlib.util
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from gymnasium.envs.registration import EnvSpec

from envpool2._host.vector_env import PoolEnv
from envpool2._registry.families import resolve
from envpool2._registry.pool_spec import PoolSpec
from envpool2._spec.extras import install_command
from envpool2._spec.mixed import TaskList
from envpool2._spec.names import unknown_name

if TYPE_CHECKING:
    from envpool2._host.dm import DmEnv
    from envpool2._pure.env import PureEnv

_Tasks = str | TaskList
_Source = str | EnvSpec | Callable[..., Any] | Iterable[Callable[..., Any]]


@overload
def make(
    task_id: _Tasks, env_type: Literal["gymnasium", "gym"] = ..., **options: Any
) -> PoolEnv: ...
@overload
def make(task_id: _Tasks, env_type: Literal["dm"], **options: Any) -> "DmEnv": ...
@overload
def make(task_id: _Tasks, env_type: str, **options: Any) -> Any: ...
def make(task_id: _Tasks, env_type: str = "gymnasium", **options: Any) -> Any:
    """Makes a pool of envs, as a `gymnasium.vector.VectorEnv`.

    `task_id` may be a list of ids, or of pairs `(id, options)`. Env `i` then runs task
    `i * len(task_id) // num_envs`, and `info["task_index"]` says which.

    With `env_type="dm"` it is a batched `dm_env.Environment`.

    It takes the keyword arguments of the task's reference environment, and these of the pool.

    Keyword Args:
        num_envs: by default, one for each task.
        batch_size: if below `num_envs`, `recv` gives the first that many envs to finish.
        num_threads: 0, the default, means the CPUs that this process may use.
        thread_affinity_offset: pins the workers from this CPU on; -1 does not pin.
        seed: for the first reset. An int `s` gives env `i` the seed `s + i`; or one per env.
        autoreset_mode: a `gymnasium.vector.AutoresetMode`, or its value.
        max_episode_steps: the task's by default; -1 for no limit.
        render_mode: "rgb_array" or "human".
        params: values of `param_spec` by name, one for all envs or one for each.
        on_error: "raise", or "truncate" to end the episode of an env that fails or is given an
            invalid action, with `info["failed"]` true.
        action_repeat: a step takes the action this often, or to the episode's end.
        flatten_observation: the observation is one vector, as `gymnasium.spaces.flatten` makes it.
        frame_stack: each array of the observation gains a first axis with that many steps.
    """
    facade, spec = _facade(env_type), resolve(task_id, options)
    if spec.agents:
        raise ValueError(
            f"{task_id} has an axis of agents in its arrays, which Gymnasium's interface has not: "
            "use envpool2.make_multi_agent"
        )
    return facade(PoolEnv(spec))


@overload
def make_multi_agent(
    task_id: str, env_type: Literal["gymnasium", "gym"] = ..., **options: Any
) -> PoolEnv: ...
@overload
def make_multi_agent(task_id: str, env_type: Literal["dm"], **options: Any) -> "DmEnv": ...
@overload
def make_multi_agent(task_id: str, env_type: str, **options: Any) -> Any: ...
def make_multi_agent(task_id: str, env_type: str = "gymnasium", **options: Any) -> Any:
    """Makes a pool of envs that each have several agents. It has `make`'s options and calls.

    Observations, actions, rewards and both flags have the shape `(envs, agents, ...)`, in the
    order of `env.agents`, padded with zeros to the largest agent. `env.observation_spaces` and
    `env.action_spaces` have each agent's own spaces. The info has:

    - done: `(envs,)`, whether the episode has ended. This alone triggers autoreset.
    - to_act: `(envs, agents)`, whose action the next step reads. The others' are ignored.
    - action_mask: `(envs, agents, actions)`, for discrete actions. It is never all false.
    - state: `(envs, ...)`, the reference's `state()`, with the option `state_info=True`.
    """
    facade, spec = _facade(env_type), resolve(task_id, options)
    if not spec.agents:
        raise ValueError(
            f"{task_id} is for one agent: use envpool2.make. "
            "list_all_envs(multi_agent=True) gives the tasks that have several"
        )
    return facade(PoolEnv(spec))


def make_either_kind(task_id: _Tasks, env_type: str = "gymnasium", **options: Any) -> Any:
    """`make` or `make_multi_agent`, whichever takes the task. For the package's own tools."""
    return _facade(env_type)(PoolEnv(resolve(task_id, options)))


def make_gymnasium(task_id: _Tasks, **options: Any) -> PoolEnv:
    """`make` with `env_type="gymnasium"`."""
    return make(task_id, "gymnasium", **options)


def make_gym(task_id: _Tasks, **options: Any) -> PoolEnv:
    """`make` with `env_type="gym"`, which is the same as "gymnasium"."""
    return make(task_id, "gym", **options)


def make_dm(task_id: _Tasks, **options: Any) -> "DmEnv":
    """`make` with `env_type="dm"`."""
    return make(task_id, "dm", **options)


def make_pure(task_id: str, **options: Any) -> "PureEnv":
    """Makes a task into pure JAX functions, whose state is a pytree of arrays.

    It takes the ids of `make` and of `make_multi_agent`, the keyword arguments of the task's
    reference environment, and these.

    Keyword Args:
        autoreset_mode: as for `make`, but "SameStep" by default.
        max_episode_steps: the task's by default; -1 for no limit.
        num_threads: 0, the default, means the CPUs that this process may use.
        params: values of `param_spec` by name, which every reset starts with.
        action_repeat: as for `make`.
        flatten_observation: as for `make`.
        frame_stack: as for `make`.
    """
    from envpool2._pure.env import PureEnv

    return PureEnv(task_id, options)


def make_spec(task_id: _Tasks, **options: Any) -> PoolSpec:
    """Checks the options of `make`, and gives the spaces without building a pool."""
    return PoolSpec(task_id, options)


@overload
def from_gymnasium(
    env_fn_or_id: _Source,
    env_type: Literal["gymnasium", "gym"] = ...,
    *,
    env_kwargs: Mapping[str, Any] | None = ...,
    info_keys: Iterable[str] = ...,
    strict: bool = ...,
    text_bytes: int | None = ...,
    state_bytes: int | None = ...,
    **options: Any,
) -> PoolEnv: ...
@overload
def from_gymnasium(
    env_fn_or_id: _Source,
    env_type: Literal["dm"],
    *,
    env_kwargs: Mapping[str, Any] | None = ...,
    info_keys: Iterable[str] = ...,
    strict: bool = ...,
    text_bytes: int | None = ...,
    state_bytes: int | None = ...,
    **options: Any,
) -> "DmEnv": ...
@overload
def from_gymnasium(
    env_fn_or_id: _Source,
    env_type: str,
    *,
    env_kwargs: Mapping[str, Any] | None = ...,
    info_keys: Iterable[str] = ...,
    strict: bool = ...,
    text_bytes: int | None = ...,
    state_bytes: int | None = ...,
    **options: Any,
) -> Any: ...
def from_gymnasium(
    env_fn_or_id: _Source,
    env_type: str = "gymnasium",
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    info_keys: Iterable[str] = (),
    strict: bool = False,
    text_bytes: int | None = None,
    state_bytes: int | None = None,
    **options: Any,
) -> Any:
    """Makes a pool of Python envs, which run in `num_threads` worker processes.

    They come from an id, a function for all envs, or a list with a function for each.

    It takes the pool's options of `make`, and these. With an id, others go to `gymnasium.make`.

    Keyword Args:
        env_kwargs: arguments for `gymnasium.make` or the functions, whatever their names.
        info_keys: the keys of the info to carry, or a dict of their dtypes.
        strict: makes an observation outside its space an error, not a warning.
        text_bytes: the size of a text in an observation or an action, as padded UTF-8.
        state_bytes: the room for an env in a row of `get_state`.
    """
    from envpool2._subprocess.pool import make_pool

    facade = _facade(env_type)
    own = {"strict": strict, "text_bytes": text_bytes, "state_bytes": state_bytes}
    is_for_dm_env = env_type == "dm"
    return facade(make_pool(env_fn_or_id, env_kwargs, info_keys, options, is_for_dm_env, **own))


def _facade(env_type: str) -> Callable[[PoolEnv], Any]:
    if env_type in ("gymnasium", "gym"):
        return lambda env: env
    if env_type != "dm":
        raise ValueError(unknown_name("env_type", env_type, ["gymnasium", "gym", "dm"]))
    if importlib.util.find_spec("dm_env") is None:
        raise ImportError(f'env_type="dm" needs dm_env: {install_command("dm")}')
    from envpool2._host.dm import DmEnv

    return DmEnv
