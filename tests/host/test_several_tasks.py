"""A list of tasks in one pool. Each env must do what it does in a pool of its own task."""

import pickle

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import (
    IDLE,
    TESTS,
    THROW,
    assert_same,
    compile_library,
    random_actions,
    replay,
    rows_of,
    run_script,
    started,
)

import envpool2

SEED = 5
POLES = [
    ("CartPole-v1", {"max_episode_steps": 9}),
    ("CartPole-v0", {"sutton_barto_reward": True, "action_repeat": 2}),
    ("CartPole-v1", {"max_episode_steps": 7, "action_repeat": 3}),
]
RUNNERS = ["HalfCheetah-v5", "Walker2d-v5", "Walker2d-v4"]
GARDENS = [("Garden-v0", {"lanes": 4}), ("Mirrored-v0", {"days": 3, "width": 5}), "Garden-v0"]
LISTS = {
    "poles": (POLES, {"frame_stack": 2}),
    "gardens": (GARDENS, {}),
    "runners": (RUNNERS, {"max_episode_steps": 8}),
    "grids": (["MiniGrid-DoorKey-5x5-v0", "MiniGrid-FourRooms-v0"], {"max_steps": 9}),
    "games": (
        ["ALE/Pong-v5", "ALE/AirRaid-v5", "Qbert-v5"],
        {"full_action_space": True, "max_episode_steps": 9},
    ),
    "engines": (
        [("Walker2d-v5", {"engine": "simd"}), "HalfCheetah-v5"],
        {"max_episode_steps": 8, "action_repeat": 2},
    ),
}
each_list = pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.long] if name == "engines" else []) for name in LISTS],
)


