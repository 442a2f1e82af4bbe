"""envpool2.adapters.mjx, held to libmujoco on the original model, and to MJX itself."""

import copy
import functools

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest
from families.robot import models
from mujoco import mjx
from mujoco_playground import dm_control_suite, registry, wrapper
from mujoco_playground._src import mjx_env

from benchmarks import playground
from envpool2.adapters import mjx as fast
from envpool2.testing import _x64

STATE = ["time", "qpos", "qvel", "act", "qacc_warmstart"]
USUAL = ["mjx/pendula", "mjx/constraints", "mjx/convex", "mjx/actuator/arm26", "playground/go1"]
OTHERS = ["mjx/tendon/wrap_sidesite", "mjx/sensor/sensor", "mjx/shadow_hand/scene_right"]
OTHERS += ["mjx/humanoid/humanoid", "playground/walker", "dm_control/finger"]


def under_way(model):
    """Data in motion, with every kind of input set."""
    data, random = mujoco.MjData(model), np.random.default_rng(0)
    mujoco.mj_resetDataKeyframe(model, data, 0 if model.nkey else -1)
    data.ctrl += random.uniform(-0.1, 0.1, model.nu)
    data.xfrc_applied = 0.01 * model.body_mass[:, None] * random.uniform(-1, 1, (model.nbody, 6))
    data.qfrc_applied = random.uniform(-1e-4, 1e-4, model.nv)
    data.mocap_pos += 0.01
    mujoco.mj_step(model, data, 30)
    return data


def as_mjx(model, data):
    inputs = [*STATE, *fast._INPUTS]
    blank = mjx.make_data(model, impl="jax")
    return blank.replace(
        **{name: jnp.asarray(getattr(data, name), getattr(blank, name).dtype) for name in inputs}
    )


def exact(name):
    """The model with a solver that converges, so that the order of contacts does not matter."""
    model = models.load(name)
    model.opt.iterations, model.opt.ls_iterations, model.opt.tolerance = 200, 100, 1e-14
    return model


def assert_close(ours, data, names, tolerance):
    for name in names:
        expected = np.reshape(getattr(data, name), getattr(ours, name).shape)
        allowed = tolerance * max(1, np.abs(expected).max(initial=0))
        np.testing.assert_allclose(getattr(ours, name), expected, 0, allowed, err_msg=name)


@pytest.mark.parametrize(
    "name", [*USUAL, *(pytest.param(name, marks=pytest.mark.long) for name in OTHERS)]
)
def test_step_and_forward_are_libmujocos_whether_the_model_is_known_or_traced(name):
    model = exact(name)
    data = under_way(model)
    with _x64(True):
        mjx_model, before = mjx.put_model(model, impl="jax"), as_mjx(model, data)
        forwarded = jax.jit(lambda data: fast.forward(mjx_model, data))(before)
        stepped = jax.jit(fast.step)(mjx_model, before)
    mujoco.mj_forward(model, data)
    assert_close(forwarded, data, [*STATE, *fast._DERIVED], 1e-7)
    mujoco.mj_step(model, data)
    assert_close(stepped, data, [*STATE, *fast._DERIVED], 1e-7)


@pytest.mark.parametrize("engine", ["mujoco", "simd"])
def test_each_env_of_a_batch_has_its_own_model_and_nan_stays_in_its_env(engine):
    model = exact("playground/go1")
    data, factors = under_way(model), np.array([1, 1.2, np.nan, 0.9])
    varied = ["body_mass", "body_ipos", "dof_armature", "dof_frictionloss", "geom_size", "qpos0"]
    with _x64(True):
        mjx_model, before = mjx.put_model(model, impl="jax"), as_mjx(model, data)

        def step(factor):
            own = mjx_model.replace(**{name: factor * getattr(model, name) for name in varied})
            return fast.step(own, before, engine=engine, steps=3)

        batch = jax.device_get(jax.jit(jax.vmap(step))(factors))
    for env, factor in enumerate(factors):
        ours = jax.tree.map(lambda rows: rows[env], batch)  # noqa: B023
        if np.isnan(factor):
            assert np.isnan(ours.qpos).all() and np.isnan(ours.sensordata).all()
            continue
        own, expected = copy.copy(model), copy.copy(data)
        for name in varied:
            getattr(own, name)[:] *= factor
        own.body_subtreemass *= factor
        own.geom_rbound *= 2
        own.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        mujoco.mj_step(own, expected, 3)
        assert_close(ours, expected, [*STATE, *fast._USUAL], 1e-7)


