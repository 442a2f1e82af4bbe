"""Plays fixed scripts on saved rows and pickled pools, to compare today's build with a release.

A release runs these scripts once, and tests/stored/ keeps what it gave. So the scripts may not
change, and they use only the public interface of the first release.
"""

import ctypes
import ctypes.util
import functools
import hashlib
import lzma
import pickle
import platform
import random
from pathlib import Path

import jax
import numpy as np

import envpool2

STORED = Path(__file__).with_name("stored")
# A header names the format's version, so only what follows it is compared.
HEADER_BYTES = 48
SEED = 3
STEPS = 4


def read(path):
    return pickle.loads(lzma.decompress(path.read_bytes()))


def write(path, contents):
    """Fails if the file exists, since stored data is never rewritten."""
    with path.open("xb") as file:
        file.write(lzma.compress(pickle.dumps(contents, protocol=5)))


@functools.cache
def arithmetic():
    """Equal on two machines if they run the same MuJoCo binary and their libm rounds alike."""
    libm, digest = ctypes.CDLL(ctypes.util.find_library("m")), hashlib.sha256()
    draw = random.Random(0).random
    # Two builds of one libm may differ in fewer than one result in a thousand.
    points = [8 * draw() for _ in range(20_000)]
    for name in ("sin", "cos", "exp", "log", "tanh", "pow", "atan2"):
        for suffix, real in (("", ctypes.c_double), ("f", ctypes.c_float)):
            others = [0.7] if name in ("pow", "atan2") else []
            function = ctypes.CFUNCTYPE(real, real, *[real] * len(others))((name + suffix, libm))
            digest.update(np.array([function(x, *others) for x in points]).tobytes())
    return f"{platform.machine()} {digest.hexdigest()}"


def actions_for(space, steps, rows, seed):
    """From Python's generator, whose stream is fixed for good, unlike that of `space.sample`."""
    draw = random.Random(seed).random
    shape = (steps, rows, *space.shape)
    shares = np.reshape([draw() for _ in range(np.prod(shape))], shape)
    if hasattr(space, "n"):
        return (shares * space.n).astype(np.int64)
    low, high = (np.clip(bound.astype(float), -2, 2) for bound in (space.low, space.high))
    return (low + (high - low) * shares).astype(space.dtype)


def arrays_in(tree, path=""):
    """Copies of all arrays of a nest of results, by their path."""
    if hasattr(tree, "_asdict"):
        tree = tree._asdict()
    if isinstance(tree, tuple | list) or getattr(tree, "dtype", None) == np.dtype(object):
        tree = dict(enumerate(tree))
    if isinstance(tree, dict):
        parts = [arrays_in(value, f"{path}/{key}") for key, value in tree.items()]
        return {name: array for part in parts for name, array in part.items()}
    return {} if tree is None else {path: np.array(tree)}


def digest_of(array):
    """Stands for an array that is too large to keep."""
    return f"{array.dtype} {array.shape} {hashlib.sha256(array.tobytes()).hexdigest()}"


def bodies_of(env):
    return env.get_state()[:, HEADER_BYTES:]


def go_on(env, actions):
    """The results of a step with each action, and of the resets that disabled autoreset needs."""
    results = []
    for action in actions:
        results.append(env.step(action))
        ended = results[-1][2] | results[-1][3]
        if env.metadata["autoreset_mode"].value == "Disabled" and ended.any():
            results.append(env.reset(options={"reset_mask": ended}))
    return results


def row_after(task_id, options, lead_in):
    """The row of a seeded env after `lead_in` steps."""
    with envpool2.make(task_id, seed=SEED, **options) as env:
        env.reset()
        go_on(env, actions_for(env.single_action_space, lead_in, rows=1, seed=0))
        return env.get_state()[0]


def play_row(task_id, options, row, actions=None):
    """What follows when a pool that was never reset, with default parameters, loads `row`."""
    options = {name: value for name, value in options.items() if name != "params"}
    with envpool2.make(task_id, **options) as env:
        if actions is None:
            actions = actions_for(env.single_action_space, STEPS, rows=1, seed=1)
        seen = {"loaded": env.set_state(row[None]), "params": env.get_params()}
        saved_again = bodies_of(env)[0]
        assert saved_again.tobytes() == row[HEADER_BYTES:].tobytes(), "saving again changed the row"
        seen["steps"] = go_on(env, actions)
        seen["bodies"] = bodies_of(env)
        # Only a new episode shows the generator of a task without chance in its steps.
        seen["reset"] = env.reset()
    return arrays_in(seen)


def play_pool(pickled, script):
    """What follows when a pickled pool is loaded and run by one of the scripts below."""
    env = pickle.loads(pickled)
    seen = {"params": env.get_params(), "sizes": (env.num_envs, env.batch_size)}
    seen["results"] = _SCRIPTS[script](env)
    seen["bodies"] = bodies_of(env)
    env.close()
    return arrays_in(seen)


