"""What `import envpool2` gives, to programs and to type checkers."""

import pickle
import pickletools
import subprocess
import sys

from support import ROOT, run_script

import envpool2

TYPED_PROGRAM = """
from typing import Any, assert_type

import envpool2
from envpool2 import PoolEnv, PoolSpec, XlaFunctions
from envpool2._host.dm import DmEnv

def use(chosen_at_run_time: str) -> None:
    assert_type(envpool2.make("id", num_envs=2), PoolEnv)
    assert_type(envpool2.make("id", "gym"), PoolEnv)
    assert_type(envpool2.make("id", env_type="gymnasium"), PoolEnv)
    assert_type(envpool2.make("id", env_type="dm"), DmEnv)
    assert_type(envpool2.make("id", chosen_at_run_time), Any)
    assert_type(envpool2.make_gym("id"), PoolEnv)
    assert_type(envpool2.make_gymnasium("id").xla(), XlaFunctions)
    assert_type(envpool2.make_dm("id"), DmEnv)
    assert_type(envpool2.make_multi_agent("id").agents, tuple[str, ...])
    assert_type(envpool2.from_gymnasium("id", info_keys=["lives"]), PoolEnv)
    assert_type(envpool2.from_gymnasium("id", "dm"), DmEnv)
    assert_type(envpool2.make_spec("id"), PoolSpec)
    assert_type(envpool2.make_spec("id").max_episode_steps, int | None)
    assert_type(envpool2.__version__, str)
    envpool2.mkae  # type: ignore[attr-defined]
"""


def test_mypy_sees_what_make_and_its_kin_give(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(TYPED_PROGRAM)
    # In the project's folder, for its settings and for the cache that linting has filled.
    command = [sys.executable, "-m", "mypy", str(program)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_exported_classes_are_those_of_the_results():
    with envpool2.make("CartPole-v1") as env:
        assert type(env) is envpool2.PoolEnv
        assert type(env.xla()) is envpool2.XlaFunctions
    assert type(envpool2.make_spec("CartPole-v1")) is envpool2.PoolSpec


def test_a_spec_has_its_documented_attributes_and_no_others():
    spec = envpool2.PoolSpec("CartPole-v1", {"num_envs": 3})
    released = """
        action_space autoreset_mode batch_size max_episode_steps num_envs num_threads
        observation_space options param_spec render_fps render_mode reset_options reward_threshold
        seed single_action_space single_observation_space state_bytes task_id
        thread_affinity_offset
    """
    added = ["field_spec", "on_error", "writable_fields"]
    added += ["agents", "observation_spaces", "action_spaces"]
    assert [name for name in dir(spec) if name[0] != "_"] == sorted([*released.split(), *added])
    assert spec.observation_space.shape == (3, 4)


def test_only_the_names_that_need_jax_import_it():
    run_script(
        """
        from envpool2 import PoolEnv, PoolSpec
        envpool2.make("CartPole-v1").reset()
        assert "jax" not in sys.modules
        from envpool2 import XlaFunctions
        assert "jax" in sys.modules
        """
    )


def test_pickles_name_only_modules_that_never_move():
    with envpool2.make("CartPole-v1") as env, envpool2.make_dm("CartPole-v1") as dm_env:
        stored = pickle.dumps((env, dm_env, dm_env.reset()))
    words = {word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)}
    named = {word for word in words if word.startswith("envpool2")}
    assert named == {"envpool2._pickling", "envpool2._dm"}
