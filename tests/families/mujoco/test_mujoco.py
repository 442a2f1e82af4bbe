import copy
import dataclasses
import inspect
import pickle
import shutil
import tomllib
from pathlib import Path

import gymnasium
import jax
import mujoco
import numpy as np
import parity
import pytest
from gymnasium.envs.registration import load_env_creator

import envpool2
from envpool2.envs.mujoco import FAMILY
from envpool2.envs.mujoco.models import assets_folder
from envpool2.sim.mujoco import library
from envpool2.testing import check_task
from families.mujoco.cases import other_options, parity_cases
from families.physics import (
    assert_defaults_count_as_no_options,
    assert_fields_are,
    assert_reseeding_changes_only_the_stream,
    assert_same_picture,
    give_params,
    other_params,
    run_python,
    survives_any_snapshot,
)

TASKS = sorted(FAMILY.task_ids())
RENDER_OPTIONS = {
    "width": 480,
    "height": 480,
    "camera_id": None,
    "camera_name": None,
    "default_camera_config": None,
    "max_geom": 1000,
    "visual_options": None,
    "renderer": "auto",
    "from_pixels": False,
    "pixels_only": True,
    "depth": False,
}


def test_ids_are_those_that_gymnasium_runs():
    theirs = {
        name
        for name, spec in gymnasium.registry.items()
        if str(spec.entry_point).startswith("gymnasium.envs.mujoco")
    }
    assert theirs - set(TASKS) == {"Pusher-v4"}
    with pytest.raises(ImportError):
        gymnasium.make("Pusher-v4")


@pytest.mark.parametrize("task_id", TASKS)
def test_options_and_facts_are_the_references(task_id):
    spec, registered = envpool2.make_spec(task_id), gymnasium.spec(task_id)
    arguments = inspect.signature(load_env_creator(registered.entry_point)).parameters
    defaults = {name: it.default for name, it in arguments.items() if name != "kwargs"}
    defaults.pop("default_camera_config", None)
    assert spec.options == defaults | RENDER_OPTIONS | {"engine": "mujoco", "extra_params": ()}
    assert defaults.keys() - other_options(task_id).keys() <= {
        "xml_file",
        *(name for name in defaults if name.startswith("include_")),
    }
    assert spec.max_episode_steps == registered.max_episode_steps
    assert spec.reward_threshold == registered.reward_threshold
    assert spec.render_fps == gymnasium.make(task_id).metadata["render_fps"]
    assert_defaults_count_as_no_options(task_id, camera_name="track", visual_options={1: True})


def test_other_spellings_of_the_defaults_give_the_same_states():
    pool = envpool2.make("Ant-v5")
    pool.reset()
    spelled = {
        "xml_file": assets_folder() / "ant.xml",
        "healthy_z_range": [np.float64(0.2), True],
        "contact_force_range": range(-1, 2, 2),
        "healthy_reward": 1,
    }
    envpool2.make("Ant-v5", **spelled).set_state(pool.get_state())


def test_readable_fields_are_the_references():
    pool, reference = envpool2.make("Ant-v5"), gymnasium.make("Ant-v5")
    action = np.ones(pool.action_space.shape, np.float32)
    pool.reset(seed=3)
    reference.reset(seed=3)
    pool.step(action)
    reference.step(action[0])
    assert_fields_are(pool, reference.unwrapped.data)


def test_reseeding_changes_only_the_stream():
    assert_reseeding_changes_only_the_stream("HalfCheetah-v5")


@pytest.mark.long
@pytest.mark.parametrize("mode", parity.ALL_MODES)
@pytest.mark.parametrize("task_id", TASKS)
def test_whole_episodes_in_every_mode_and_with_other_options(task_id, mode):
    whole = dataclasses.replace(parity_cases(task_id)[0], num_envs=2, seed=123)
    parity.run(whole, mode)
    options = other_options(task_id)
    parity.run(dataclasses.replace(whole, options=options, min_terminations=0), mode)


