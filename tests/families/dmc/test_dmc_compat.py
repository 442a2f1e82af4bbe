"""The DeepMind Control tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import pytest

from envpool2 import compat
from families.beside_envpool import (
    SHARED_IDS,
    actions_for,
    assert_equal,
    each_shared_task,
    run,
)
from families.dmc.cases import SUITE_NAMES

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_every_task_has_envpools_id():
    assert SUITE_NAMES.keys() <= set(SHARED_IDS)


@each_shared_task("dmc")
def test_keys_that_dm_control_lacks_are_zero_in_envpool_too(task_id):
    actions = actions_for(compat.make_spec(task_id), 2, 1)
    ours, theirs = (run(each, task_id, "gym", actions)[1][0] for each in (compat, envpool))
    native = {
        each.path for each in compat.make_spec(task_id)._translation.native.observation.fields
    }
    assert native <= ours.keys()
    for key in ours.keys() - native:
        assert_equal(ours[key], theirs[key])