@pytest.mark.parametrize("engine", ["mujoco", "simd"])
def test_several_steps_of_a_known_model_come_in_the_dtype_of_the_data(engine):
    model = exact("playground/hopper")
    data = under_way(model)
    before = as_mjx(model, data)
    with _x64(True):  # So that only the data is rounded, and not the model.
        mjx_model = mjx.put_model(model, impl="jax")
        after = jax.jit(lambda data: fast.step(mjx_model, data, engine=engine, steps=3))(before)
    for name in [*STATE, *fast._INPUTS]:
        setattr(data, name, getattr(before, name))
    mujoco.mj_step(model, data, 3)
    assert after.qpos.dtype == after.sensordata.dtype == np.float32
    assert_close(after, data, [*STATE, *fast._USUAL], 1e-7)


def test_values_that_could_crash_the_collisions_give_nan_in_their_env():
    model = models.on_a_height_field()
    mjx_model, data = mjx.put_model(model, impl="jax"), mjx.make_data(model, impl="jax")
    unsafe = {"qpos0": 1e19, "body_quat": 1e9, "jnt_axis": 1e9, "geom_pos": jnp.inf}

    def step(chosen):
        arrays = {
            name: jnp.where(chosen == number, value, getattr(mjx_model, name))
            for number, (name, value) in enumerate(unsafe.items(), 2)
        }
        far = data.replace(mocap_pos=jnp.where(chosen == 1, 1e19, data.mocap_pos))
        return fast.step(mjx_model.replace(**arrays), far).qpos

    sound, *others = jax.jit(jax.vmap(step))(np.arange(2 + len(unsafe)))
    assert np.isfinite(sound).all() and np.isnan(others).all()


def test_a_field_that_is_not_filled_is_nan_and_mistakes_are_named():
    model = models.load("playground/reacher")
    mjx_model, data = mjx.put_model(model, impl="jax"), mjx.make_data(model, impl="jax")
    after = jax.jit(lambda data: fast.step(mjx_model, data, fields=["xpos"]))(data)
    assert np.isfinite(after.xpos).all() and np.isnan(after.xmat).all()
    assert jax.typeof(after.qpos) == jax.typeof(data.qpos)
    with pytest.raises(ValueError, match="unknown derived field 'xpso'"):
        fast.step(mjx_model, data, fields=["xpso"])
    with pytest.raises(ValueError, match="unknown engine"), fast.installed(engine="gpu"):
        pass
    with pytest.raises(ValueError, match="steps must be a positive int"):
        fast.step(mjx_model, data, steps=0)
    with pytest.raises(TypeError, match=r"expected an mjx\.Model"):
        fast.step(model, data)
    with pytest.raises(ValueError, match=r"use jax\.vmap"):
        fast.step(mjx_model, data.replace(qpos=jnp.zeros((3, model.nq))))
    with pytest.raises(TypeError, match="no gradient"):
        jax.grad(lambda ctrl: fast.step(mjx_model, data.replace(ctrl=ctrl)).qpos.sum())(data.ctrl)


def test_installed_puts_mjx_back_even_after_an_error():
    before = mjx.step, mjx.forward, mjx_env.step
    with pytest.raises(KeyError), fast.installed():
        assert (mjx.step.func, mjx.forward.func) == (fast.step, fast.forward)
        raise KeyError
    assert (mjx.step, mjx.forward, mjx_env.step) == before