@pytest.mark.parametrize("task_id", ["Ant-v5", "HalfCheetah-v5", "Humanoid-v5", "Pusher-v5"])
def test_env_with_its_own_parameters_follows_the_reference_given_them(task_id):
    pool = envpool2.make(task_id, num_envs=3)
    reference = gymnasium.make_vec(task_id, 3, vectorization_mode="sync")
    defaults, params = pool.get_params(), other_params(pool)
    pool.action_space.seed(0)
    # Before the first reset, in mid-episode, and back to the shared model.
    for values in (params, {name: each[::-1] for name, each in params.items()}, defaults):
        pool.set_params(values)
        for row, env in enumerate(reference.envs):
            give_params(env.unwrapped.model, values, row)
        if values is params:
            parity.assert_follows(pool.reset(seed=1), reference.reset(seed=1), 1e-9, "reset")
        for step in range(110):
            action = pool.action_space.sample()
            parity.assert_follows(pool.step(action), reference.step(action), 1e-9, f"step {step}")


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [("body_mass", 1, 0), ("geom_friction", (1, 0), -1), ("dof_damping", 0, -1)],
)
def test_impossible_parameters_are_refused(name, place, value):
    pool = envpool2.make("Hopper-v5")
    values = pool.get_params()[name]
    values[0][place] = value
    with pytest.raises(ValueError, match=name):
        pool.set_params({name: values})


@pytest.mark.parametrize("x64", [False, True])
def test_xla_gives_the_hosts_values_in_either_precision(x64):
    pool = envpool2.make("Ant-v5", num_envs=2)
    pool.reset(seed=0)
    twin = copy.deepcopy(pool)
    actions = np.random.default_rng(0).uniform(-1, 1, (30, 2, 8)).astype(np.float32)
    expected = np.stack([twin.step(action)[0] for action in actions])
    was = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", x64)
    try:
        x = pool.xla()
        obs = np.asarray(jax.lax.scan(x.step, x.handle, actions)[1][0])
    finally:
        jax.config.update("jax_enable_x64", was)
    assert obs.dtype == (np.float64 if x64 else np.float32)
    np.testing.assert_array_equal(obs, expected.astype(obs.dtype))


@pytest.mark.parametrize("task_id", ["Humanoid-v5", "InvertedPendulum-v5", "Reacher-v5"])
def test_any_snapshot_is_safe_to_load(task_id):
    survives_any_snapshot(task_id, 72)


def test_divergence_fails_one_env_and_leaves_no_trace(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    pool, twin = (envpool2.make("HalfCheetah-v5", num_envs=3, num_threads=1) for _ in range(2))
    action = np.ones((3, 6))
    for env in (pool, twin):
        env.reset(seed=0)
    pool.set_params({"gravity": [[0, 0, -1e30]]}, env_id=[1])
    with pytest.raises(RuntimeError, match=r"^env 1 failed: MuJoCo: .*unstable"):
        pool.step(action)
    twin.step(action)
    np.testing.assert_array_equal(pool.get_state([0, 2]), twin.get_state([0, 2]))
    pool.set_params(twin.get_params())
    for env in (pool, twin):
        env.reset(seed=5)
    np.testing.assert_array_equal(pool.step(action)[0], twin.step(action)[0])
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("steps", "num_envs"), [(100, 4), pytest.param(1000, 16, marks=pytest.mark.long)]
)
@pytest.mark.parametrize("task_id", [it for it in TASKS if it.endswith("-v5")])
def test_skipped_work_changes_no_bit(task_id, steps, num_envs, tmp_path):
    """A user's file is run as it is, so a copy of the model is the model without the tuning."""
    defaults = envpool2.make_spec(task_id).options
    falling = {"terminate_when_unhealthy": False} if "healthy_z_range" in defaults else {}
    copied = shutil.copy(assets_folder() / defaults["xml_file"], tmp_path)
    tuned, stock = (
        envpool2.make(task_id, num_envs=num_envs, seed=0, xml_file=path, **falling)
        for path in (defaults["xml_file"], copied)
    )
    params = other_params(tuned)
    for pool in (tuned, stock):
        pool.set_params(params)
        pool.reset()
    tuned.action_space.seed(0)
    for step in range(steps):
        action = tuned.action_space.sample()
        parity.assert_follows(tuned.step(action), stock.step(action), 0, f"step {step}")


def edited_model(folder, name, old, new):
    text = (assets_folder() / name).read_text()
    assert old in text
    path = folder / name
    path.write_text(text.replace(old, new, 1))
    return path


