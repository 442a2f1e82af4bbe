"""The comparison that most tests rely on can fail."""

import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (np.ones(2, np.float32), np.ones(2, np.float64)),
        (np.ones(2, bool), np.full(2, 7)),
        (np.ones(2), np.ones(2) + 1e-12),
        (np.ones(2), np.ones((1, 2))),
        (jnp.ones(2, jnp.int32), np.ones(2, np.float64)),
        (jnp.ones(2, jnp.uint8), np.ones(2, np.int64)),
    ],
)
def test_assert_same_refuses_another_dtype_shape_or_value(one, other):
    for pair in ((one, other), (other, one)):
        with pytest.raises(AssertionError):
            assert_same(*pair)


def test_assert_same_narrows_the_host_side_beside_jax():
    assert_same(jnp.array([0.1]), np.array([0.1]))
