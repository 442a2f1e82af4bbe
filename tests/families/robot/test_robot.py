"""MuJoCo-v0 on libmujoco, held to a plain loop of mj_step."""

import copy
import pickle
import shutil
import zlib

import jax
import mujoco
import numpy as np
import pytest
from support import assert_same, run_script, started

import envpool2
from envpool2.testing import check_task
from families.physics import assert_same_picture, give_params
from families.robot import models
from families.robot.cases import EXTRA, OBSERVED, after_forward, follow, nearby_params
from families.robot.models import BALL, ball


@pytest.mark.parametrize("name", models.NAMES)
def test_a_real_model_follows_mj_step_with_fields_forces_and_parameters(name):
    model = models.load(name)
    source = {"xml_file": models.FILES[name]} if name in models.FILES else {"model": model}
    pool = envpool2.make(
        "MuJoCo-v0",
        num_envs=2,
        frame_skip=3,
        keyframe=0 if model.nkey else None,
        observe=OBSERVED,
        extra_params=EXTRA,
        **source,
    )
    params = nearby_params(pool, np.random.default_rng(1))
    pool.set_params(params)
    changed = copy.copy(model)
    give_params(changed, params, 1)
    follow(model, pool, [model, changed])


@pytest.mark.parametrize("name", ["mujoco/model", "mjx/tendon/wrap_sidesite", "mjx/sensor/sensor"])
def test_each_array_alone_is_as_after_mj_forward(name):
    """So the work that is skipped for it is never needed."""
    model = models.load(name)
    pool = started("MuJoCo-v0", 1, model=model, frame_skip=5)
    data = mujoco.MjData(model)
    for _ in range(2):
        pool.step(np.full((1, model.nu), 0.1))
        data.ctrl = 0.1
        mujoco.mj_step(model, data, 5)
        for field, expected in after_forward(model, data, pool.field_spec).items():
            (values,) = pool.get_fields([field])[field]
            np.testing.assert_array_equal(values, np.float64(expected), field, strict=True)


def test_integers_are_observed_as_integers():
    model, names = models.load("mjx/constraints"), ["ncon", "eq_active", "moment_rownnz"]
    pool = envpool2.make("MuJoCo-v0", model=model, observe=names)
    follow(model, pool, observed=names)
    assert {space.dtype.name for space in pool.single_observation_space.values()} == {"int32"}


FEATURES = {
    "delays": {
        "rest": """<actuator><motor joint="hinge" nsample="4" delay="0.005"/></actuator>
        <sensor><jointpos joint="hinge" nsample="3" delay="0.004"/></sensor>"""
    },
    "plugin": {
        "top": """<extension><plugin plugin="mujoco.pid"><instance name="pid">
        <config key="kp" value="4"/><config key="ki" value="2"/></instance></plugin></extension>""",
        "rest": """<actuator><plugin joint="hinge" plugin="mujoco.pid" instance="pid" actdim="1"/>
        </actuator>""",
    },
    "mocap": {
        "world": '<body name="hand" mocap="true" pos="0 0 0.12"/>',
        "rest": '<equality><weld body1="hand" body2="ball"/></equality>',
    },
    "no actuator": {},
}
WITHOUT_SNAPSHOTS = {
    "sleep": {"top": '<option sleep_tolerance="0.5"><flag sleep="enable"/></option>'},
    "flex": {
        "world": """<flexcomp name="cloth" type="grid" count="3 3 1" spacing="0.1 0.1 0.1" dim="2"
        pos="0 0 0.25" radius="0.01"><edge equality="true"/></flexcomp>"""
    },
}


@pytest.mark.parametrize("feature", FEATURES)
def test_all_that_mujocos_state_holds_is_carried_and_saved(feature):
    model = ball(**FEATURES[feature])
    options = {"model": model, "frame_skip": 2, "observe": OBSERVED}
    follow(model, envpool2.make("MuJoCo-v0", num_envs=2, **options))
    pool = started("MuJoCo-v0", 2, **options)
    actions = np.random.default_rng(0).uniform(-1, 1, (3, 2, model.nu))
    pool.step(actions[0])
    twin = pickle.loads(pickle.dumps(pool))
    assert_same([twin.step(each) for each in actions], [pool.step(each) for each in actions])


