"""A Go1 that is to follow a commanded velocity: MuJoCo-v0 for the physics, JAX for the rest."""

import importlib.util
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

import envpool2

EPISODE_STEPS = 500
STEP_SECONDS = 0.02
# Forwards and sideways in m/s, and turning in rad/s.
FASTEST = np.array([1.0, 0.5, 1.0], np.float32)
_FEET = ("FR", "FL", "RR", "RL")
_FOOT_RADIUS = 0.023
# In a trot, diagonal feet rise together.
_PHASES = np.array([0, np.pi, np.pi, 0], np.float32)
_STRIDES_PER_SECOND = 2
_SENSORS = ("gyro", "local_linvel")
_STEPS_OF_A_COMMAND = 125
# Each episode scales these by up to this much, either way.
_SPREADS = {"body_mass": 0.15, "geom_friction": 0.4, "dof_armature": 0.2, "dof_frictionloss": 0.3}


def go1() -> mujoco.MjSpec:
    """MuJoCo Playground's model, without the meshes, which its package lacks."""
    package = importlib.util.find_spec("mujoco_playground")
    if package is None or package.origin is None:
        raise ImportError("the robot comes from a package: pip install --no-deps playground==0.2.0")
    folder = Path(package.origin).parent / "_src/locomotion/go1/xmls"
    spec = mujoco.MjSpec.from_file(str(folder / "scene_mjx_feetonly_flat_terrain.xml"))
    for geom in spec.geoms:
        geom.group = 0  # Shows the plain shapes.
        if geom.type == mujoco.mjtGeom.mjGEOM_MESH:
            spec.delete(geom)
    # Without sensors of force or acceleration, an observation takes only kinematics.
    for unused in [*spec.meshes, *(each for each in spec.sensors if each.name not in _SENSORS)]:
        spec.delete(unused)
    # The model cuts its solver short for MJX's sake. Ours need not.
    spec.option.iterations, spec.option.ls_iterations = 100, 50
    return spec


class State(NamedTuple):
    """A row for each env."""

    handle: jax.Array
    physics: dict[str, jax.Array]
    steps: jax.Array
    command: jax.Array
    last_action: jax.Array