def _step_all(env):
    return go_on(env, actions_for(env.single_action_space, STEPS, env.num_envs, seed=1))


def _reset_and_step_all(env):
    return [env.reset(), *_step_all(env)]


def _step_half_and_reset(env):
    half = np.arange(env.num_envs // 2)
    (action,) = actions_for(env.single_action_space, 1, len(half), seed=1)
    return [env.step(action, env_id=half), env.reset(), *_step_all(env)]


def _receive_and_go_on(env):
    """The last batch awaits its actions, and all other envs have results pending.

    One batch is in flight at a time, so that the order of the results is fixed.
    """
    batches = env.num_envs // env.batch_size
    actions = iter(actions_for(env.single_action_space, 1 + 2 * batches, env.batch_size, seed=1))
    env.send(next(actions))
    results = [env.recv() for _ in range(batches)]
    for turn in range(2 * batches):
        *_, terminated, truncated, info = results[turn]
        ended = info["env_id"][terminated | truncated]
        if env.metadata["autoreset_mode"].value == "Disabled" and len(ended):
            env.reset(env_id=ended)
        results.append(env.step(next(actions), env_id=info["env_id"]))
    return results


def _step_with_dm_env(env):
    """Zero is an action of every task. A pool that was never reset resets at its first step."""
    spec = env.action_spec()
    action = np.zeros((env.num_envs, *spec.shape), spec.dtype)
    described = jax.tree.map(lambda each: each.generate_value(), env.observation_spec())
    return [described, *(env.step(action) for _ in range(STEPS))]


_SCRIPTS = {
    "step": _step_all,
    "reset": _reset_and_step_all,
    "half": _step_half_and_reset,
    "recv": _receive_and_go_on,
    "dm": _step_with_dm_env,
}


def has_same_bits_here(recording):
    """`arithmetic` is None for a task that uses neither libm nor MuJoCo."""
    return recording["arithmetic"] is None or recording["arithmetic"] == arithmetic()


def assert_as_recorded(seen, recording):
    """Today's results may have more arrays than the release's, such as a new info key."""
    exact = has_same_bits_here(recording)
    for path, expected in recording["seen"].items():
        assert path in seen, f"{path} is missing"
        got = seen[path]
        if isinstance(expected, str):
            assert digest_of(got) == expected, path
            continue
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), path
        if exact or path.startswith("/params"):
            np.testing.assert_array_equal(got, expected, err_msg=path)
            assert got.tobytes() == expected.tobytes(), f"{path} differs in the sign of a zero"
        elif path != "/bodies":  # Raw bytes have no distance.
            _assert_close(got, expected, path)


def _assert_close(got, expected, path):
    """Allows for another rounding inside libm or MuJoCo, over a few steps.

    MuJoCo's solver stops within 1e-8 of its solution, so one iteration more or fewer moves a
    float64 by about that share of the largest value. Box2D computes in float32, whose last bit is
    1e-7. In an image such a change can only move an edge across a pixel's centre.
    """
    if got.dtype.kind == "f":
        share = 1e-5 if got.dtype == np.float32 else 1e-6
        allowed = share * max(1, np.abs(expected).max(initial=0))
        np.testing.assert_allclose(got, expected, rtol=0, atol=allowed, err_msg=path)
    else:
        is_image = got.dtype == np.uint8 and got.ndim >= 3
        assert np.mean(got != expected) <= (1e-3 if is_image else 0), path


def released_row(recording):
    """Also checks that a seeded run still reaches that row, where the bits allow it."""
    header, body = recording["header"], recording["body"]
    if recording["lead_in"] is not None and has_same_bits_here(recording):
        arguments = recording["task_id"], recording["options"], recording["lead_in"]
        today = row_after(*arguments)[HEADER_BYTES:]
        expected = body if isinstance(body, str) else digest_of(body)
        assert digest_of(today) == expected, "a seeded run saves other bytes than the release did"
        body = today
    return np.concatenate([header, body])


def check_row(recording):
    task_id, row = recording["task_id"], released_row(recording)
    seen = play_row(task_id, recording["options"], row, recording["actions"])
    assert_as_recorded(seen, recording)
    if recording["fits_defaults"] is not None:
        assert fits_defaults(task_id, recording["options"], row) == recording["fits_defaults"]


def fits_defaults(task_id, options, row):
    """Whether a pool with the task's own options at their defaults takes the row."""
    kept = {
        name: options[name] for name in options.keys() & {"autoreset_mode", "max_episode_steps"}
    }
    with envpool2.make(task_id, **kept) as env:
        try:
            env.set_state(row[None])
        except ValueError as error:
            assert "other options" in str(error)
            return False
    return True


def check_pool(recording):
    assert_as_recorded(play_pool(recording["pickle"], recording["script"]), recording)
