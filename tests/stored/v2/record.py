"""Wrote stored.xz of this folder, with the first release that has version 2 of the formats.

    PYTHONPATH=<a built checkout of that release> python tests/stored/v2/record.py

That version changed a row's header and what a pickle holds, and no snapshot. So it loads what
version 1 recorded, and keeps the header or the pickle that it saves, by the recording's name.
"""

import os
import pickle
import sys
from pathlib import Path

import envpool2

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))
import recordings  # noqa: E402


def header_of(recording):
    options = {name: value for name, value in recording["options"].items() if name != "params"}
    with envpool2.make(recording["task_id"], **options) as env:
        env.set_state(recordings.released_row(recording)[None])
        return env.get_state()[0, : recordings.HEADER_BYTES].copy()


def main():
    os.chdir(HERE.with_name("v1"))
    headers, pickles = {}, {}
    for path in sorted(Path("families").glob("*.xz")):
        recorded = recordings.read(path)
        # Without options the digest is the same for all tasks, so a few of those will do.
        headers |= {row["name"]: header_of(row) for row in recorded["rows"] if row["options"]}
        for pool in recorded["pools"]:
            # Such a pickle would name a path of the machine that made it.
            if b"model.xml" not in pool["pickle"]:
                pickles[pool["name"]] = pickle.dumps(pickle.loads(pool["pickle"]))
    recordings.write(HERE / "stored.xz", {"headers": headers, "pickles": pickles})


if __name__ == "__main__":
    main()
