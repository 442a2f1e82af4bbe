import pytest
import support


@pytest.fixture(scope="session")
def fragile(tmp_path_factory):
    """The id of tests/probe/fragile.cc, which refuses 13 and has no memory for 14."""
    _, (task_id,) = support.load_test_plugin("probe/fragile.cc", tmp_path_factory)
    return task_id