@pytest.mark.parametrize("feature", WITHOUT_SNAPSHOTS)
def test_flexes_and_sleep_run_without_saved_states(feature):
    model = ball(**WITHOUT_SNAPSHOTS[feature])
    pool = envpool2.make("MuJoCo-v0", num_envs=2, model=model, frame_skip=20, observe=OBSERVED)
    follow(model, pool, push=False)
    with pytest.raises(RuntimeError, match="cannot save"):
        pool.get_state()


def test_a_model_without_actuators_runs_in_every_interface():
    options = {"model": ball(), "frame_skip": 3}
    nothing = np.zeros((4, 0), np.float32)
    expected = started("MuJoCo-v0", **options).step(nothing)[0]
    x = started("MuJoCo-v0", **options).xla()
    assert_same(jax.jit(x.step)(x.handle, nothing)[1][0], expected)
    pure = envpool2.make_pure("MuJoCo-v0", **options)
    assert_same(pure.step(pure.reset(seed=np.arange(4))[0], nothing)[1][0], expected)
    x = started("MuJoCo-v0", batch_size=2, **options).xla()
    handle, (obs, *_) = x.step(x.handle, nothing)
    assert_same(obs, jax.tree.map(lambda rows: rows[:2], expected))
    jax.block_until_ready(x.step(handle, nothing[:2]))


def test_a_robot_with_sensors_and_parameters_conforms():
    check_task(
        "MuJoCo-v0",
        steps=6,
        model=models.go1_spec(),
        keyframe="home",
        observe=["qpos", "sensordata"],
        extra_params=["dof_armature"],
    )


def test_every_source_of_one_model_gives_the_same_pool(tmp_path):
    xml = tmp_path / "ball.xml"
    xml.write_text(BALL.format(top="", world="", rest=""))
    model = mujoco.MjModel.from_xml_path(str(xml))
    mujoco.mj_saveModel(model, str(tmp_path / "ball.mjb"))
    first = started("MuJoCo-v0", 1, xml_file=xml)
    first.step(np.zeros((1, 0)))
    for source in (
        {"xml_file": tmp_path / "ball.mjb"},
        {"model": model},
        {"model": mujoco.MjSpec.from_file(str(xml))},
    ):
        envpool2.make("MuJoCo-v0", **source).set_state(first.get_state())
    assert first.model.body("ball").id == 1
    model.opt.gravity[2] = -1
    with pytest.raises(ValueError, match="options"):
        envpool2.make("MuJoCo-v0", model=model).set_state(first.get_state())


def test_rows_load_in_another_process_and_folder_and_pickles_need_no_file(tmp_path):
    for name in ("here", "there"):
        shutil.copytree(models.MJX / "humanoid", tmp_path / name)
    pool = started("MuJoCo-v0", 1, xml_file=tmp_path / "here/humanoid.xml")
    (tmp_path / "pool").write_bytes(pickle.dumps(pool))
    shutil.rmtree(tmp_path / "here")
    run_script(f"""
        import pickle
        rows = pickle.load(open({str(tmp_path / "pool")!r}, "rb")).get_state()
        moved = {str(tmp_path / "there/humanoid.xml")!r}
        envpool2.make("MuJoCo-v0", xml_file=moved).set_state(rows)
    """)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"xml_file": "nowhere.xml"}, ValueError, "nowhere.xml: there is no such file"),
        ({"xml_file": __file__}, ValueError, "cannot load the model"),
        ({"xml_file": 3}, TypeError, "xml_file must be"),
        ({"xml_file": "a.xml", "model": b""}, TypeError, "not both"),
        ({"model": "<mujoco/>"}, TypeError, "MjSpec.from_string"),
        ({"model": b"not a model"}, ValueError, "damaged"),
        ({"keyframe": "home"}, ValueError, "no key named 'home'"),
        ({"keyframe": 0}, ValueError, "has 0 keyframes"),
        ({"observe": "qpos"}, TypeError, "observe must be a list"),
        ({"observe": []}, ValueError, "at least one"),
        ({"observe": ["efc_force"]}, ValueError, "'efc_force', which is no array .* fixed size"),
        ({"observe": ["qfrc_inverse"]}, ValueError, "mj_forward does not compute"),
        ({"extra_params": "qpos0"}, TypeError, "extra_params must be a list"),
        ({"extra_params": ["jnt_type"]}, ValueError, "no real-valued array"),
        ({"extra_params": ["dof_invweight0"]}, ValueError, "mj_setConst computes"),
        ({"extra_params": ["mesh_vert"]}, ValueError, "compiled again"),
        ({"extra_params": ["timestep"]}, ValueError, "the same in all envs"),
        ({"params": {"dof_armature": 1}}, ValueError, "unknown parameter"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make("MuJoCo-v0", **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("geom_pos", 1e19),
        ("qpos0", 1e19),
        ("body_quat", 1e9),
        ("jnt_axis", 1e9),
        ("hfield_size", 0),
    ],
)
def test_what_could_crash_the_collisions_is_refused_as_a_parameter_and_in_a_model(name, value):
    model = models.on_a_height_field()
    pool = started("MuJoCo-v0", 1, model=model, extra_params=[name])
    getattr(model, name)[:] = value
    with pytest.raises(ValueError, match=name):
        pool.set_params({name: getattr(model, name)})
    with pytest.raises(ValueError, match=f"the model's {name} holds"):
        envpool2.make("MuJoCo-v0", model=model)


