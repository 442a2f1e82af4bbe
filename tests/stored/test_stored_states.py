"""States that a release has saved load in every later one.

The files of tests/stored/ are never rewritten. To add those of a new family or format version,
run this file as a script: it writes only what is missing.
"""

import gzip
import pickle
from pathlib import Path

import jax
import numpy as np
import pytest
import samples

import envpool2

STORED = Path(__file__).parent
OPTIONS = {"max_episode_steps": 8}


def path_of(task_id):
    return STORED / "v1" / f"{task_id.replace('/', '-')}.npz"


def continuation(env, actions):
    """Sums, which keep the files small."""
    results = [env.step(action)[:4] for action in actions]
    return np.array([[np.sum(leaf, dtype=float) for leaf in jax.tree.leaves(r)] for r in results])


@samples.each_task
def test_a_stored_row_loads_and_goes_on(task_id):
    stored = np.load(path_of(task_id))
    env = envpool2.make(task_id, **OPTIONS)
    env.set_state(stored["state"])
    np.testing.assert_array_equal(env.get_state(), stored["state"])
    # The C library's last bits may differ between machines.
    np.testing.assert_allclose(continuation(env, stored["actions"]), stored["sums"], 1e-4, 1e-6)


def test_a_stored_pickle_loads_and_goes_on():
    env, expected = pickle.loads(gzip.decompress((STORED / "v1/pool.pickle.gz").read_bytes()))
    assert env.get_params()["length"] == pytest.approx([0.4, 0.5, 0.6])
    np.testing.assert_array_equal(env.recv()[0], expected)


def write_missing():
    for task_id in samples.TASKS:
        if not path_of(task_id).exists():
            env = envpool2.make(task_id, seed=0, **OPTIONS)
            env.reset()
            env.action_space.seed(0)
            actions = np.array([env.action_space.sample() for _ in range(15)])
            continuation(env, actions[:5])
            state, sums = env.get_state(), continuation(env, actions[5:])
            np.savez_compressed(path_of(task_id), state=state, actions=actions[5:], sums=sums)
    if not (path := STORED / "v1/pool.pickle.gz").exists():
        params = {"length": [0.4, 0.5, 0.6]}
        env = envpool2.make("CartPole-v1", num_envs=3, batch_size=2, seed=0, params=params)
        env.reset()
        env.send([0, 1, 0])
        path.write_bytes(
            gzip.compress(pickle.dumps((pickle.loads(pickle.dumps(env)), env.recv()[0])))
        )


if __name__ == "__main__":
    write_missing()
