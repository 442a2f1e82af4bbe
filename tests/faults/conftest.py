import pytest
import support

import envpool2


@pytest.fixture(scope="session")
def fragile(tmp_path_factory):
    """The id of tests/probe/fragile.cc, which refuses 13 and has no memory for 14."""
    library = tmp_path_factory.mktemp("fragile") / "fragile.so"
    support.compile_library(library, support.TESTS / "probe/fragile.cc")
    (task_id,) = envpool2.load_plugin(library)
    return task_id
