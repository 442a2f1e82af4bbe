"""Plugins that were written for the first release keep loading, and their source keeps compiling.

v1/ holds that release's headers and example, verbatim, and two more plugins. Nothing in it is
ever edited. Each library runs in a process of its own, since its two builds have the same ids.
"""

import hashlib

import plugins
import pytest
from support import TESTS, run_script

import envpool2

HEADERS = {"released": plugins.RELEASED_HEADERS, "today": envpool2.get_include()}

AS_IN_THE_RELEASE = """
import recordings
task_ids = envpool2.load_plugin(os.environ["LIBRARY"])
recorded = recordings.read(recordings.STORED / "v1/plugins" / f"{os.environ['NAME']}.xz")
assert task_ids == sorted({row["task_id"] for row in recorded["rows"]})
for check, kind in ((recordings.check_row, "rows"), (recordings.check_pool, "pools")):
    assert recorded[kind]
    for recording in recorded[kind]:
        print(recording["name"])
        check(recording)
"""
CONFORMS = """
from envpool2.testing import check_task
check_task(task_ids[0])
"""
REFUSES = {
    "corridor": """
with pytest.raises(ValueError, match="length must be from 1 to 1000"):
    envpool2.make("Corridor-v0", length=0)
with pytest.raises(TypeError, match="length"):
    envpool2.make("Corridor-v0", length=[1, 2])
""",
    "spring": """
spec = envpool2.make_spec("Spring-v0")
assert (spec.max_episode_steps, spec.reward_threshold, spec.render_fps) == (50, -5, 20)
with pytest.raises(ValueError, match="spread is negative"):
    envpool2.make("Spring-v0").reset(options={"spread": -1})
""",
    "tank": """
import zlib
options = {"capacity": 10, "leak": 0.75, "clip": False, "liquid": "water"}
assert envpool2.make_spec("Tank-v0").options == options
with pytest.raises(ValueError, match="capacity must be positive"):
    envpool2.make("Tank-v0", capacity=0)
for wrong in (3, None, b"oil", ["oil"]):
    with pytest.raises(TypeError, match="liquid"):
        envpool2.make("Tank-v0", liquid=wrong)
env = envpool2.make("Tank-v0", num_envs=2)
with pytest.raises(ValueError, match="fill must be from 0 to 1"):
    env.reset(options={"fill": 2})
assert not env.reset(options={"fill": 0})[0]["level"].any()
rows = env.get_state()
rows[1, -8] = 3
rows[1, 8:12].view("<u4")[0] = zlib.crc32(rows[1, 12:])
with pytest.raises(RuntimeError, match="env 1.*the saved valve does not exist"):
    env.set_state(rows)
""",
}


@pytest.mark.parametrize("headers", HEADERS)
@pytest.mark.parametrize("source", plugins.RELEASED_SOURCES, ids=lambda source: source.name)
def test_a_plugin_runs_as_it_did_in_the_release(source, headers, tmp_path):
    library = plugins.build(source, HEADERS[headers], tmp_path)
    start = f"import pytest\nsys.path.append({str(TESTS)!r})"
    script = start + AS_IN_THE_RELEASE + REFUSES[source.stem] + CONFORMS
    run_script(script, timeout=200, LIBRARY=library, NAME=source.stem)


def test_the_released_files_are_unchanged():
    files = [*sorted(plugins.RELEASED_HEADERS.rglob("*.h")), *plugins.RELEASED_SOURCES]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    assert digest[:16] == "d39454f57562233e"
