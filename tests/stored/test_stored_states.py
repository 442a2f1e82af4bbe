"""What a release has saved or pickled loads in every later one, and goes on as it did there.

The data files of this folder are never rewritten. Each record.py says how they were made.
tests/abi/ checks those of the plugins.
"""

import gzip
import pickle

import jax
import numpy as np
import pytest
import recordings
from recordings import HEADER_BYTES, STORED

import envpool2

RECORDED = {path: recordings.read(path) for path in sorted(STORED.glob("*/families/*.xz"))}

FORMAT_2 = STORED / "v2/stored.xz"
HEADERS_2, PICKLES_2 = (recordings.read(FORMAT_2)[kind] for kind in ("headers", "pickles"))


def each_recording(kind, chosen=lambda recording: True):
    """A test runs in its release's folder, where the recordings' own model files lie."""
    params = [
        pytest.param(path.parents[1], each, id=f"{path.parts[-3]}-{path.stem}-{each['name']}")
        for path, contents in RECORDED.items()
        for each in contents[kind]
        if chosen(each)
    ]
    return pytest.mark.parametrize(("folder", "recording"), params)


def test_the_first_release_is_recorded_for_all_its_tasks():
    rows = [row for path in RECORDED if path.parts[-3] == "v1" for row in RECORDED[path]["rows"]]
    assert len({row["task_id"] for row in rows}) == 373
    assert sum(row["name"].endswith("-npz") for row in rows) == len([*STORED.glob("v1/*.npz")])


@each_recording("rows")
def test_a_stored_row_loads_and_goes_on(folder, recording, monkeypatch):
    monkeypatch.chdir(folder)
    recordings.check_row(recording)


@each_recording("rows", lambda recording: recording["name"].endswith("-npz"))
def test_a_stored_row_loads_under_xla(folder, recording):
    rows = np.load(folder / f"{recording['task_id'].replace('/', '-')}.npz")["state"]
    np.testing.assert_array_equal(rows[0], recordings.released_row(recording))
    x = envpool2.make(recording["task_id"], **recording["options"]).xla()
    _, saved = jax.jit(lambda handle, rows: x.get_state(x.set_state(handle, rows)[0]))(
        x.handle, rows
    )
    np.testing.assert_array_equal(saved[:, HEADER_BYTES:], rows[:, HEADER_BYTES:])


@each_recording("pools")
def test_a_stored_pool_loads_and_goes_on(folder, recording, monkeypatch):
    monkeypatch.chdir(folder)
    recordings.check_pool(recording)
    # So does the pickle that today's build makes of it.
    again = pickle.dumps(pickle.loads(recording["pickle"]))
    recordings.check_pool(recording | {"pickle": again})


@each_recording("rows", lambda recording: recording["name"] in HEADERS_2)
def test_a_row_of_format_2_loads(folder, recording, monkeypatch):
    monkeypatch.chdir(folder)
    row = recordings.released_row(recording | {"header": HEADERS_2[recording["name"]]})
    options = {name: value for name, value in recording["options"].items() if name != "params"}
    recordings.assert_as_recorded(
        recordings.play_row(recording["task_id"], options, row, recording["actions"]), recording
    )


@each_recording("pools", lambda recording: recording["name"] in PICKLES_2)
def test_a_pickle_of_format_2_loads_and_goes_on(folder, recording):
    recordings.check_pool(recording | {"pickle": PICKLES_2[recording["name"]]})


def test_a_stored_pool_inside_another_pickle_loads():
    env, expected = pickle.loads(gzip.decompress((STORED / "v1/pool.pickle.gz").read_bytes()))
    assert env.get_params()["length"].tolist() == [0.4, 0.5, 0.6]
    np.testing.assert_array_equal(env.recv()[0], expected, strict=True)


def test_a_stored_time_step_loads():
    recording = recordings.read(STORED / "v1/time_step.xz")
    time_step = pickle.loads(recording["pickle"])
    recordings.assert_as_recorded(recordings.arrays_in(time_step), recording)


@pytest.mark.parametrize(
    ("arithmetic", "error"), [(None, 2e-16), ("another machine's", 1e-5)], ids=["exact", "close"]
)
def test_the_comparison_notices_one_changed_number(arithmetic, error):
    recording = {"arithmetic": arithmetic, "seen": {"/obs": np.ones(100)}}
    changed = np.ones(100)
    recordings.assert_as_recorded({"/obs": changed}, recording)
    changed[50] += error
    with pytest.raises(AssertionError, match="/obs"):
        recordings.assert_as_recorded({"/obs": changed}, recording)
