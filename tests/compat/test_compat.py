"""EnvPool's interface, call by call. test_compat_tasks.py has what each task gives."""

import sys

import envpool
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, run_script

import envpool2
from envpool2 import compat

# It has no chance in it, so its runs are EnvPool's.
CLIFF = "CliffWalking-v1"
UP, RIGHT = 0, 1


def assert_identical(got, expected):
    paths = [
        [jax.tree_util.keystr(path) for path, _ in jax.tree.leaves_with_path(tree)]
        for tree in (got, expected)
    ]
    assert paths[0] == paths[1]
    for one, other in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_array_equal(one, other, strict=True)


def ids(*numbers):
    return np.array(numbers, np.int32)


def test_attributes_are_envpools():
    for options in ({}, {"num_envs": 4}, {"num_envs": 4, "batch_size": 2, "seed": [3, 1, 2, -7]}):
        ours, theirs = (
            module.make(
                task_id="CartPole-v1",
                env_type="gym",
                max_num_players=1,
                gym_reset_return_info=True,
                **options,
            )
            for module in (compat, envpool)
        )
        assert ours.config | {"base_path": ""} == theirs.config | {"base_path": ""}
        assert ours.spec.config.max_episode_steps == 500
        assert ours.spec.reward_threshold == theirs.spec.reward_threshold
        assert len(ours) == len(theirs)
        for name in ("is_async", "num_envs", "is_vector_env", "render_mode"):
            assert getattr(ours, name) == getattr(theirs, name)
        for name in ("observation_space", "action_space"):
            assert getattr(ours, name) == getattr(ours, f"single_{name}") == getattr(theirs, name)
            assert getattr(ours.spec, name) == getattr(theirs.spec, name)
        assert "seed=" in str(ours)
        assert_identical(ours.all_env_ids, theirs.all_env_ids)
        assert isinstance(ours, gymnasium.Env) and isinstance(ours, gymnasium.vector.VectorEnv)


@pytest.mark.parametrize("make", [compat.make_gym, compat.make_gymnasium, compat.make_dm])
def test_what_scripts_assign_is_kept_and_changes_nothing(make):
    env = make(CLIFF, num_envs=3)
    given = {"num_envs": 7, "single_action_space": 1, "single_observation_space": 2, "name": "x"}
    for name, value in (given | {"is_vector_env": False}).items():
        setattr(env, name, value)
        assert getattr(env, name) == value
    env.reset()
    assert len(env) == len(env.step([UP] * 3)[1]) == 3


@pytest.mark.parametrize(
    ("given", "native"),
    [
        ({}, 42),
        ({"seed": np.int64(5)}, 5),
        ({"seed": -1}, 2**32 - 1),
        ({"seed": np.array([9, 4])}, [9, 4]),
        ({"env_seed": [9, 4]}, [9, 4]),
    ],
)
def test_seeds(given, native):
    obs, _ = compat.make_gymnasium("CartPole-v1", num_envs=2, **given).reset()
    assert_same(obs, envpool2.make("CartPole-v1", num_envs=2, seed=native).reset()[0])


def test_reset_takes_a_seed():
    env = compat.make_gymnasium("CartPole-v1", num_envs=2)
    assert_same(env.reset(seed=3)[0], envpool2.make("CartPole-v1", num_envs=2).reset(seed=3)[0])
    with pytest.warns(UserWarning, match="does nothing"):
        env.seed(3)


@pytest.mark.parametrize("env_type", ["gymnasium", "dm"])
def test_calls_on_a_sync_pool_give_what_envpool_gives(env_type):
    def calls(env):
        every = np.array([UP, RIGHT, UP, UP])
        yield env.step(every)  # Before any reset.
        yield env.step(every)
        yield env.step(every.astype(np.float32))
        yield env.reset(ids(3, 1))
        yield env.reset(env_id=ids(2))
        yield env.step(ids(RIGHT, UP), ids(2, 1))
        yield env.step({"action": ids(RIGHT, UP), "env_id": ids(0, 3)})
        yield env.step({"action": ids(UP), "env_id": ids(1), "players": {"env_id": ids(1)}})
        env.send(every)  # To all envs, and not to those of the last batch.
        yield env.recv()
        env.send(every, ids(3, 0, 2, 1))
        yield env.recv()
        action = ids(RIGHT, UP)
        env.send(action, ids(3, 1))
        yield env.recv()
        env.async_reset()
        yield env.recv()
        if env_type == "gymnasium":
            yield env.reset(options={"reset_mask": np.array([False, True, True, False])})

    ours, theirs = (calls(each.make(CLIFF, env_type, num_envs=4)) for each in (compat, envpool))
    for got, expected in zip(ours, theirs, strict=True):
        assert_identical(got, expected)


