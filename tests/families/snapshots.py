"""Checks of saved states that several families share."""

import numpy as np

import envpool2
from envpool2._host.vector_env import host_pool
from envpool2._registry.families import resolve
from envpool2._spec.identity import Identity


def places_of_fields(env):
    """By the path of each named field, where its bytes are in a row."""
    return {
        path: offset + np.arange(np.empty(shape, dtype).nbytes)
        for (path, dtype, shape, *_), offset, _ in host_pool(env).spec.task.state_fields()
    }


def assert_defaults_count_as_not_given(task_id):
    spec, nothing_set = resolve(task_id, {}), Identity({}, {}).digest()
    assert spec.identity().digest() == nothing_set
    again = resolve(task_id, spec.options)
    assert again.options == spec.options
    assert again.identity().digest() == nothing_set


def pcg64(seed):
    """The fields of a snapshot that `np.random.PCG64(seed)` would have."""
    state = np.random.PCG64(seed).state["state"]
    return {
        "generator/state": state["state"].to_bytes(16, "little"),
        "generator/increment": state["inc"].to_bytes(16, "little"),
    }


def numpy_generator(seed):
    return pcg64(seed) | {"generator/spare": bytes(4), "generator/has_spare": bytes(1)}


def assert_a_seed_replaces_the_stream_alone(task_id, fields_of_seed=numpy_generator, **options):
    """Four clones get the seeds 7, 7, 8 and none. Only the first two must go on alike."""
    env = envpool2.make(task_id, num_envs=4, seed=0, **options)
    env.reset()
    env.action_space.seed(0)
    env.step(env.action_space.sample())
    clones = env.get_state([0]).repeat(4, axis=0)
    env.set_state(clones)
    env.set_state(clones[:3], env_id=[0, 1, 2], seed=[7, 7, 8])

    places = places_of_fields(env)
    first = min(each[0] for each in places.values())
    for row, expected, seed in zip(env.get_state(), clones, [7, 7, 8], strict=False):
        for path, values in fields_of_seed(seed).items():
            expected[places[path]] = list(values)
        np.testing.assert_array_equal(row[first:], expected[first:])

    paths = [b""] * 4
    for _ in range(60):
        obs = env.step(env.action_space.sample()[[0] * 4])[0]
        parts = obs.values() if isinstance(obs, dict) else obs if isinstance(obs, tuple) else [obs]
        paths = [path + b"".join(x[i].tobytes() for x in parts) for i, path in enumerate(paths)]
    assert paths[0] == paths[1]
    assert len(set(paths)) == 3