def test_gymnasiums_tasks_refuse_such_a_model_too(tmp_path):
    xml = tmp_path / "far.xml"
    xml.write_text(BALL.format(top="", world='<geom size="1" pos="1e19 0 0"/>', rest=""))
    with pytest.raises(ValueError, match="the model's geom_pos holds"):
        envpool2.make("Ant-v5", xml_file=str(xml))


def forged(pool, field, item, value):
    """The first env's row with one number changed, and the right checksum."""
    rows = pool.get_state()
    start = rows.tobytes().index(pool.get_fields([field])[field][0].tobytes())
    rows[0, start + 8 * item :][:8].view(np.float64)[0] = value
    rows[0, 8:12].view(np.uint32)[0] = zlib.crc32(rows[0, 12:])
    return rows


def test_a_history_that_points_outside_its_buffer_is_refused():
    pool = started("MuJoCo-v0", 1, model=ball(**FEATURES["delays"]))
    with pytest.raises((ValueError, RuntimeError), match="invalid history"):
        pool.set_state(forged(pool, "history", 1, 1e9))


@pytest.mark.parametrize("value", [np.nan, 1e19])
def test_a_forged_pose_never_reaches_the_collisions(value):
    model = models.on_a_height_field()
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    pool = started("MuJoCo-v0", 1, model=model)
    pool.set_fields({"mocap_quat": [[0.5, 0.5, 0.5, 0.5]]})
    for field in ("mocap_pos", "mocap_quat"):
        with pytest.raises(ValueError, match="invalid mocap pose"):
            pool.set_state(forged(pool, field, 0, value))
    pool.set_state(forged(pool, "qpos", 3, value))
    with pytest.raises(RuntimeError, match="QPOS"):
        pool.step(np.zeros((1, 0)))


def test_an_env_that_diverges_ends_alone():
    pool = started("MuJoCo-v0", 2, model=ball(), on_error="truncate")
    pool.set_fields({"qfrc_applied": np.full(7, 9e9)}, env_id=[1])
    with pytest.warns(RuntimeWarning):
        assert pool.step(np.zeros((2, 0)))[-1]["failed"].tolist() == [False, True]


def test_frames_are_mujocos_with_each_envs_own_colours():
    model = models.load("mjx/humanoid/humanoid")
    options = {"width": 96, "height": 64, "camera_id": "side", "extra_params": ["mat_rgba"]}
    pool = started("MuJoCo-v0", 1, model=model, keyframe=0, render_mode="rgb_array", **options)
    model.mat_rgba[:, 0] = 0.1
    pool.set_params({"mat_rgba": model.mat_rgba})
    (ours,) = pool.render()
    pool.close()
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, 64, 96) as renderer:
        renderer.update_scene(data, "side")
        assert_same_picture(ours, renderer.render())
