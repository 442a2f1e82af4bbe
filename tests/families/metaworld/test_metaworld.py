"""What the parity cases leave out: seeds, the lists of tasks, fields, parameters and pictures."""

import pickle

import gymnasium
import jax
import mujoco
import numpy as np
import pytest
from support import assert_same, random_actions

import envpool2
from envpool2.envs.metaworld import FAMILY, MT1
from envpool2.testing import check_task
from families import physics
from families.metaworld.cases import NAMES, Reference, make_reference, scripted_policy

DOOR = {"env_name": "door-open-v3", "num_goals": 2}


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)


def pair(**options):
    return envpool2.make(MT1, **DOOR | options), Reference(**DOOR)


def assert_steps_follow(pool, reference, steps=8):
    for action in random_actions(pool, steps):
        obs, reward, *_ = pool.step(action)
        assert_close(np.append(obs, reward), np.append(*reference.step(action[0])[:2]))


def test_the_tasks_and_their_order_are_the_references():
    from metaworld import env_dict

    assert list(env_dict.MT50_V3) == NAMES
    assert list(env_dict.MT10_V3) == FAMILY.names_in("MT10")


def test_task_seed_alone_gives_the_references_run():
    options = {"env_name": "push-v3", "task_seed": 5, "num_goals": 4}
    pool = envpool2.make(MT1, **options)
    reference = make_reference(disable_env_checker=True, **options)
    for _ in range(6):
        assert_close(pool.reset()[0][0], reference.reset()[0])


def test_seeds_pick_among_the_same_goals():
    pool = envpool2.make(MT1, num_envs=32, num_goals=3)
    first, other = (pool.reset(seed=seed)[0][:, -3:] for seed in (0, 100))
    assert (first != other).any()
    assert len(np.unique([*first, *other], axis=0)) == 3


@pytest.mark.parametrize(
    ("task_id", "num_goals", "steps"),
    [
        ("Meta-World/MT10", 2, 4),
        pytest.param("Meta-World/MT50", 50, 30, marks=pytest.mark.long),
    ],
)
def test_a_benchmark_follows_the_references_vector_env(task_id, num_goals, steps):
    options = {"task_seed": 9, "num_goals": num_goals, "use_one_hot": True, "max_episode_steps": 3}
    reference = make_reference(task_id, gymnasium.make_vec, **options)
    pool = envpool2.make(task_id, autoreset_mode="SameStep", **options)
    assert_close(pool.reset()[0], reference.reset()[0])
    for action in random_actions(pool, steps):
        (*ours, info), (*theirs, expected) = pool.step(action), reference.step(action)
        for mine, other in zip(ours, theirs, strict=True):
            assert_close(mine, other)
        assert_close(*(each.get("final_info", each)["success"] for each in (info, expected)))


def test_a_wider_benchmark_runs_inside_jit_and_pickles():
    env = envpool2.make("Meta-World/MT10", num_envs=25, task_seed=1, use_one_hot=True)
    obs, info = env.reset()
    assert obs[:, 39:].argmax(1).tolist() == info["task_index"].tolist()
    assert envpool2.make_spec("Meta-World/MT10", num_envs=25, task_seed=1).seed[:6] == [
        1,
        2,
        3,
        1,
        2,
        1,
    ]
    twin, x, actions = pickle.loads(pickle.dumps(env)), env.xla(), random_actions(env, 2)
    _, (jitted, *_) = jax.lax.scan(x.step, x.handle, actions)
    assert_same(np.asarray(jitted), np.float32([twin.step(each)[0] for each in actions]))


def successes(env_name, episodes):
    pool = envpool2.make(MT1, env_name=env_name, task_seed=0, terminate_on_success=True)
    policy, count = scripted_policy(env_name), 0
    for _ in range(episodes):
        obs, _ = pool.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            obs, _, (terminated,), (truncated,), _ = pool.step(policy(obs[0])[None])
        count += terminated
    return count


@pytest.mark.long
@pytest.mark.parametrize("env_name", NAMES)
def test_the_scripted_policy_succeeds_as_often_as_in_the_reference(env_name):
    reference = Reference(env_name=env_name, task_seed=0, terminate_on_success=True)
    policy, expected = scripted_policy(env_name), 0
    for _ in range(5):
        obs, _ = reference.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            obs, _, terminated, truncated, _ = reference.step(policy(obs))
        expected += terminated
    assert successes(env_name, 5) == expected > 0


@pytest.mark.long
@pytest.mark.parametrize("env_name", ["bin-picking-v3", "coffee-pull-v3", "stick-push-v3"])
@pytest.mark.parametrize("pixels", [{}, {"from_pixels": True, "width": 32, "height": 32}], ids=len)
def test_other_tasks_conform(env_name, pixels):
    check_task(MT1, steps=12, env_name=env_name, num_goals=3, **pixels)


