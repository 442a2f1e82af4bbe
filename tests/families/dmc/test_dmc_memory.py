"""Envs past the budget for an mjData each borrow one."""

import pytest
from support import run_script

from families.dmc.cases import SUITE_NAMES

SAME_BITS = """
import resource
def states(task_id, steps):
    with envpool2.make(task_id, num_envs=3, num_threads=2, seed=0, max_episode_steps=steps // 2,
                       frame_skip=2) as env:
        env.reset()
        env.action_space.seed(0)
        for step in range(steps):
            if step == 3:
                env.set_params({"gravity": [0, 1, -5]}, env_id=[1])
            env.step(env.action_space.sample())
            yield env.get_state().tobytes()

task_ids, steps = os.environ["TASKS"].split(), int(os.environ["STEPS"])
with_own_data = {task_id: list(states(task_id, steps)) for task_id in task_ids}
resource.setrlimit(resource.RLIMIT_AS, (2**40, 2**40))
for task_id in task_ids:
    assert list(states(task_id, steps)) == with_own_data[task_id], task_id
"""


def test_borrowed_data_gives_the_same_bits():
    tasks = "WalkerWalk-v1 FingerTurnHard-v1 ManipulatorBringBall-v1 CartpoleSwingup-v1"
    run_script(SAME_BITS, TASKS=tasks, STEPS=12)


def test_terrain_that_is_shaped_for_each_call_gives_the_same_bits_and_takes_no_room():
    source = """
        import resource
        def results():
            options = {"num_threads": 1, "seed": 0, "render_mode": "rgb_array", "width": 32}
            options |= {"from_pixels": True, "renderer": "native"}
            with envpool2.make("QuadrupedEscape-v1", num_envs=2, height=24, **options) as env:
                env.reset()
                env.set_params({"gravity": [0, 1, -50]}, env_id=[1])
                seen = [env.step(np.ones((2, 12)))[0] for _ in range(5)]
                env.set_state(env.get_state()[::-1])
                seen += env.render(), env.set_fields({"qvel": np.zeros((2, 22))})[0]
                seen += env.get_fields(env.field_spec), env.step(np.ones((2, 12)))[0]
                return seen, env.get_state()

        with_own_terrain = results()
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + 3 * 10**9,) * 2)
        np.testing.assert_equal(results(), with_own_terrain)

        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        env = envpool2.make("QuadrupedEscape-v1", num_envs=16, num_threads=1, seed=0)
        env.reset(env_id=range(4))
        before = resident()
        env.reset(env_id=range(4, 16))
        assert resident() - before < 12 * 80_000  # half of their terrains
    """
    run_script(source, timeout=240)


@pytest.mark.long
def test_borrowed_data_gives_the_same_bits_in_every_task():
    run_script(SAME_BITS, TASKS=" ".join(SUITE_NAMES), STEPS=40, timeout=280)


@pytest.mark.parametrize(
    ("task_id", "limit"),
    [
        ("CartpoleBalance-v1", 0),
        pytest.param("ReacherEasy-v1", 4 * 10**9, marks=pytest.mark.long),
        pytest.param("WalkerWalk-v1", 0, marks=pytest.mark.long),
    ],
)
def test_100_000_envs_fit_in_4_gb(task_id, limit):
    run_script(
        """
        import resource
        if limit := int(os.environ["LIMIT"]):
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        env = envpool2.make(os.environ["TASK"], num_envs=100_000, num_threads=2, seed=0)
        env.reset()
        env.step(np.zeros(env.action_space.shape))
        peak_kilobytes = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
        assert int(peak_kilobytes) < 2_000_000, peak_kilobytes
        assert len(open("/proc/self/maps").readlines()) < 10_000
        """,
        TASK=task_id,
        LIMIT=limit,
        timeout=280,
    )
