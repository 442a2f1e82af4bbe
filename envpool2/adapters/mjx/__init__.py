"""`mjx.step` and `mjx.forward` on envpool2's physics, for MJX's own `Model` and `Data`."""

import contextlib
import functools
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from mujoco import mjx

import envpool2
from envpool2._spec.names import unknown_name
from envpool2.adapters.mjx._model import translate

__all__ = ["forward", "installed", "step"]

_ADVANCED = ("time", "qpos", "qvel", "act", "qacc_warmstart")
_INPUTS = ("ctrl", "qfrc_applied", "xfrc_applied", "eq_active", "mocap_pos", "mocap_quat")
# All that MuJoCo Playground's envs read.
_USUAL = (
    *("qacc", "sensordata", "xpos", "xquat", "xmat", "xipos", "xanchor", "geom_xpos", "geom_xmat"),
    *("site_xpos", "site_xmat", "subtree_com", "actuator_force", "qfrc_actuator"),
)
# All public fields that mjx.forward computes.
_DERIVED = (
    *_USUAL,
    *("act_dot", "ximat", "xaxis", "ten_length", "cam_xpos", "cam_xmat", "cvel", "cdof"),
    *("cdof_dot", "qfrc_bias", "qfrc_gravcomp", "qfrc_fluid", "qfrc_passive", "actuator_length"),
    *("qfrc_smooth", "qacc_smooth", "qfrc_constraint"),
)
_ENGINES = ("mujoco", "simd", "auto")


def step(
    m: mjx.Model,
    d: mjx.Data,
    *,
    engine: str = "mujoco",
    fields: Iterable[str] | None = None,
    steps: int = 1,
) -> mjx.Data:
    """As `mjx.step`. The derived fields of `Data` that are not among `fields` become NaN.

    By default those are all of them on libmujoco, and else the ones that Playground reads.
    Several `steps` in one call are faster than a loop, since only the last computes those fields.
    """
    if not isinstance(steps, int | np.integer) or steps < 1:
        raise ValueError(f"steps must be a positive int that is not traced, got {steps!r}")
    return _simulate(m, d, steps=int(steps), engine=engine, fields=_checked(engine, fields))


def forward(
    m: mjx.Model, d: mjx.Data, *, engine: str = "mujoco", fields: Iterable[str] | None = None
) -> mjx.Data:
    """As `mjx.forward`, with the options of `step`."""
    return _simulate(m, d, steps=0, engine=engine, fields=_checked(engine, fields))


@contextlib.contextmanager
def installed(*, engine: str = "mujoco", fields: Iterable[str] | None = None) -> Iterator[None]:
    """Inside, `mujoco.mjx.step` and `forward` are these, for all threads.

    What counts is when a function is traced: once jitted, it keeps the physics that it saw.
    """
    options: dict[str, Any] = {"engine": engine, "fields": _checked(engine, fields)}
    places: list[Any] = [(mjx, "step", step), (mjx, "forward", forward)]
    if playground := sys.modules.get("mujoco_playground._src.mjx_env"):
        places.append((playground, "step", _hold_action))
    with contextlib.ExitStack() as stack:
        for module, name, ours in places:
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, functools.partial(ours, **options))
        yield


def _hold_action(
    model: mjx.Model, data: mjx.Data, action: jax.Array, n_substeps: int = 1, **options: Any
) -> mjx.Data:
    """Playground's loop over `mjx.step`, as one call."""
    return step(model, data.replace(ctrl=action), steps=n_substeps, **options)


def _checked(engine: str, fields: Iterable[str] | None) -> tuple[str, ...]:
    if engine not in _ENGINES:
        raise ValueError(unknown_name("engine", engine, _ENGINES))
    if fields is None:
        return _DERIVED if engine == "mujoco" else _USUAL
    if isinstance(fields, str):
        raise TypeError(f"fields must be a list of names, such as [{fields!r}]")
    names = tuple(fields)
    for name in names:
        if name not in _DERIVED:
            raise ValueError(unknown_name("derived field", name, _DERIVED))
    return names


def _simulate(
    model: mjx.Model, data: mjx.Data, *, steps: int, engine: str, fields: tuple[str, ...]
) -> mjx.Data:
    if not isinstance(model, mjx.Model) or not isinstance(data, mjx.Data):
        given = f"{type(model).__name__} and {type(data).__name__}"
        raise TypeError(f"expected an mjx.Model and an mjx.Data, got {given}")
    if model.impl != mjx.Impl.JAX:
        raise ValueError('the model must be made by mjx.put_model(..., impl="jax")')
    if data.qpos.shape != (model.nq,):
        raise ValueError(
            f"qpos has shape {data.qpos.shape}, expected {(model.nq,)}: for a batch, use jax.vmap"
        )

    def present(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if np.size(getattr(data, name)))

    compiled, traced = translate(model)
    state = {name: getattr(data, name) for name in present((*_ADVANCED, *_INPUTS))}
    observed = present((*_ADVANCED, *fields) if steps else fields)
    changes = {
        name: jnp.full_like(getattr(data, name), jnp.nan) for name in _DERIVED if name not in fields
    }
    if observed:
        names = {"state": tuple(state), "varying": tuple(traced), "observe": observed}
        float32 = all(jnp.result_type(getattr(data, name)) == np.float32 for name in observed)
        env, nothing = _function(
            model=compiled, steps=steps, engine=engine, float32=float32, **names
        )
        _, (results, *_) = env.step(nothing, state | traced)
        for name, values in results.items():
            before = jnp.asarray(getattr(data, name))
            changes[name] = values.reshape(before.shape).astype(before.dtype)
    return data.replace(**changes)


@functools.lru_cache(maxsize=64)
def _function(**options: Any) -> tuple[Any, Any]:
    """A pure env that keeps nothing, and its one state. See envs/robot/step_function.cc."""
    try:
        env = envpool2.make_pure("_MuJoCoStep", autoreset_mode="Disabled", **options)
    except ValueError as error:
        raise ValueError(str(error).removeprefix("_MuJoCoStep: ")) from None
    with jax.ensure_compile_time_eval():
        return env, jax.tree.map(np.asarray, env.reset(seed=0)[0])