class Task:
    def __init__(self, num_envs: int, **options: Any) -> None:
        self.pool = envpool2.make(
            "MuJoCo-v0",
            num_envs=num_envs,
            model=go1(),
            frame_skip=5,
            keyframe="home",
            observe=["qpos", "qvel", "sensordata", "site_xpos", "site_xmat"],
            extra_params=["dof_armature", "dof_frictionloss"],
            autoreset_mode="Disabled",
            on_error="truncate",
            **options,
        )
        self._x, self._model = self.pool.xla(), self.pool.model
        self._num_envs = num_envs
        self._home = self._model.key("home").ctrl.astype(np.float32)
        self._feet = np.array([self._model.site(name).id for name in _FEET])
        self.action_size = self._model.nu

    def start(self, key: jax.Array) -> State:
        handle, (physics, _) = self._x.reset(self._x.handle)
        rows = self._num_envs
        command, action = jnp.zeros((rows, 3)), jnp.zeros((rows, self.action_size))
        state = State(handle, physics, jnp.zeros(rows, int), command, action)
        return self.restart(state, jnp.ones(rows, bool), key)

    def restart(self, state: State, mask: jax.Array, key: jax.Array) -> State:
        """New episodes where `mask` is true, each with its own physics and command."""
        command_key, *keys = jax.random.split(key, 1 + len(_SPREADS))
        params = {}
        for (name, spread), own_key in zip(_SPREADS.items(), keys, strict=True):
            usual = getattr(self._model, name)
            noise = jax.random.uniform(own_key, (self._num_envs, *usual.shape), minval=-1)
            params[name] = usual * (1 + spread * noise)
        handle = self._x.set_params(state.handle, params, mask)
        handle, (physics, _) = self._x.reset(handle, mask=mask)
        return State(
            handle,
            physics,
            steps=jnp.where(mask, 0, state.steps),
            command=self._commands(state, mask, command_key),
            last_action=jnp.where(mask[:, None], 0, state.last_action),
        )

    def step(
        self, state: State, action: jax.Array, key: jax.Array
    ) -> tuple[State, jax.Array, jax.Array, jax.Array]:
        """Gives the state, the reward, whether the robot fell, and whether the episode is over."""
        push_key, command_key = jax.random.split(key)
        handle = self._push(state, push_key)
        handle, (physics, _, _, failed, _) = self._x.step(handle, self._home + 0.4 * action)
        after = State(handle, physics, state.steps + 1, state.command, action)
        # Only the feet collide, so a robot that falls sinks into the floor.
        fell = (self._up(after)[:, 2] < 0.5) | (physics["qpos"][:, 2] < 0.15)
        reward = self._reward(state, after)
        is_due = after.steps % _STEPS_OF_A_COMMAND == 0
        after = after._replace(command=self._commands(after, is_due, command_key))
        return after, reward, fell, fell | failed | (after.steps >= EPISODE_STEPS)

    def observe(self, state: State) -> jax.Array:
        """Each part is scaled to about one."""
        physics, phase = state.physics, self._phase(state)
        parts = [
            self._sensor(state, "local_linvel"),
            self._sensor(state, "gyro") / 2,
            3 * self._up(state)[:, :2],
            3 * (physics["qpos"][:, 7:] - self._home),
            physics["qvel"][:, 6:] / 8,
            state.last_action,
            2 * state.command,
            jnp.sin(phase),
            jnp.cos(phase),
        ]
        return jnp.concatenate(parts, axis=1)

    def error(self, state: State) -> jax.Array:
        """The trunk's velocity less the commanded one."""
        linear, angular = self._sensor(state, "local_linvel"), self._sensor(state, "gyro")
        return jnp.concatenate([linear[:, :2], angular[:, 2:]], axis=1) - state.command

    def _commands(self, state: State, mask: jax.Array, key: jax.Array) -> jax.Array:
        """New ones where `mask` is true."""
        drawn = FASTEST * jax.random.uniform(key, state.command.shape, minval=-1)
        return jnp.where(mask[:, None], drawn, state.command)

    def _push(self, state: State, key: jax.Array) -> jax.Array:
        """Every three seconds, up to 30 N on the trunk for a fifth of a second."""
        begins, ends = state.steps % 150 == 100, state.steps % 150 == 110
        force = 30 * jax.random.uniform(key, (self._num_envs, 2), minval=-1) * begins[:, None]
        wrenches = jnp.zeros((self._num_envs, self._model.nbody, 6))
        wrenches = wrenches.at[:, self._model.body("trunk").id, :2].set(force)
        return self._x.set_fields(state.handle, {"xfrc_applied": wrenches}, begins | ends)[0]

    def _reward(self, before: State, state: State) -> jax.Array:
        physics, error = state.physics, jnp.square(self.error(state))
        tracking = 1.5 * jnp.exp(-4 * error[:, :2].sum(1)) + 0.7 * jnp.exp(-4 * error[:, 2])
        feet, last_feet = (each.physics["site_xpos"][:, self._feet] for each in (state, before))
        lift = 0.08 * jnp.maximum(jnp.sin(self._phase(state) + _PHASES), 0)
        gait = jnp.exp(-200 * jnp.square(feet[..., 2] - _FOOT_RADIUS - lift).sum(1))
        slip = jnp.square((feet - last_feet)[..., :2] / STEP_SECONDS).sum(2) * (lift == 0)
        costs = (
            0.1 * slip.sum(1)
            + 5 * jnp.square(self._up(state)[:, :2]).sum(1)
            + 0.5 * jnp.square(physics["qvel"][:, 2])
            + 0.1 * jnp.square(physics["qpos"][:, 7:] - self._home).sum(1)
            + 0.02 * jnp.square(state.last_action - before.last_action).sum(1)
        )
        # With a sum in place of the product, it learns to slide along on trembling legs.
        # The reward is never negative, or it would pay to fall.
        return jnp.maximum(gait * (1 + tracking) - costs, 0)

    def _phase(self, state: State) -> jax.Array:
        return 2 * np.pi * _STRIDES_PER_SECOND * STEP_SECONDS * state.steps[:, None]

    def _up(self, state: State) -> jax.Array:
        """The world's z axis as the trunk sees it."""
        return state.physics["site_xmat"][:, self._model.site("imu").id, 6:]

    def _sensor(self, state: State, name: str) -> jax.Array:
        sensor = self._model.sensor(name)
        return state.physics["sensordata"][:, sensor.adr[0] :][:, : sensor.dim[0]]
