"""What a task has stored loads after the task gains options, parameters, info and state."""

import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import compile_library, run_script, started

ACTION = {"bed": np.array([1, 2]), "water": np.float32([[0.25], [0.5]])}
LATER_RELEASE = """
import pickle, jax, pytest
envpool2.load_plugin(os.environ["LIBRARY"])
rows, pickled, as_format_1, action, expected = pickle.load(open(os.environ["STORED"], "rb"))

env = envpool2.make("Garden-v0", num_envs=2, rain=[0, 0.5])
assert env.set_state(rows)[1]["age"].tolist() == [100, 100]
assert env.get_params()["vigour"].tolist() == [0.5, 2]
later_rows = env.get_state()
assert later_rows.shape[1] == rows.shape[1] + 12
assert env.step(action)[0]["total"].tolist() == expected

x = env.xla()
assert jax.jit(x.set_state)(x.handle, rows)[1][1]["age"].tolist() == [100, 100]
with pytest.raises(ValueError, match="other options"):
    envpool2.make("Garden-v0", num_envs=2, rain=[0, 0.5], frost=1).set_state(rows)

restore, (snapshot,) = pickle.loads(pickled)
for version in (snapshot, as_format_1):
    twin = restore(version)
    results = [twin.recv() for _ in range(2)]
    assert sorted(each[0]["total"].item() for each in results) == sorted(expected)
    assert [each[4]["age"].item() for each in results] == [0, 0]
    assert twin.get_params()["vigour"].tolist() == [0.5, 2]
np.save(os.environ["LATER_ROWS"], later_rows)
"""


def resealed(row):
    row[8:12] = np.frombuffer(struct.pack("<I", zlib.crc32(row[12:])), np.uint8)
    return row


def test_rows_and_pickles_load_in_a_later_release_and_not_the_other_way(garden, tmp_path):
    options = {"rain": [0, 0.5], "params": {"growth": [0.5, 2]}}
    env = started("Garden-v0", 2, batch_size=1, **options)
    rows = env.get_state()
    env.send(ACTION, [0, 1])
    pickled = pickle.dumps(env.__reduce__())
    snapshot = env.__reduce__()[1][0]
    columns = [each.reshape(2, -1).view(np.uint8) for each in snapshot["pending_results"].values()]
    as_format_1 = snapshot | {"version": 1, "pending_results": np.hstack(columns).ravel()}
    expected = started("Garden-v0", 2, **options).step(ACTION)[0]["total"].tolist()
    (tmp_path / "stored").write_bytes(pickle.dumps((rows, pickled, as_format_1, ACTION, expected)))

    later = compile_library(tmp_path / "later.so", "-DLATER", Path(__file__).with_name("garden.cc"))
    run_script(
        LATER_RELEASE, LIBRARY=later, STORED=tmp_path / "stored", LATER_ROWS=tmp_path / "l.npy"
    )
    with pytest.raises(ValueError, match="later release of Garden-v0: its state has version 1"):
        env.set_state(np.load(tmp_path / "l.npy"))


def test_a_row_of_another_size_and_the_same_version_is_refused(garden):
    env = started("Garden-v0", 1)
    row = np.append(env.get_state()[0], np.uint8(0))
    row[12:16] = np.frombuffer(struct.pack("<I", len(row)), np.uint8)
    with pytest.raises(ValueError, match="changed its state without a new state version"):
        env.set_state(resealed(row)[None])
