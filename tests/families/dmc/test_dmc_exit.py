"""dm_control draws on a thread of its own, which ends with the script and does not fork."""

import pytest
from support import run_script

POOLS = """
def pool(renderer):
    options = {"render_mode": "rgb_array", "renderer": renderer, "width": 32, "height": 24}
    env = envpool2.make("PendulumSwingup-v1", seed=0, **options)
    env.reset()
    return env
"""

DRAWS_LATE = """
insisting, usual = pool("opengl"), pool("auto")
if os.environ["HAS_DRAWN"] == "True":
    insisting.render(), usual.render()

def late():
    threading.main_thread().join()
    try:
        insisting.render()
    except RuntimeError as error:
        print(error)
    print("native:", np.array_equal(usual.render(), pool("native").render()))

threading.Thread(target=late).start()
"""

FORKS = """
env = pool("opengl")
before = env.render()
run_in_forked_child(eval(os.environ["WORK"]))
assert np.array_equal(env.render(), before)
"""

DRAWS_ON = """
env, has_drawn = pool("opengl"), threading.Event()

def draw_on():
    try:
        while True:
            env.render()
            has_drawn.set()
    except RuntimeError as error:
        print(error)

threading.Thread(target=draw_on).start()
has_drawn.wait()
"""

CHILD_DRAWS = """
run_in_forked_child(lambda: pool("auto").render())
"""


@pytest.mark.parametrize("has_drawn", [False, True])
def test_a_thread_that_outlives_the_script_falls_back_or_is_told_why(has_drawn):
    done = run_script(POOLS + DRAWS_LATE, HAS_DRAWN=has_drawn, MUJOCO_GL="osmesa")
    assert "the main script has ended" in done.stdout and "native: True" in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("work", ["int", "env.close"])
def test_a_child_that_is_forked_after_a_frame_can_exit(work):
    run_script(POOLS + FORKS, WORK=work, MUJOCO_GL="osmesa")


def test_the_script_may_end_while_a_thread_draws():
    done = run_script(POOLS + DRAWS_ON, MUJOCO_GL="osmesa")
    assert "the main script has ended" in done.stdout and "Traceback" not in done.stderr


@pytest.mark.parametrize("parent", ['pool("opengl").render()', DRAWS_ON], ids=["after", "during"])
def test_a_child_that_is_forked_after_or_during_a_frame_draws_natively(parent):
    assert "was forked" in run_script(POOLS + parent + CHILD_DRAWS, MUJOCO_GL="osmesa").stderr