def test_sends_to_parts_of_a_sync_pool_are_copied_and_received_together():
    env = compat.make_gymnasium(CLIFF, num_envs=4)
    env.reset()
    action, env_id = np.array([UP]), np.array([3])
    env.send(action, env_id)
    action[0], env_id[0] = RIGHT, 1
    env.send(action, env_id)
    obs, reward, *_, info = env.recv()
    assert (obs.tolist(), reward.tolist(), info["env_id"].tolist()) == (
        [24, 36],
        [-1, -100],
        [3, 1],
    )
    env.send([UP], [3])
    env.reset([0])
    assert env.step([UP], 3)[0].tolist() == [0]


@pytest.mark.parametrize("task_id", ["Blackjack-v1", "Ant-v3", "FingerSpin-v1"])
@pytest.mark.parametrize("env_type", ["gymnasium", "dm"])
def test_no_ids_give_no_rows(task_id, env_type):
    env = compat.make(task_id, env_type, num_envs=2)
    all_rows = env.reset()
    for none in ([], ids(), np.array([])):
        assert_identical(env.reset(none), jax.tree.map(lambda each: each[:0], all_rows))
        assert len(env.step([], none)[1]) == 0


def test_an_async_pool_gives_batches():
    env = compat.make_gymnasium(CLIFF, num_envs=6, batch_size=2)
    obs, info = env.reset()
    assert obs.tolist() == [36, 36]
    steps = dict.fromkeys(info["env_id"].tolist(), 0)
    for _ in range(30):
        obs, *_, info = env.step({"action": [UP, UP], "env_id": info["env_id"]})
        for env_id, place, elapsed in zip(info["env_id"], obs, info["elapsed_step"], strict=True):
            steps[env_id] = steps.get(env_id, -1) + 1
            assert (elapsed, place) == (steps[env_id], max(0, 36 - 12 * steps[env_id]))
    obs, info = env.reset()  # With steps in flight.
    assert (obs.tolist(), info["elapsed_step"].tolist()) == ([36, 36], [0, 0])
    assert env.reset(seed=1)[0].tolist() == [36, 36]


@pytest.mark.parametrize("env_type", ["gymnasium", "dm"])
def test_xla_calls_give_what_envpools_give(env_type):
    def rollout(module):
        env = module.make(CLIFF, env_type, num_envs=2)
        env.reset()
        env.reset(ids(1))
        handle, recv, send, step = env.xla()

        def act(handle, action):
            handle, first = recv(send(handle, action))
            handle, second = step(handle, {"action": action, "env_id": jnp.array([1, 0])})
            return handle, (first, second)

        actions = jnp.array([[UP, RIGHT], [RIGHT, RIGHT], [UP, UP]])
        results = jax.jit(lambda handle: jax.lax.scan(act, handle, actions)[1])(handle)
        return jax.device_get(results)

    assert_identical(rollout(compat), rollout(envpool))


def test_an_async_pool_under_xla():
    env = compat.make_gymnasium(CLIFF, num_envs=4, batch_size=2)
    handle, recv, send, _ = env.xla()
    env.async_reset()

    def act(handle, _):
        handle, (obs, *_, info) = recv(handle)
        return send(handle, jnp.full(2, UP), info["env_id"]), (obs, info["elapsed_step"])

    obs, elapsed = jax.lax.scan(act, handle, length=8)[1]
    assert elapsed.max() >= 3
    np.testing.assert_array_equal(obs, np.maximum(0, 36 - 12 * elapsed))


def test_gymnasiums_vector_wrappers_take_it():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(
        compat.make_gymnasium(CLIFF, num_envs=2, max_episode_steps=2)
    )
    env.reset(seed=0)
    env.step(np.array([UP, RIGHT]))
    assert env.step(np.array([UP, RIGHT]))[-1]["episode"]["r"].tolist() == [-2, -200]
    env.close()


def test_render_gives_an_array_of_the_chosen_envs():
    options = {"num_envs": 3, "render_mode": "rgb_array"}
    native = envpool2.make("CartPole-v1", seed=42, **options)
    env = compat.make_gymnasium("CartPole-v1", render_env_id=1, **options)
    small = compat.make_dm("CartPole-v1", render_width=200, render_height=80, **options)
    for each in (native, env, small):
        each.reset()
    frames = np.stack(native.render())
    assert_identical(env.render(), frames[[1]])
    assert_identical(env.render(env_ids=[2, 0]), frames[[2, 0]])
    assert_identical(small.render(2), frames[[2], 2::5, 1::3])
    assert len(env.render([])) == 0
    with pytest.raises(RuntimeError, match="render_mode"):
        compat.make_gymnasium("CartPole-v1").render()


