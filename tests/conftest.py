import os

import pytest

# Before JAX starts: the tests of shard_map and pmap need several devices.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")

pytest.register_assert_rewrite("parity", "support")
