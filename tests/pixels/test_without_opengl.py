"""Drawing on a machine that has no display and no OpenGL."""

import pytest
from support import run_script

NO_OPENGL = {"MUJOCO_GL": "glfw", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


def test_pixels_import_no_renderer():
    run_script(
        """
        import sys
        import envpool2
        for task_id in ("Hopper-v5", "HopperHop-v1"):
            options = {"from_pixels": True, "renderer": "native", "render_mode": "rgb_array"}
            pool = envpool2.make(task_id, **options)
            assert (pool.reset()[0][0] == pool.render()[0]).all()
        assert not {"dm_control", "mujoco", "OpenGL", "glfw"} & sys.modules.keys()
        """,
        **NO_OPENGL,
    )


@pytest.mark.parametrize("task_id", ["Hopper-v5", "ReacherEasy-v1"])
def test_render_and_record_fall_back_with_one_notice(task_id, tmp_path):
    done = run_script(
        f"""
        import numpy as np
        import envpool2
        from envpool2._cli.record import record

        def frames(**options):
            options |= {{"render_mode": "rgb_array", "width": 40, "height": 30, "seed": 1}}
            with envpool2.make("{task_id}", num_envs=3, **options) as pool:
                pool.reset()
                first = pool.render()
                pool.step(np.ones(pool.action_space.shape, np.float32))
                return np.stack([*first, *pool.render([2, 0])])

        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert (frames() == frames(renderer="native")).all()
        (notice,) = [each for each in caught if "renderer='native'" in str(each.message)]
        assert "MUJOCO_GL=osmesa" in str(notice.message) and notice.filename == "<string>"

        record("{task_id}", {{"width": 40, "height": 30}}, "{tmp_path}/run.gif", steps=2)
        try:
            frames(renderer="opengl")
        except RuntimeError as error:
            print(error)
        """,
        **NO_OPENGL,
    )
    assert "MUJOCO_GL=osmesa" in done.stdout
    assert "renderer='native'" in done.stderr and "Traceback" not in done.stderr
    assert (tmp_path / "run.gif").stat().st_size > 0


def test_a_list_of_tasks_falls_back_unless_one_insists_on_opengl():
    run_script(
        """
        import numpy as np
        import pytest

        def frames(first, second):
            tasks = [
                ("InvertedPendulum-v5", {"width": 40, "height": 30, "renderer": first}),
                ("InvertedPendulum-v5", {"width": 20, "height": 24, "renderer": second}),
            ]
            with envpool2.make(tasks, num_envs=3, seed=1, render_mode="rgb_array") as pool:
                pool.reset()
                before = pool.render()
                pool.step(np.ones(pool.action_space.shape, np.float32))
                return [each.tolist() for each in (*before, *pool.render([2, 0]))]

        expected = frames("native", "native")
        assert [len(each) for each in expected] == [30, 30, 24, 24, 30]
        for first in ("auto", "native"):
            with pytest.warns(UserWarning, match="renderer='native'") as caught:
                assert frames(first, "auto") == expected
            assert sum(each.category is UserWarning for each in caught) == 1
        with pytest.raises(RuntimeError, match="MUJOCO_GL=osmesa"):
            frames("auto", "opengl")
        """,
        **NO_OPENGL,
    )


def test_a_forked_child_is_also_told_how_to_get_opengl():
    run_script(
        """
        import pytest

        def fail_to_draw():
            pool = envpool2.make("Hopper-v5", render_mode="rgb_array", renderer="opengl")
            pool.reset()
            with pytest.raises(RuntimeError, match="MUJOCO_GL=osmesa"):
                pool.render()

        fail_to_draw()
        if (child := os.fork()) == 0:
            fail_to_draw()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        """,
        **NO_OPENGL,
    )