def test_playgrounds_loop_of_substeps_is_one_call_with_the_same_result():
    model = models.load("playground/hopper")
    loop, action = mjx_env.step, np.linspace(-1, 1, model.nu)
    with _x64(True), fast.installed():
        mjx_model, data = mjx.put_model(model, impl="jax"), as_mjx(model, under_way(model))
        looped, fused = (
            jax.jit(lambda data, step=step: step(mjx_model, data, action, 4)).trace(data)
            for step in (loop, mjx_env.step)
        )
        assert "scan" in str(looped.jaxpr) and "scan" not in str(fused.jaxpr)
        expected, ours = (each.lower().compile()(data) for each in (looped, fused))
    assert_close(ours, expected, [*STATE, "ctrl", *fast._DERIVED], 0)


def test_playground_reads_no_derived_field_that_could_be_left_out():
    source = "".join(path.read_text() for path in models.PLAYGROUND.glob("_src/**/*.py"))
    read = {name for name in fast._DERIVED if f"data.{name}" in source}
    assert "site_xpos" in read and read <= set(fast._USUAL)
    assert "data._impl" not in source and "data.contact" not in source


def roll_out(name, engine, randomize=None):
    """Four envs under Brax's training wrappers, through the end of an episode."""
    keys = jax.random.split(jax.random.PRNGKey(0), 4)
    randomization = randomize and functools.partial(randomize, rng=keys)
    env = playground.load(name)
    env = wrapper.wrap_for_brax_training(env, episode_length=3, randomization_fn=randomization)

    def body(state, action):
        state = env.step(state, action)
        return state, (state.obs, state.reward, state.done, state.data.time)

    actions = jax.random.uniform(keys[0], (4, 4, env.action_size), minval=-1)
    with fast.installed(engine=engine):
        obs, reward, done, time = jax.jit(lambda: jax.lax.scan(body, env.reset(keys), actions)[1])()
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((obs, reward)))
    assert done[2].all() and not done[:2].any()
    np.testing.assert_allclose(time[1] - time[0], env.dt, rtol=1e-3)


def test_a_playground_env_runs_under_braxs_training_wrappers():
    roll_out("CartpoleSwingup", "mujoco")


@pytest.mark.long
@pytest.mark.parametrize("name", dm_control_suite.ALL_ENVS)
def test_every_dm_control_env_of_playground_runs(name):
    roll_out(name, "auto")


@pytest.mark.long
@pytest.mark.parametrize("engine", ["mujoco", "simd"])
def test_go1_runs_with_playgrounds_randomisation(engine):
    roll_out(playground.GO1, engine, registry.get_domain_randomizer(playground.GO1))


@pytest.mark.long
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name", ["CheetahRun", playground.GO1])
def test_a_step_is_as_close_to_mjxs_as_libmujocos_is(name):
    env = playground.load(name)
    model, data = env.mj_model, under_way(env.mj_model)
    mjx_step = jax.jit(lambda data: mjx.step(env.mjx_model, data).qvel)
    our_step = jax.jit(lambda data: fast.step(env.mjx_model, data).qvel)
    random, blank, errors = np.random.default_rng(0), as_mjx(model, data), []
    for _ in range(100):
        data.ctrl = data.ctrl + random.uniform(-0.1, 0.1, model.nu)
        before = blank.replace(
            **{name: np.float32(getattr(data, name)) for name in [*STATE, "ctrl"]}
        )
        mujoco.mj_step(model, data)
        theirs = mjx_step(before)
        errors.append([np.abs(each - theirs).max() for each in (our_step(before), data.qvel)])
    (ours, libmujocos), worst = np.median(errors, axis=0), np.max(errors, axis=0)
    print(
        f"{name}: median {ours:.2g} and {libmujocos:.2g}, worst {worst[0]:.2g} and {worst[1]:.2g}"
    )
    assert ours < 1.5 * libmujocos + 1e-5 and worst[0] < 1.5 * worst[1] + 1e-5
