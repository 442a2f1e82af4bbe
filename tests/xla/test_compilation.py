"""Compiled code names no pool, so it serves many."""

import jax
import numpy as np
import pytest
from support import assert_same, random_actions, replay, run_script, started

ROLLOUT = """
    import jax, jax.export, pickle
    from pathlib import Path
    from jax.experimental import serialize_executable as executables
    folder = Path(os.environ["FOLDER"])
    env, twin = (envpool2.make("CartPole-v1", num_envs=4, seed=os.getpid()) for _ in range(2))
    env.reset(), twin.reset()
    x, actions = env.xla(), np.ones((5, 4), np.int32)
    expected = [twin.step(action)[0] for action in actions]
    rollout = jax.jit(lambda handle, actions: jax.lax.scan(x.step, handle, actions)[1][0])
"""


def test_vmap_is_one_named_custom_call():
    x = started(num_envs=8).xla()
    step = jax.jit(jax.vmap(jax.vmap(x.step)))
    lowered = step.lower(x.handle.reshape(2, 2, 2, -1), np.zeros((2, 2, 2), int))
    assert lowered.as_text().count("custom_call") == 1
    assert lowered.compile().as_text().count('custom_call_target="envpool2_step"') == 1


def test_profiles_name_the_call(tmp_path):
    x = started().xla()
    with jax.profiler.trace(tmp_path):
        jax.block_until_ready(x.step(x.handle, np.zeros(4, int)))
    (profile,) = tmp_path.rglob("*.xplane.pb")
    assert b"envpool2_step" in profile.read_bytes()


def test_a_second_pool_needs_no_compilation():
    first, second, twin = started(), started(seed=9), started(seed=9)
    x, actions = first.xla(), random_actions(first, 5)
    traces = []

    @jax.jit
    def rollout(handle):
        traces.append(1)
        return jax.lax.scan(x.step, handle, actions)[1][:4]

    rollout(x.handle)
    handle = second.xla().handle
    assert_same(rollout(handle), replay(twin, actions))
    assert len(traces) == 1
    assert_same(rollout.lower(x.handle).compile()(handle), replay(twin, actions))


def test_the_persistent_cache_hits_in_a_second_process(tmp_path):
    script = f"""{ROLLOUT}
    jax.monitoring.register_event_listener(lambda event, **_: print(event))
    assert (rollout(x.handle, actions) == np.array(expected)).all()
    """
    cache = {"JAX_COMPILATION_CACHE_DIR": tmp_path, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": 0}
    first, second = (run_script(script, FOLDER=tmp_path, **cache).stdout for _ in range(2))
    assert "cache_misses" in first
    assert "cache_hits" in second
    assert "cache_misses" not in second


@pytest.mark.parametrize(
    ("save", "load"),
    [
        (
            "pickle.dumps(executables.serialize(rollout.lower(x.handle, actions).compile()))",
            "executables.deserialize_and_load(*pickle.loads(saved))",
        ),
        (
            "jax.export.export(rollout, disabled_checks=[jax.export.DisabledSafetyCheck"
            ".custom_call('envpool2_step')])(x.handle, actions).serialize()",
            "jax.export.deserialize(bytearray(saved)).call",
        ),
    ],
    ids=["executable", "export"],
)
def test_a_serialised_rollout_runs_in_another_process(tmp_path, save, load):
    variables = {"FOLDER": tmp_path, "JAX_NUM_CPU_DEVICES": 1}
    run_script(f"{ROLLOUT}\n    (folder / 'saved').write_bytes({save})", **variables)
    script = f"""{ROLLOUT}
    saved = (folder / 'saved').read_bytes()
    assert (({load})(x.handle, actions) == np.array(expected)).all()
    """
    run_script(script, **variables)


def test_every_call_lowers_for_cuda():
    x = started().xla()

    def every_call(handle, action):
        handle, _ = x.step(x.reset(handle)[0], action)
        handle, _ = x.recv(x.send(handle, action))
        return x.set_params(x.set_state(*x.get_state(handle))[0], {"gravity": 1})

    traced = jax.jit(every_call).trace(x.handle, np.zeros(4, int))
    text = traced.lower(lowering_platforms=("cuda",)).as_text()
    for name in ("reset", "step", "send", "recv", "get_state", "set_state", "set_params"):
        assert text.count(f"custom_call @envpool2_{name}(") == 1


def test_the_callback_can_be_forced(monkeypatch):
    monkeypatch.setenv("ENVPOOL2_HOST_CALLBACK", "1")
    x = started().xla()
    text = jax.jit(x.reset).lower(x.handle).as_text()
    assert "python_cpu_callback" in text
    assert "custom_call @envpool2" not in text
