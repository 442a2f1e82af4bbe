"""The classic control tasks of envpool2.compat, side by side with EnvPool's."""

import envpool
import numpy as np
import pytest

from envpool2 import compat
from families.beside_envpool import (
    actions_for,
    assert_close,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def test_acrobots_state_is_its_angles():
    actions = actions_for(compat.make_spec("Acrobot-v1"), 100, 2)
    for module in (compat, envpool):
        obs, *_, info = run(module, "Acrobot-v1", "gym", actions)[1]
        assert_close(np.cos(info["state"]), obs[..., [0, 2]])
        assert_close(np.sin(info["state"]), obs[..., [1, 3]])