def test_parameters_are_in_force_from_the_reset_and_can_be_taken_back():
    pool, reference = pair(extra_params=["dof_armature"])
    usual, first = pool.get_params(), pool.reset(seed=1)[0]
    params = {name: 1.2 * values for name, values in usual.items()}
    pool.set_params(params)
    physics.give_params(reference.unwrapped.model, params, 0)
    obs, _ = pool.reset(seed=1)
    assert np.abs(obs - first).max() > 1e-5
    assert_close(obs[0], reference.reset(seed=1)[0])
    assert_steps_follow(pool, reference)
    pool.set_params(usual)
    assert_same(pool.reset(seed=1)[0], first)


@pytest.mark.parametrize("env_name", ["basketball-v3", "drawer-open-v3", "hammer-v3"])
def test_a_step_has_the_bits_of_mj_step_with_any_usual_parameters(env_name):
    """A pool with extra parameters calls mj_step, and leaves the search for contacts to it."""
    lean, plain = (
        envpool2.make(MT1, env_name=env_name, num_envs=2, seed=0, extra_params=extra)
        for extra in ([], ["geom_rgba"])
    )
    params = physics.other_params(lean)
    lean.set_params(params)
    plain.set_params(params)
    obs, policy = lean.reset()[0], scripted_policy(env_name)
    plain.reset()
    for _ in range(100):
        action = np.stack([policy(each) for each in obs])
        obs = lean.step(action)[0]
        assert_same(obs, plain.step(action)[0])


def test_fields_can_be_read_and_set():
    pool, reference = pair()
    pool.reset(seed=1)
    reference.reset(seed=1)
    assert_steps_follow(pool, reference, 3)
    model, data = reference.unwrapped.model, reference.unwrapped.data
    fields = pool.get_fields(["qpos", "mocap_pos", "xpos", "geom_xmat", "site_xpos", "goal"])
    assert_close(fields.pop("goal")[0], reference.unwrapped._target_pos)
    for name, (values,) in fields.items():
        np.testing.assert_array_equal(values, getattr(data, name), name, strict=True)

    data.qpos[9], data.mocap_pos[0, 2] = -0.7, 0.3
    mujoco.mj_forward(model, data)
    obs, _ = pool.set_fields({"qpos": data.qpos[None], "mocap_pos": data.mocap_pos[None]})
    assert_close(obs[0, :18], reference.unwrapped._get_obs()[:18])
    assert_steps_follow(pool, reference)


def test_frames_are_the_references_and_pixels_are_like_them():
    view = {"camera_name": "corner2", "width": 96, "height": 96}
    pool = envpool2.make(MT1, render_mode="rgb_array", **DOOR, **view)
    drawn = envpool2.make(MT1, from_pixels=True, pixels_only=False, **DOOR, **view)
    reference = Reference(render_mode="rgb_array", **DOOR, **view)
    for each in (pool, drawn, reference):
        each.reset(seed=1)
    action = np.float32([[1, 1, -1, 1]])
    state, obs = pool.step(action)[0], drawn.step(action)[0]
    reference.step(action[0])
    expected = reference.render()
    reference.close()
    physics.assert_same_picture(pool.render()[0], expected)
    assert_same(obs["state"], state)
    assert np.abs(obs["pixels"][0] - expected.astype(int)).mean() < 3
    pool.close()


@pytest.mark.parametrize(
    ("task_id", "options", "error", "words"),
    [
        (MT1, {"env_name": "reach-v2"}, ValueError, "Did you mean 'reach-v3'"),
        (MT1, {"env_name": 3}, TypeError, "env_name must be a string"),
        (MT1, {"task_seed": -1}, ValueError, "task_seed must be from 0"),
        (MT1, {"num_goals": 0}, ValueError, "num_goals must be from 1"),
        (MT1, {"use_one_hot": True, "env_id": 1}, ValueError, "below num_tasks"),
        (MT1, {"benchmark": "MT10", "env_name": "soccer-v3"}, ValueError, "MT10 has no task"),
        (MT1, {"benchmark": "ML10"}, ValueError, "benchmark must be"),
        (MT1, {"reward_function_version": "v1"}, ValueError, "must be 'v2'"),
        (MT1, {"engine": "simd"}, ValueError, "lacks the weld"),
        ("Meta-World/MT10", {"env_name": "reach-v3"}, TypeError, "sets env_name"),
        ("Meta-World/MT10", {"num_envs": 4, "task_seed": 0}, ValueError, "10 tasks needs an env"),
        (["Meta-World/MT10"], {}, ValueError, "is a list of tasks"),
    ],
    ids=str,
)
def test_mistakes_are_explained(task_id, options, error, words):
    with pytest.raises(error, match=words):
        envpool2.make(task_id, **options)


def test_a_benchmark_is_no_pure_env():
    with pytest.raises(TypeError, match="a pure env has one task"):
        envpool2.make_pure("Meta-World/MT10")


def test_engine_auto_is_libmujoco():
    assert envpool2.make_spec(MT1, engine="auto").options["engine"] == "mujoco"
