"""Work for the sanitizers to watch. `make test-native` runs it on Bazel's libraries.

It uses no XLA call: TSan cannot see how XLA's threads wait for each other.
"""

import os
import re
from pathlib import Path

import pytest
import samples
from support import run_script

import envpool2
from envpool2 import _core
from envpool2._registry.families import family_of

pytestmark = pytest.mark.sanitized

THREADS_AGREE = """
from gymnasium.utils.env_checker import data_equivalence

def agree(make, *, num_envs, has_state=True):
    with make(num_envs=num_envs, num_threads=1) as alone, \\
         make(num_envs=num_envs, num_threads=3) as split, \\
         make(num_envs=num_envs, num_threads=3, batch_size=2) as queued:
        assert data_equivalence(alone.reset()[0], split.reset()[0], exact=True)
        alone.action_space.seed(0)
        queued.async_reset()
        for _ in range(7):
            action = alone.action_space.sample()
            assert data_equivalence(alone.step(action)[:4], split.step(action)[:4], exact=True)
            if has_state:
                split.set_state(split.get_state())
            # The first async steps of all envs run at once, so their threads overlap.
            queued.send(action[:2], queued.recv()[-1]["env_id"])
"""


def tasks_with_library(instruction_set):
    name = f"lib{instruction_set}.so"
    tasks = [*samples.TASKS, *samples.MULTI_AGENT_TASKS]
    return [task_id for task_id in tasks if (family_of(task_id).folder / name).exists()]


def test_every_library_is_instrumented():
    (sanitizer,) = re.findall(r"lib([at]san)\.so", os.environ["LD_PRELOAD"])
    libraries = list(Path(envpool2.__file__).parent.rglob("*.so"))
    assert Path(_core.__file__) in libraries
    for library in libraries:
        assert f"__{sanitizer}_init".encode() in library.read_bytes(), library


@pytest.mark.parametrize("instruction_set", _core.instruction_sets())
def test_threads_agree(instruction_set):
    # 19 envs fill two AVX-512 registers of doubles and leave a tail. Short episodes bring resets.
    vectorised = tasks_with_library("avx512")
    sizes = {each: 19 if each in vectorised else 5 for each in tasks_with_library(instruction_set)}
    assert sizes
    run_script(
        f"""{THREADS_AGREE}
from envpool2._make import make_either_kind
for task_id, num_envs in {sizes}.items():
    agree(lambda **sizes: make_either_kind(task_id, seed=0, max_episode_steps=4, **sizes),
          num_envs=num_envs)
assert "/lib{instruction_set}.so" in open("/proc/self/maps").read()
""",
        timeout=280,
        ENVPOOL2_INSTRUCTION_SET=instruction_set,
    )


def test_threads_agree_on_python_envs():
    run_script(
        f"""{THREADS_AGREE}
agree(lambda **sizes: envpool2.from_gymnasium("CartPole-v1", seed=0, **sizes),
      num_envs=4, has_state=False)
""",
        timeout=280,
    )