def test_render_takes_a_camera():
    env = compat.make_dm("CartpoleBalance-v1", render_mode="rgb_array", render_width=48)
    env.reset()
    native = envpool2.make(
        "CartpoleBalance-v1", seed=42, render_mode="rgb_array", width=48, camera_id=1
    )
    native.reset()
    assert_identical(env.render(camera_id=1), np.stack(native.render()))
    assert not np.array_equal(env.render(), env.render(camera_id=1))
    env.close()
    native.close()


@pytest.mark.parametrize(
    ("task_id", "options", "error", "message"),
    [
        ("Pong-v4", {}, ValueError, "Did you mean 'Pong-v5'"),
        ("ALE/Pong-v5", {}, ValueError, "Did you mean 'Pong-v5'"),
        ("BigfishEasy-v0", {}, ValueError, "lacks some of EnvPool's families"),
        ("Pendulum-v0", {}, ValueError, "Pendulum-v1, whose rules differ"),
        ("Pusher-v4", {}, ValueError, "Pusher-v5, whose rules differ"),
        (None, {}, TypeError, "task_id must be a string"),
        ("Pong-v5", {"episodic_lives": True}, TypeError, "Did you mean 'episodic_life'"),
        ("Pong-v5", {"zero_discount_on_life_loss": True}, ValueError, "life_loss=False"),
        ("Pong-v5", {"task": "breakout"}, ValueError, "task='pong'"),
        ("Ant-v4", {"frame_skip": 2}, ValueError, "frame_skip=5"),
        ("Pong-v5", {"from_pixels": True}, ValueError, "is for MuJoCo's tasks"),
        ("Ant-v5", {"from_pixels": True, "render_width": 0}, ValueError, "width must be from 1"),
        ("WalkerWalk-v1", {"frame_stack": 0}, ValueError, "frame_stack must be"),
        ("Ant-v5", {"post_constraint": False}, ValueError, "post_constraint=True"),
        ("Humanoid-v3", {"post_constraint": True}, ValueError, "no contact cost"),
        ("WalkerWalk-v1", {"frame_skip": 1}, ValueError, "frame_skip=10"),
        ("MiniGrid-Empty-5x5-v0", {"num_objs": 1}, ValueError, "num_objs=3"),
        ("FrozenLake-v1", {"size": 5}, ValueError, "size must be 4 or 8"),
        (CLIFF, {"autoreset_mode": "SameStep"}, TypeError, "unknown CliffWalking-v1 option"),
        (CLIFF, {"env_type": "torch"}, ValueError, "unknown env_type"),
        (CLIFF, {"max_num_players": 2}, ValueError, "max_num_players=1"),
        (CLIFF, {"gym_reset_return_info": False}, ValueError, "gym<0.26"),
        (CLIFF, {"max_episode_steps": 0}, ValueError, "max_episode_steps"),
        (CLIFF, {"batch_size": 2}, ValueError, "batch_size"),
        (CLIFF, {"seed": 2**31}, ValueError, "seed"),
        (CLIFF, {"seed": None}, TypeError, "seed"),
        (CLIFF, {"seed": [1, 2]}, ValueError, "one seed for each"),
        (CLIFF, {"seed": [1], "env_seed": [1]}, ValueError, "not as both"),
        (CLIFF, {"render_env_id": 1}, ValueError, "render_env_id"),
        (CLIFF, {"render_mode": "ansi"}, ValueError, "render_mode"),
    ],
)
def test_what_cannot_be_made_is_a_clear_error(task_id, options, error, message):
    with pytest.raises(error, match=message):
        compat.make(task_id, **options)


def test_wrong_calls_are_errors_that_move_no_env():
    env = compat.make_gymnasium(CLIFF, num_envs=2)
    env.reset()
    for call, error, message in [
        (lambda: env.step([0.9, 0]), TypeError, "discrete"),
        (lambda: env.step([np.nan, 0]), TypeError, "discrete"),
        (lambda: env.step([0, 7]), ValueError, "7"),
        (lambda: env.step([0]), ValueError, "shape"),
        (lambda: env.step({"actions": [0, 0]}), ValueError, '"action"'),
        (lambda: env.send([0, 0, 0], [1]), ValueError, "shape"),
        (lambda: env.reset([2]), IndexError, "2"),
        (lambda: env.reset([True, False]), TypeError, "mask"),
        (lambda: env.reset([0], options={"reset_mask": [True, True]}), ValueError, "not both"),
        (env.recv, RuntimeError, "wait forever"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert env.step([UP, UP])[-1]["elapsed_step"].tolist() == [1, 1]


def test_without_dm_env_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "dm_env", None)
    with pytest.raises(ImportError, match="pip install 'dm-env"):
        compat.make_dm(CLIFF)


def test_it_imports_only_what_a_pool_needs():
    run_script("""
        import envpool2.compat as envpool
        envpool.make("CartPole-v1", "gym").reset()
        assert not {"jax", "dm_env", "mujoco", "envpool"} & sys.modules.keys()
    """)
