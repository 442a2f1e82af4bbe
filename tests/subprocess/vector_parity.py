"""Runs from_gymnasium beside Gymnasium's SyncVectorEnv, on the host and inside jit."""

import jax
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

import envpool2

POOL_KEYS = ("env_id", "elapsed_step", "episode_return")


def as_text(padded):
    return np.asarray(padded).tobytes().rstrip(b"\0").decode()


def assert_equal(ours, theirs, where, *, narrowed=False):
    """`narrowed` allows the 32 bits of jit without x64."""
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), where
        for key in theirs:
            assert_equal(ours[key], theirs[key], f"{where}[{key!r}]", narrowed=narrowed)
    elif isinstance(theirs, str):
        assert (ours if isinstance(ours, str) else as_text(ours)) == theirs, where
    elif theirs is None:
        assert ours is None, where
    elif isinstance(theirs, tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for i, (mine, value) in enumerate(zip(ours, theirs, strict=True)):
            if value is None and not isinstance(theirs, tuple):  # Absent, as the mask says too.
                assert mine is None or not np.any(mine), where
            else:
                assert_equal(mine, value, f"{where}[{i}]", narrowed=narrowed)
    else:
        expected = np.asarray(theirs)
        if narrowed:
            expected = expected.astype(jax.dtypes.canonicalize_dtype(expected.dtype))
        np.testing.assert_array_equal(np.asarray(ours), expected, where, strict=True)


def assert_same_info(ours, theirs, keys, where):
    """Takes the reference's `keys` alone. A clock's reading cannot be compared."""

    def carried(info):
        kept = {key: info[key] for key in info if key.removeprefix("_") in keys}
        if "episode" in kept:
            kept["episode"] = kept["episode"] | {"t": kept["episode"]["t"] > 0}
        return kept

    ours_alone = {*POOL_KEYS, "final_obs", "final_info"}
    assert {key.removeprefix("_") for key in ours} <= {*keys, *ours_alone}, where
    assert_equal(carried(ours), carried(theirs), where)
    assert ("final_info" in ours) == ("final_info" in theirs), where
    if "final_info" in theirs:
        assert_equal(ours["_final_info"], theirs["_final_info"], where)
        assert_same_info(ours["final_info"], theirs["final_info"], keys, f"{where}, final")


def assert_same_final_obs(ours, theirs, space, where):
    """The reference keeps what the env gave, and the pool gives it in the form of the space."""
    for mine, given in zip(ours.get("final_obs", ()), theirs.get("final_obs", ()), strict=True):
        if given is None:
            assert mine is None, where
        else:
            batch = concatenate(space, [given], create_empty_array(space, 1))
            assert_equal(jax.tree.map(lambda leaf: leaf[None], mine), batch, f"{where}, final_obs")


def assert_same_numbers(ours, theirs, where):
    """Inside jit, info has the numbers that the pool knew of at its start, and 0 where absent."""
    for key, values in ours.items():
        if key in (*POOL_KEYS, "final_obs", "final_info", "t"):
            continue
        if isinstance(values, dict):
            assert_same_numbers(values, theirs.get(key, {}), f"{where}[{key!r}]")
        else:
            expected = np.zeros_like(values)
            for row in np.flatnonzero(theirs.get(f"_{key}", [])):
                expected[row] = theirs[key][row]
            np.testing.assert_array_equal(values, expected, f"{where}[{key!r}]")


def compare(
    make_env,
    mode,
    *,
    source=None,
    info_keys=(),
    reset_options=None,
    steps=25,
    min_episodes=3,
    num_envs=3,
    num_threads=2,
    **options,
):
    """The pool is made from `source` if that is given. Gives the last info of the jitted run."""
    reference = SyncVectorEnv([make_env] * num_envs, autoreset_mode=mode)
    options |= {"num_envs": num_envs, "num_threads": num_threads, "autoreset_mode": mode}
    with envpool2.from_gymnasium(source or make_env, info_keys=info_keys, **options) as env:
        assert env.action_space == reference.action_space
        if not any(isinstance(leaf, str) for leaf in jax.tree.leaves(sample_of(reference))):
            assert env.observation_space == reference.observation_space
        env.action_space.seed(0)
        actions = [env.action_space.sample() for _ in range(steps)]
        episodes = _compare_on_host(env, reference, actions, info_keys, reset_options)
        assert episodes >= min_episodes
        info = _compare_inside_jit(env, reference, actions)
    reference.close()
    return info


def sample_of(reference):
    return reference.single_observation_space.sample()


def _compare_on_host(env, reference, actions, keys, options):
    ours, theirs = (each.reset(seed=1, options=options) for each in (env, reference))
    assert_equal(ours[0], theirs[0], "reset")
    assert_same_info(ours[1], theirs[1], keys, "reset")
    episodes = 0
    for step, action in enumerate(actions):
        ours, theirs, where = env.step(action), reference.step(action), f"step {step}"
        assert_equal(ours[:4], theirs[:4], where)
        assert_same_info(ours[4], theirs[4], keys, where)
        assert_same_final_obs(ours[4], theirs[4], reference.single_observation_space, where)
        ended = theirs[2] | theirs[3]
        episodes += ended.sum()
        if reference.autoreset_mode == AutoresetMode.DISABLED and ended.any():
            ours, theirs = (each.reset(options={"reset_mask": ended}) for each in (env, reference))
            assert_equal(ours[0], theirs[0], f"reset after {where}")
    return episodes


def _in_32_bits(action):
    """The values that jit without x64 can pass."""
    return action.astype(np.float32).astype(action.dtype) if action.dtype == float else action


def _compare_inside_jit(env, reference, actions):
    x, is_manual = env.xla(), reference.autoreset_mode == AutoresetMode.DISABLED

    def step(handle, action):
        handle, results = x.step(handle, action)
        if is_manual:
            handle, _ = x.reset(handle, mask=results[2] | results[3])
        return handle, results

    actions = jax.tree.map(_in_32_bits, actions)
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *actions)
    handle, (obs, _) = x.reset(x.handle, 5)
    assert_equal(obs, reference.reset(seed=5)[0], "jitted reset", narrowed=True)
    results = jax.device_get(jax.jit(lambda h: jax.lax.scan(step, h, stacked))(handle)[1])
    for i, action in enumerate(actions):
        ours, theirs = jax.tree.map(lambda leaf, i=i: leaf[i], results), reference.step(action)
        assert_equal(ours[:4], theirs[:4], f"jitted step {i}", narrowed=True)
        assert_same_numbers(ours[4], theirs[4], f"jitted step {i}")
        if is_manual and (ended := theirs[2] | theirs[3]).any():
            reference.reset(options={"reset_mask": ended})
    return ours[4]