def test_fatal_error_of_mujoco_names_the_env_and_the_process_lives(tmp_path):
    edited_model(tmp_path, "ant.xml", "<custom>", '<size memory="8K"/><custom>')
    output = run_python(
        """
        import numpy as np, envpool2
        pool = envpool2.make("Ant-v5", xml_file="./ant.xml", num_envs=2, num_threads=2)
        for attempt in range(3):
            try:
                pool.reset(seed=0)
                for _ in range(100):
                    pool.step(np.zeros((2, 8)))
            except RuntimeError as error:
                print(repr(error)[:70])
        """,
        tmp_path,
    )
    first, *others = output.splitlines()
    assert "env " in first and "out of memory" in first
    assert others == [first, first]
    assert [path.name for path in tmp_path.iterdir()] == ["ant.xml"]


MAKE_AND_PRINT_THE_ERROR = """
    import sys, envpool2
    {}
    assert "Ant-v5" in envpool2.list_all_envs()
    try:
        envpool2.make("Ant-v5")
    except ImportError as error:
        print(error)
"""


def test_another_mujoco_is_refused_with_both_versions(tmp_path):
    (tmp_path / "mujoco").mkdir()
    for name in ("__init__.py", "libmujoco.so.3.3.7"):
        (tmp_path / "mujoco" / name).touch()
    output = run_python(MAKE_AND_PRINT_THE_ERROR.format(""), tmp_path, first_paths=[tmp_path])
    assert "3.3.7" in output and library.VERSION in output


def test_missing_mujoco_gives_the_install_command(tmp_path):
    output = run_python(MAKE_AND_PRINT_THE_ERROR.format("sys.modules['mujoco'] = None"), tmp_path)
    assert f"pip install mujoco=={library.VERSION}" in output


def test_all_pins_agree():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())
    assert f"mujoco-core=={library.VERSION}" in project["build-system"]["requires"]
    assert f"mujoco=={library.VERSION}" in project["project"]["optional-dependencies"]["mujoco"]
    assert mujoco.__version__ == library.VERSION


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "[Ee]rror opening|not found"),
        ("<mujoco><worldbody>", "XML"),
        ("<mujoco><worldbody><geom/></worldbody></mujoco>", "size"),
    ],
)
def test_bad_xml_file_gives_mujocos_message_and_the_path(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "robot.xml"
    if text:
        path.write_text(text)
    with pytest.raises(ValueError, match=rf"(?s){path}: .*({message})"):
        envpool2.make("Ant-v5", xml_file=path)
    assert list(tmp_path.iterdir()) == ([path] if text else [])


@pytest.mark.parametrize(
    ("task_id", "options", "error", "message"),
    [
        ("Ant-v5", {"frame_skip": 0}, ValueError, "frame_skip"),
        ("Ant-v4", {"frame_skip": 2}, TypeError, "unknown"),
        ("Hopper-v4", {"xml_file": "hopper.xml"}, TypeError, "unknown"),
        ("Ant-v5", {"_folder": "."}, TypeError, "unknown"),
        ("Ant-v5", {"xml_file": None}, TypeError, "xml_file"),
        ("Ant-v5", {"main_body": "tail"}, ValueError, "no body named 'tail'"),
        ("Ant-v5", {"main_body": 14}, ValueError, "main_body"),
        ("Ant-v5", {"healthy_z_range": 1.0}, TypeError, "pair"),
        ("Ant-v5", {"healthy_z_range": ("0", "1")}, TypeError, "pair"),
        ("Ant-v5", {"healthy_z_range": (1, 0)}, ValueError, "lower end"),
        ("Ant-v5", {"healthy_z_range": (0, np.nan)}, ValueError, "healthy_z_range"),
        ("Ant-v5", {"reset_noise_scale": -1}, ValueError, "reset_noise_scale"),
        ("Ant-v5", {"width": 0}, ValueError, "width"),
        ("Humanoid-v5", {"xml_file": "inverted_pendulum.xml"}, ValueError, "at least 3"),
        ("InvertedDoublePendulum-v5", {"xml_file": "hopper.xml"}, ValueError, "site"),
        ("Pusher-v5", {"xml_file": "ant.xml"}, ValueError, "tips_arm"),
    ],
)
def test_bad_options_are_refused(task_id, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make(task_id, **options)


def follow(task_id, path, **changes):
    options = {"xml_file": str(path), "max_episode_steps": 40}
    case = dataclasses.replace(parity_cases(task_id)[1], steps=90, options=options, **changes)
    parity.run(case, case.modes[0])


@pytest.fixture
def users_model(tmp_path):
    """With CRLF, a path that is not ASCII, an include, a mesh, sensors and a loose body."""
    folder = tmp_path / "modèles 蟻"
    folder.mkdir()
    (folder / "rock.obj").write_text(
        "v 0 0 0\nv .3 0 0\nv 0 .3 0\nv 0 0 .3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    (folder / "extras.xml").write_text(
        """<mujoco>
          <asset><mesh name="rock" file="rock.obj"/></asset>
          <worldbody><body pos=".6 .6 1"><freejoint/>
            <geom type="mesh" mesh="rock" conaffinity="1"/><site name="rock"/>
          </body></worldbody>
          <sensor><accelerometer site="rock"/></sensor>
        </mujoco>"""
    )
    path = edited_model(folder, "ant.xml", "<actuator>", '<include file="extras.xml"/><actuator>')
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    return path


def test_users_model_loads_as_in_gymnasium(users_model, monkeypatch):
    follow("Ant-v5", users_model)
    follow("Humanoid-v5", users_model)  # Its tendon info has no elements.
    monkeypatch.chdir(users_model.parent)
    monkeypatch.setenv("HOME", str(users_model.parent))
    for given in (users_model, "./ant.xml", "~/ant.xml"):
        assert envpool2.make_spec("Ant-v5", xml_file=given).single_observation_space.shape == (124,)


def test_saved_state_goes_with_the_models_contents_not_its_path(users_model, tmp_path):
    pool = envpool2.make("Ant-v5", xml_file=users_model)
    pool.reset()
    moved = Path(shutil.copytree(users_model.parent, tmp_path / "moved"))
    envpool2.make("Ant-v5", xml_file=moved / "ant.xml", width=64).set_state(pool.get_state())
    extras = moved / "extras.xml"
    extras.write_text(extras.read_text().replace(".6 .6 1", ".6 .6 2"))
    with pytest.raises(ValueError, match="options"):
        envpool2.make("Ant-v5", xml_file=moved / "ant.xml").set_state(pool.get_state())


def test_pickle_finds_a_relative_xml_file_from_another_folder(users_model, tmp_path, monkeypatch):
    monkeypatch.chdir(users_model.parent)
    pool = envpool2.make("Ant-v5", xml_file="./ant.xml")
    pool.reset()
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pool)).get_state(), pool.get_state())