def solo_pools(entries, num_envs, **options):
    """For each env of the pool, one with that env alone."""
    pools = []
    for env in range(num_envs):
        entry = entries[env * len(entries) // num_envs]
        task_id, own = (entry, {}) if isinstance(entry, str) else entry
        pools.append(envpool2.make(task_id, seed=SEED + env, **options | own))
    return pools


def info_row(info, row):
    """What Gymnasium's masks say that this env has, in a form that compares across pools."""
    own = {}
    for key, value in info.items():
        if key[0] == "_" or key in ("env_id", "task_index") or not info[f"_{key}"][row]:
            continue
        own[key] = info_row(value, row) if isinstance(value, dict) else value[row]
    return jax.tree.map(lambda leaf: np.asarray(leaf).tolist(), own)


def assert_rows_follow(results, expected):
    for row, solo in enumerate(expected):
        assert_same(rows_of(results[:-1], [row]), solo[:-1])
        assert info_row(results[-1], row) == info_row(solo[-1], 0)


@each_list
@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_env_equals_its_solo_run(garden, name, mode):
    entries, options = LISTS[name]
    options = options | {"autoreset_mode": mode}
    env = envpool2.make(entries, num_envs=5, seed=SEED, num_threads=3, **options)
    solos = solo_pools(entries, 5, **options)
    assert_rows_follow(env.reset(), [solo.reset() for solo in solos])
    env.action_space.seed(0)
    order, ends = np.random.default_rng(0), 0
    for step in range(14):
        ids = np.arange(5) if step % 2 else order.permutation(5)
        action = env.action_space.sample()
        results = env.step(action, env_id=ids)
        expected = [solos[i].step(rows_of(action, [row])) for row, i in enumerate(ids)]
        assert_rows_follow(results, expected)
        assert_same(results[-1]["task_index"], (ids * len(entries) // 5).astype(np.int32))
        ended = ids[results[2] | results[3]]
        ends += len(ended)
        if mode == AutoresetMode.DISABLED:
            assert_rows_follow(env.reset(env_id=ended), [solos[i].reset() for i in ended])
    assert ends >= 5


@each_list
def test_async_batches_rows_and_pickles_give_the_same_run(garden, name):
    entries, options = LISTS[name]
    env = started(entries, 7, **options)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(12)]
    replay(env, actions[:2])
    rows, twin = env.get_state(), pickle.loads(pickle.dumps(env))
    expected = replay(env, actions)
    assert_same(replay(twin, actions), expected)

    other = envpool2.make(entries, num_envs=7, batch_size=1, num_threads=3, **options)
    order = np.array([6, 0, 2, 1, 5, 3, 4])
    other.set_state(rows[order], env_id=order)
    other.send(rows_of(actions[0], order), order)
    taken = np.zeros(7, int)
    for _ in range(7 * len(actions)):
        *results, info = other.recv()
        (i,) = info["env_id"]
        assert_same(tuple(results), rows_of(expected, (taken[i], [i])))
        taken[i] += 1
        if taken[i] < len(actions):
            other.send(rows_of(actions[taken[i]], [i]), [i])
    assert_same(other.get_state(), env.get_state())


def test_a_wide_pool_is_cut_rightly_among_threads():
    count = 2999
    env = started(POLES, count, num_threads=3)
    actions = random_actions(env, 12)
    results, index = replay(env, actions), np.arange(count) * 3 // count
    for task, (task_id, options) in enumerate(POLES):
        ids = np.flatnonzero(index == task)
        solo = started(task_id, len(ids), seed=int(ids[0]), **options)
        assert_same(rows_of(results, np.s_[:, ids]), replay(solo, actions[:, ids]))


def test_lanes_of_vmap_may_have_different_tasks():
    env = started(POLES, 6)
    actions, rows = random_actions(env, 12), env.get_state()
    expected = replay(env, actions)
    x = env.xla()

    def lane(handle, rows, actions):
        handle, _ = x.set_state(handle, rows)
        _, (*results, info) = jax.lax.scan(x.step, handle, actions)
        return tuple(results), info["task_index"]

    lanes = jax.jit(jax.vmap(lane, (0, 0, 1), 1))
    got = lanes(x.handle.reshape(2, 3, -1), rows.reshape(2, 3, -1), actions.reshape(-1, 2, 3))
    results, index = jax.tree.map(lambda leaf: leaf.reshape(12, 6, *leaf.shape[3:]), got)
    assert_same(results, expected)
    assert index[0].tolist() == [0, 0, 1, 1, 2, 2]


def test_a_row_loads_only_into_an_env_of_its_own_task():
    env = started(POLES, 6)
    rows = env.get_state()
    with pytest.raises(
        ValueError, match=r"row 1 is of CartPole-v1 \(task 0\), and env 2 runs .*v0"
    ):
        env.set_state(rows[[1, 1]], env_id=[0, 2])
    assert_same(env.get_state(), rows)
    narrow = envpool2.make(POLES)
    assert_same(narrow.set_state(rows[::2])[0], env.set_state(rows)[0][::2])
    with pytest.raises(ValueError, match="other options"):
        envpool2.make([*POLES[:2], "CartPole-v1"]).set_state(rows[::2])


def test_each_env_has_its_own_tasks_defaults_of_the_shared_parameters():
    entries = [("Pendulum-v1", {"g": 3.0}), "Pendulum-v1"]
    env = started(entries, 4, seed=SEED)
    assert env.get_params()["g"].tolist() == [3, 3, 10, 10]
    # The first task's default is a change for the second task's env.
    env.set_params({"g": [7, 3]}, env_id=[1, 2])
    env = pickle.loads(pickle.dumps(env))
    solo = started("Pendulum-v1", 4, seed=SEED, params={"g": [3, 7, 3, 10]})
    actions = random_actions(env, 5)
    assert_same(replay(env, actions), replay(solo, actions))


def test_only_parameters_of_one_shape_are_shared():
    env = started(RUNNERS[:2], 2, seed=SEED, params={"gravity": [0, 0, -3]})
    solos = solo_pools(RUNNERS[:2], 2, params={"gravity": [0, 0, -3]})
    first, second = (solo.param_spec for solo in solos)
    assert (
        set(env.param_spec) == {name for name in first if first[name] == second[name]} != set(first)
    )
    action = random_actions(env, 1)[0]
    for solo in solos:
        solo.reset()
    assert_rows_follow(env.step(action), [solos[i].step(action[[i]]) for i in range(2)])


def test_named_fields_reset_options_and_new_seeds_reach_each_task(garden):
    env = started(GARDENS, 3)
    obs, _ = env.set_fields({"plants/heights": [[1, 0, 0], [2, 0, 0]]}, env_id=[2, 1])
    assert obs["total"].tolist() == [1, -2]
    assert env.get_fields(["plants/total"], [1, 2])["plants/total"].tolist() == [2, 1]

    env, solo = envpool2.make(POLES), envpool2.make("CartPole-v1", num_envs=3)
    options = {"low": 0.01, "high": 0.02}
    assert_same(env.reset(seed=1, options=options)[0], solo.reset(seed=1, options=options)[0])
    with pytest.raises(ValueError, match="low"):
        env.reset(options={"low": 1, "high": 0})
    for each in (env, solo):
        each.set_state(each.get_state(), seed=9)
    assert_same(env.reset()[0], solo.reset()[0])


@pytest.mark.parametrize("name", ["poles", "games", "grids"])
def test_each_frame_is_that_of_the_solo_run(name):
    entries, options = LISTS[name]
    env = started(entries, 3, seed=SEED, render_mode="rgb_array", **options)
    solos = solo_pools(entries, 3, render_mode="rgb_array", **options)
    for solo in solos:
        solo.reset()
    assert_same(env.render([2, 0, 1]), tuple(solos[i].render()[0] for i in (2, 0, 1)))


def test_a_window_shows_frames_of_different_sizes(garden):
    with envpool2.make(GARDENS, render_mode="human") as env:
        env.reset()
        assert env.render() is None


def test_a_failure_names_the_env_by_its_id_in_the_pool(probe):
    with pytest.raises(RuntimeError, match=r"env 3\b.*step went wrong"):
        started([probe, probe], 4).step([IDLE, IDLE, IDLE, THROW])
    env = started([probe, (probe, {"action_repeat": 2})], 4, on_error="truncate")
    with pytest.warns(RuntimeWarning):
        *_, info = env.step([IDLE, IDLE, THROW, IDLE])
    assert info["failed"].tolist() == [False, False, True, False]
    assert [env_id for env_id, _ in env.failures()] == [2]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_an_env_that_has_failed_keeps_its_task_index(probe, mode):
    env = started([probe] * 3, 3, on_error="truncate", autoreset_mode=mode)
    with pytest.warns(RuntimeWarning):
        *_, truncated, info = env.step([IDLE, THROW, THROW])
    assert truncated.tolist() == [False, True, True]
    assert info["task_index"].tolist() == [0, 1, 2]
    assert info.get("final_info", info)["task_index"][1:].tolist() == [1, 2]


def test_the_spec_and_dm_env_describe_the_whole_list():
    spec = envpool2.make_spec(POLES)
    assert (spec.num_envs, spec.max_episode_steps, spec.reward_threshold) == (3, None, None)
    assert [options["max_episode_steps"] for _, options in spec.options["tasks"]] == [9, 200, 7]
    assert envpool2.make_spec(POLES[:1] * 2).max_episode_steps == 9
    env = envpool2.make(POLES, num_envs=4)
    assert_same(gymnasium.make_vec(env.spec).reset(seed=0), env.reset(seed=0))
    env = envpool2.make_dm(RUNNERS)
    env.reset()
    observation = env.step(np.zeros((3, 6))).observation
    assert observation.task_index.tolist() == [0, 1, 2]
    for each, values in zip(env.observation_spec(), observation, strict=True):
        each.validate(values[0])


LATER_RELEASE = """
import pickle
envpool2.load_plugin(os.environ["LIBRARY"])
entries, rows, action, expected = pickle.load(open(os.environ["STORED"], "rb"))
env = envpool2.make(entries, frame_stack=2)
assert env.set_state(rows)[1]["age"].tolist() == [100, 100]
assert env.get_params()["vigour"].tolist() == [0.5, 2]
assert env.get_fields(["age"])["age"].tolist() == [100, 100]
assert env.step(action)[0]["total"].tolist() == expected
"""


@pytest.mark.long
def test_rows_load_after_a_task_has_changed_its_state(garden, tmp_path):
    entries = ["Garden-v0", "Mirrored-v0"]
    action = {"bed": np.array([1, 2]), "water": np.float32([[0.25], [0.5]])}
    env = started(entries, 2, frame_stack=2, params={"growth": [0.5, 2]})
    stored = entries, env.get_state(), action, env.step(action)[0]["total"].tolist()
    (tmp_path / "stored").write_bytes(pickle.dumps(stored))
    later = compile_library(tmp_path / "later.so", "-DLATER", TESTS / "abi/garden.cc")
    run_script(LATER_RELEASE, LIBRARY=later, STORED=tmp_path / "stored")


@pytest.mark.parametrize(
    ("entries", "options", "error", "words"),
    [
        (
            ["ALE/Pong-v5", "ALE/Qbert-v5", "ALE/Breakout-v5"],
            {},
            ValueError,
            r"ALE/Pong-v5 \(task 0\) and ALE/Breakout-v5 \(task 2\) have different action spaces: "
            r"Discrete\(6\) and Discrete\(4\)\. Pass full_action_space=True",
        ),
        (
            ["CartPole-v0", ("CartPole-v1", {"frame_stack": 2})],
            {},
            ValueError,
            "different observation spaces.*Give both the same frame_stack",
        ),
        (
            ["MiniGrid-Empty-5x5-v0", ("MiniGrid-Empty-5x5-v0", {"agent_view_size": 3})],
            {},
            ValueError,
            r"spaces at \['image'\].*Give both the same agent_view_size",
        ),
        (["Acrobot-v1", "MountainCar-v0"], {}, ValueError, "Acrobot.*MountainCar.*separate pools"),
        ([], {}, ValueError, "list of tasks is empty"),
        (POLES, {"num_envs": 2}, ValueError, "each of the 3 tasks needs an env"),
        (["CartPole-v1", "CartPol-v1"], {}, ValueError, "unknown task 'CartPol-v1'"),
        (("CartPole-v1", {}), {}, TypeError, "task 1 of the list must be an id, or a pair"),
        ([("CartPole-v1", {"seed": 1})], {}, TypeError, "seed is an option of the whole pool"),
        (["CartPole-v1"], {"g": 1}, TypeError, "unknown CartPole-v1 option 'g'"),
    ],
)
def test_a_mistake_is_named_with_its_cure(entries, options, error, words):
    with pytest.raises(error, match=words):
        envpool2.make(entries, **options)


def test_a_pure_env_refuses_a_list():
    with pytest.raises(TypeError, match="make a pure env for each task"):
        envpool2.make_pure(["CartPole-v0", "CartPole-v1"])


def test_computed_fields_are_each_tasks_own():
    env = started(POLES, 3, frame_stack=2)
    state = np.arange(12).reshape(3, 4) / 100
    obs, _ = env.set_fields({"state": state[:2]}, env_id=[2, 0])
    assert_same(obs[:, -1], state[:2].astype(np.float32))
    assert_same(env.get_fields(["state"], [2, 0])["state"], state[:2])


def test_a_game_with_nine_actions_keeps_them_and_ignores_the_rest():
    options = {"full_action_space": True}
    env = started(["ALE/Skiing-v5", "ALE/Pong-v5"], 2, **options)
    solo = started("ALE/Skiing-v5", 1, **options)
    assert (env.single_action_space.n, solo.single_action_space.n) == (18, 9)
    actions = np.repeat(np.arange(18), 3)
    got = replay(env, np.stack([actions, actions], 1))
    assert_same(
        rows_of(got, np.s_[:, :1]), replay(solo, np.where(actions < 9, actions, 0)[:, None])
    )


@pytest.mark.long
def test_all_games_share_one_pool():
    games = [each for each in envpool2.list_all_envs() if each.startswith("ALE/")]
    env = started(games, len(games), seed=SEED, full_action_space=True)
    actions = random_actions(env, 20) % 9
    results = replay(env, actions)
    for i, game in enumerate(games):
        solo = started(game, 1, seed=SEED + i, full_action_space=True)
        assert_same(rows_of(results, np.s_[:, [i]]), replay(solo, actions[:, [i]]))
