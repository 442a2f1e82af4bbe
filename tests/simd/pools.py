"""Compares the two engines through pools, one step at a time from the same states."""

import dataclasses

import gymnasium
import mujoco
import numpy as np

import envpool2
from envpool2.envs import dmc
from envpool2.envs import mujoco as gymnasium_tasks
from simd.stepping import exactly_solved

TASKS = sorted([*gymnasium_tasks.FAMILY.task_ids(), *dmc.FAMILY.task_ids()])
# The start of each id that the engine refuses, and the reason that it gives.
REFUSED = {
    "Pusher": "capsule-cylinder collisions",
    "Dog": "noslip",
    "HumanoidCMU": "ellipsoid collisions",
    "ManipulatorInsertPeg": "box collisions",
    "Stacker": "collisions",
    "QuadrupedEscape": "collisions",
    "QuadrupedFetch": "collisions",
}
COVERED = [task for task in TASKS if not task.startswith(tuple(REFUSED))]


def uses_pgs(task_id):
    return task_id.startswith(("Humanoid-", "HumanoidStandup-"))


def flat(tree):
    """One row of numbers for each env."""
    if isinstance(tree, dict | tuple):
        parts = tree.values() if isinstance(tree, dict) else tree
        rows = [flat(part) for part in parts if not isinstance(part, dict) or part]
        return np.concatenate(rows, axis=1)
    return np.asarray(tree, np.float64).reshape(len(tree), -1)


def draw_actions(pool, rng, step):
    """A third of the envs act at random, a third at their limits, and a third hardly at all."""
    space = pool.single_action_space
    reach = np.minimum(space.high, 1e3) if space.high.max() < 1e9 else np.ones(space.shape)
    shape = (pool.num_envs, *space.shape)
    held = np.random.default_rng(step // 8).choice([-1, 1], shape)
    kind = np.arange(pool.num_envs)[:, None] % 3
    choices = [rng.uniform(-1, 1, shape), held, rng.uniform(-0.05, 0.05, shape)]
    return (reach * np.choose(kind, choices)).astype(space.dtype)


def reference_model(task_id):
    """With the time steps in an env step."""
    if task_id in gymnasium_tasks.FAMILY.task_ids():
        env = gymnasium.make(task_id).unwrapped
        return env.model, env.frame_skip
    from dm_control import suite

    env = suite.load(*dmc.FAMILY.suite_names(task_id))
    # FingerSpin sets its damping here.
    env.reset()
    return env.physics.model.ptr, round(env.control_timestep() / env.physics.timestep())


@dataclasses.dataclass
class Errors:
    """The largest absolute error of each step."""

    state: np.ndarray
    # Of observations, rewards, flags and info, relative to 1 plus the size of the number.
    results: np.ndarray
    # Of the state, against Newton's method at a tolerance of 1e-14.
    exact_state: np.ndarray
    # Of libmujoco's own step with the stock model, against that.
    stock_state: np.ndarray
    # Of the steps whose exact_state is above 1e-9, against Newton's method with no tolerance.
    settled_state: np.ndarray
    touched: set


def state_after(model, data, start, substeps):
    for name, values in start.items():
        getattr(data, name)[:] = values
    mujoco.mj_step(model, data, substeps)
    return np.r_[data.qpos, data.qvel]


def compare(task_id, *, num_envs, steps, exactly=False, params=None, **options):
    """libmujoco's pool leads, and the SIMD engine takes each step from its state."""
    leader = envpool2.make(task_id, num_envs=num_envs, seed=0, num_threads=1, **options)
    follower = envpool2.make(task_id, num_envs=num_envs, num_threads=1, engine="simd", **options)
    if params:
        leader.set_params(params(leader))
    leader.reset()
    if exactly:
        model, substeps = reference_model(task_id)
        model, settled_model = exactly_solved(model), exactly_solved(model, tolerance=0)
        data = mujoco.MjData(model)
    rng, ended, errors = (
        np.random.default_rng(0),
        np.zeros(num_envs, bool),
        Errors([], [], [], [], [], set()),
    )
    for step in range(steps):
        follower.set_state(leader.get_state())
        before, actions = (
            leader.get_fields(["qpos", "qvel", "act"]),
            draw_actions(leader, rng, step),
        )
        theirs, ours = leader.step(actions), follower.step(actions)
        their_state, our_state = (flat(x.get_fields(["qpos", "qvel"])) for x in (leader, follower))
        assert ours[4].keys() == theirs[4].keys()
        relative = np.abs(flat(ours) - flat(theirs)) / (1 + np.abs(flat(theirs)))
        errors.results.extend(relative.max(axis=1)[~ended])
        errors.state.extend(np.abs(our_state - their_state).max(axis=1)[~ended])
        for env in np.flatnonzero(~ended) if exactly else ():
            start = {name: values[env] for name, values in (before | {"ctrl": actions}).items()}
            exact = state_after(model, data, start, substeps)
            errors.exact_state.append(np.abs(exact - our_state[env]).max())
            errors.stock_state.append(np.abs(exact - their_state[env]).max())
            errors.touched |= {
                tuple(sorted(model.geom_type[x].tolist())) for x in data.contact.geom
            }
            if errors.exact_state[-1] > 1e-9:
                settled = state_after(settled_model, mujoco.MjData(model), start, substeps)
                errors.settled_state.append(np.abs(settled - our_state[env]).max())
        ended = theirs[2] | theirs[3]
    return errors