def test_model_with_hidden_state_runs_and_has_no_snapshots(tmp_path):
    extension = '<extension><plugin plugin="mujoco.pid"/></extension><actuator>'
    controller = (
        '<plugin plugin="mujoco.pid" joint="thigh_joint" ctrlrange="-1 1" actdim="1">'
        '<config key="kp" value="40"/><config key="ki" value="9"/></plugin>'
    )
    path = edited_model(tmp_path, "hopper.xml", "<actuator>", extension + controller)
    follow("Hopper-v5", path, also_compare=None)
    check_task("Hopper-v5", xml_file=path)
    assert envpool2.make_spec("Hopper-v5", xml_file=path).state_bytes == 0


OWN_VIEW = {
    "default_camera_config": {
        "type": mujoco.mjtCamera.mjCAMERA_TRACKING,
        "trackbodyid": 1,
        "lookat": np.array([0, 0, 1.0]),
    },
    "camera_id": -1,
    "visual_options": {mujoco.mjtVisFlag.mjVIS_JOINT: True},
}


def test_render_options_can_be_passed_back():
    options = envpool2.make_spec("Hopper-v5", **OWN_VIEW).options
    assert options["visual_options"] == OWN_VIEW["visual_options"]
    assert envpool2.make_spec("Hopper-v5", **options).options == options


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("Ant-v5", {}),
        ("Hopper-v5", OWN_VIEW),
        ("Hopper-v4", {"camera_name": "track"}),
        ("Pusher-v5", {}),
    ],
)
def test_frame_is_the_references(task_id, options, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "osmesa")
    options = options | {"render_mode": "rgb_array", "width": 96, "height": 64}
    with envpool2.make(task_id, **options) as pool, gymnasium.make(task_id, **options) as reference:
        pool.reset(seed=2)
        reference.reset(seed=2)
        env = reference.unwrapped
        for _ in range(2):
            (frame,) = pool.render()
            # The reference draws poses that lag its state.
            env.set_state(env.data.qpos, env.data.qvel)
            if env.mujoco_renderer.viewer:
                env.mujoco_renderer.viewer.make_context_current()
            assert_same_picture(frame, reference.render())
            for _ in range(8):
                action = np.ones(pool.action_space.shape, np.float32)
                pool.step(action)
                reference.step(action[0])
