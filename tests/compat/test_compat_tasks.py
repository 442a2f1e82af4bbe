"""Each task of envpool2.compat, side by side with EnvPool's."""

import functools

import envpool
import jax
import numpy as np
import pytest
from families.dmc.cases import SUITE_NAMES
from gymnasium import spaces

from envpool2 import compat
from envpool2.envs.atari.games import GAME_OF

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")

SHARED_IDS = sorted(set(compat.list_all_envs()) & set(envpool.list_all_envs()))
QUICK_DMC = "FingerSpin FishSwim FishUpright HumanoidRunPureState LqrLqr21 QuadrupedRun WalkerWalk"


def is_quick(task_id):
    if task_id in GAME_OF:
        return task_id == "Pong-v5"
    if task_id in SUITE_NAMES:
        return task_id.removesuffix("-v1") in QUICK_DMC.split()
    return True


EVERY_TASK = [
    pytest.param(each, marks=() if is_quick(each) else pytest.mark.long) for each in SHARED_IDS
]


def missing_keys(task_id):
    """As docs/guide/migrating.md lists them."""
    if task_id.startswith("MiniGrid"):
        return {"mission_id"}
    return {"origin"} if task_id.startswith("Quadruped") and "Escape" not in task_id else set()


def leaves(tree, without=()):
    """By path, which for a named tuple is in the order of its members."""
    found = {}
    for path, leaf in jax.tree.leaves_with_path(tree):
        name = jax.tree_util.keystr(path, simple=True, separator="/")
        if name.rpartition("/")[2] not in without:
            found[name] = leaf
    return found


def actions_for(spec, steps, num_envs):
    generator = np.random.default_rng(0)
    shape = (steps, num_envs, *spec.action_space.shape)
    if isinstance(spec.action_space, spaces.Discrete):
        return generator.integers(spec.action_space.n, size=shape, dtype=np.int32)
    return generator.uniform(0, 0.4, shape).astype(np.float32).astype(spec.action_space.dtype)


def run(module, task_id, env_type, actions, **options):
    env = module.make(task_id, env_type, num_envs=actions.shape[1], num_threads=1, **options)
    return env.reset(), stacked([env.step(action) for action in actions])


def stacked(results):
    return jax.tree.map(lambda *arrays: np.stack(arrays), *results)


def assert_runs_agree(task_id, steps, compare, env_types=("gymnasium", "dm"), **options):
    """Returns EnvPool's steps with the first of `env_types`."""
    actions = actions_for(compat.make_spec(task_id, num_envs=2, **options), steps, 2)
    for env_type in reversed(env_types):
        ours, theirs = (
            run(each, task_id, env_type, actions, **options) for each in (compat, envpool)
        )
        got, expected = leaves(ours), leaves(theirs, missing_keys(task_id))
        assert list(got) == list(expected)
        for name in got:
            compare(got[name], expected[name], err_msg=name)
    return theirs[1]


def assert_same_form(got, expected, err_msg):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), err_msg


assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)
assert_close = functools.partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-6, strict=True)


def test_the_ids_are_envpools():
    # EnvPool has these two from 1.2.7 on.
    newer = {"Taxi-v4", "MiniGrid-MultiRoom-N4-S5-v1"}
    assert set(compat.list_all_envs()) - newer <= set(SHARED_IDS)
    assert {"Taxi-v3", "Ant-v3", "LunarLander-v2", "MiniGrid-Empty-5x5-v0"} <= set(SHARED_IDS)
    assert GAME_OF.keys() & set(envpool.list_all_envs()) <= set(SHARED_IDS)
    assert SUITE_NAMES.keys() <= set(SHARED_IDS)


@pytest.mark.parametrize("task_id", EVERY_TASK)
def test_options_and_spaces(task_id):
    theirs = envpool.make_spec(task_id)
    config = theirs.config._asdict()
    del config["base_path"]
    ours = compat.make_spec(task_id)
    for spec in (ours, compat.make_spec(task_id, **config)):
        assert set(spec.config._fields) == set(theirs.config._fields)
        for name, value in config.items():
            expected = pytest.approx(value) if isinstance(value, float) else value
            assert getattr(spec.config, name) == expected, name
    assert ours.reward_threshold == theirs.reward_threshold
    assert ours.action_space == theirs.action_space
    assert ours.action_spec() == theirs.action_spec()
    assert type(ours.action_spec()) is type(theirs.action_spec())

    missing = missing_keys(task_id)
    got, expected = (getattr(each.observation_space, "spaces", None) for each in (ours, theirs))
    got, expected = got or {"": ours.observation_space}, expected or {"": theirs.observation_space}
    assert list(got) == [key for key in expected if key not in missing]
    for key, space in got.items():
        assert_same_form(space, expected[key], key)
        # EnvPool's bounds where it means none begin at the smallest positive number.
        is_bounded = isinstance(space, spaces.Discrete) or (expected[key].low <= 0).all()
        assert space == expected[key] or not is_bounded
    got, expected = leaves(ours.observation_spec()), leaves(theirs.observation_spec(), missing)
    assert list(got) == list(expected)
    for name, spec in got.items():
        assert_same_form(spec, expected[name], name)
        assert (type(spec), spec.name) == (type(expected[name]), expected[name].name)


@pytest.mark.parametrize("task_id", EVERY_TASK)
def test_results_have_envpools_keys_shapes_and_dtypes(task_id):
    # The MiniGrid tasks share all that differs between the two forms.
    env_types = ("gymnasium",) if task_id.startswith("MiniGrid") else ("gymnasium", "dm")
    assert_runs_agree(task_id, 2, assert_same_form, env_types)


@pytest.mark.parametrize(
    "task_id", ["CartPole-v1", "WalkerWalk-v1", "Hopper-v4", "LunarLander-v2", "Taxi-v3"]
)
def test_the_time_limit_ends_an_episode_as_in_envpool(task_id):
    actions = actions_for(compat.make_spec(task_id), 7, 2)
    ours, theirs = (
        run(each, task_id, "dm", actions, max_episode_steps=2) for each in (compat, envpool)
    )
    assert_equal(ours[1].step_type, theirs[1].step_type)
    assert_equal(ours[1].discount, theirs[1].discount)
    assert_equal(ours[0].discount, theirs[0].discount)
    assert ours[1].last().sum() == 4


def test_an_end_on_the_last_step_is_only_a_truncation():
    for module in (compat, envpool):
        env = module.make_gymnasium("MiniGrid-Empty-5x5-v0", max_episode_steps=5)
        env.reset()
        for action in (2, 2, 1, 2, 2):
            _, reward, terminated, truncated, _ = env.step(np.array([action]))
        assert (reward[0], terminated[0], truncated[0]) == (pytest.approx(0.1), False, True)


@pytest.mark.parametrize(
    "options",
    [
        {"episodic_life": True, "reward_clip": True},
        {"episodic_life": True, "max_episode_steps": 48, "noop_max": 1},
        {"repeat_action_probability": 0.25, "full_action_space": True, "max_episode_steps": 40},
        {"seed": [-5, 3], "stack_num": 1, "frame_skip": 3, "gray_scale": False, "img_width": 40},
    ],
    ids=["cleanrl", "limit over lives", "cleanba", "pictures"],
)
def test_atari_gives_envpools_run_seed_for_seed(options):
    _, reward, terminated, truncated, info = assert_runs_agree(
        "Breakout-v5", 250, assert_equal, **options
    )
    assert (terminated | truncated).any() and info["lives"].min() < 5 and reward.any()


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("CliffWalking-v0", {}),
        ("MiniGrid-Empty-5x5-v0", {"max_episode_steps": 30}),
        ("MiniGrid-Empty-8x8-v0", {"size": 4, "agent_start_dir": 1, "agent_view_size": 5}),
        ("MiniGrid-DistShift1-v0", {"strip2_row": 3, "agent_start_pos": (2, 2)}),
    ],
)
def test_tasks_without_chance_give_envpools_run(task_id, options):
    assert_runs_agree(task_id, 100, assert_close, **options)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("Ant-v3", {"healthy_reward": 2.0}),
        ("Ant-v3", {"post_constraint": True, "contact_force_max": 0.5}),
        ("Ant-v4", {"healthy_z_min": 0.6, "ctrl_cost_weight": 0.2}),
        ("Ant-v5", {"frame_skip": 4, "forward_reward_weight": 3.0}),
        ("HalfCheetah-v3", {"exclude_current_positions_from_observation": False}),
        ("HalfCheetah-v5", {}),
        ("Hopper-v3", {"healthy_angle_max": 0.01}),
        ("Hopper-v5", {"healthy_z_min": 1.22}),
        ("Humanoid-v3", {}),
        ("Humanoid-v4", {"post_constraint": True}),
        ("Humanoid-v5", {"contact_cost_max": 0.01}),
        ("HumanoidStandup-v5", {"contact_cost_weight": 1e-6, "contact_cost_max": 0.5}),
        ("InvertedDoublePendulum-v5", {"healthy_reward": 3.0}),
        ("InvertedPendulum-v5", {}),
        ("Swimmer-v3", {"ctrl_cost_weight": 0.1}),
        ("Swimmer-v5", {}),
        ("Walker2d-v3", {"terminate_when_unhealthy": False}),
        ("Walker2d-v5", {"healthy_z_max": 1.22}),
    ],
)
def test_mujoco_without_noise_gives_envpools_run(task_id, options):
    def assert_near(got, expected, err_msg):
        if task_id in ("Ant-v5", "Humanoid-v5") and err_msg.endswith(("_position", "_origin")):
            return assert_same_form(got, expected, err_msg)  # They are Gymnasium's.
        # A falling humanoid moves along the ground only by the integrator's error.
        least = 1e-3 if err_msg.endswith(("_velocity", "_linvel", "y_position")) else 1e-6
        atol = max(0.01 * np.abs(expected).max(), least)
        np.testing.assert_allclose(got, expected, 0, atol, err_msg=err_msg, strict=True)
        assert_equal(got.any(axis=0), expected.any(axis=0), err_msg=err_msg)

    # EnvPool has another version of MuJoCo, and bodies that are free in space drift apart.
    drifts = task_id.startswith(("Ant", "Humanoid"))
    steps, compare = (6, assert_near) if drifts else (12, assert_close)
    assert_runs_agree(task_id, steps, compare, ["gymnasium"], reset_noise_scale=0.0, **options)


def test_standing_up_has_no_contact_forces_below_version_5():
    actions = actions_for(compat.make_spec("HumanoidStandup-v2"), 12, 2)
    for module, post_constraint in [(envpool, False), (compat, False), (compat, True)]:
        options = {"post_constraint": post_constraint}
        obs, reward, *_, info = run(module, "HumanoidStandup-v2", "gym", actions, **options)[1]
        assert obs[..., -84:].any() == info["reward_impact"].any() == post_constraint
        parts = sum(info[key] for key in info if key.startswith("reward_"))
        assert_close(reward, parts.astype(np.float32))


@pytest.mark.parametrize("task_id", ["Reacher-v5", "Pusher-v5"])
def test_the_weights_of_the_arms(task_id):
    options = {"ctrl_cost_weight": 0.3, "dist_cost_weight": 0.0}
    actions = actions_for(compat.make_spec(task_id), 3, 2)
    ours, theirs = (
        run(each, task_id, "gym", actions, **options)[1][-1] for each in (compat, envpool)
    )
    for key in ("reward_ctrl", "reward_dist"):
        assert_close(ours[key], theirs[key])


@pytest.mark.parametrize(
    ("task_id", "options"),
    [("Taxi-v3", {}), ("FrozenLake-v1", {"size": 8, "max_episode_steps": 999})],
)
def test_the_grid_games_have_envpools_moves(task_id, options):
    actions = actions_for(compat.make_spec(task_id), 150, 256)

    def moves(module):
        _, (obs, reward, terminated, _, info) = run(module, task_id, "gym", actions, **options)
        rows = np.stack([obs[:-1], actions[1:], obs[1:], reward[1:], terminated[1:]], axis=-1)
        return set(map(tuple, rows[info["elapsed_step"][1:] > 0].tolist()))

    ours, theirs = moves(compat), moves(envpool)
    assert len(ours & theirs) > 0.7 * len(ours | theirs)
    outcomes = {(move[0], move[1], move[2]): move[3:] for move in theirs}
    assert all(outcomes.get(move[:3], move[3:]) == move[3:] for move in ours)
    if task_id == "Taxi-v3":  # Each move has one result.
        assert len({move[:2] for move in ours | theirs}) == len(ours | theirs)


def test_acrobots_state_is_its_angles():
    actions = actions_for(compat.make_spec("Acrobot-v1"), 100, 2)
    for module in (compat, envpool):
        obs, *_, info = run(module, "Acrobot-v1", "gym", actions)[1]
        assert_close(np.cos(info["state"]), obs[..., [0, 2]])
        assert_close(np.sin(info["state"]), obs[..., [1, 3]])


@pytest.mark.parametrize("task_id", [each for each in EVERY_TASK if each.values[0] in SUITE_NAMES])
def test_keys_that_dm_control_lacks_are_zero_in_envpool_too(task_id):
    actions = actions_for(compat.make_spec(task_id), 2, 1)
    ours, theirs = (run(each, task_id, "gym", actions)[1][0] for each in (compat, envpool))
    native = {
        each.path for each in compat.make_spec(task_id)._translation.native.observation.fields
    }
    assert native <= ours.keys()
    for key in ours.keys() - native:
        assert_equal(ours[key], theirs[key])


@pytest.mark.parametrize(
    ("task_id", "env_type", "x64"),
    [
        ("Acrobot-v1", "gymnasium", False),
        ("Ant-v3", "gymnasium", False),
        ("Blackjack-v1", "dm", True),
        ("Breakout-v5", "dm", False),
        ("FingerSpin-v1", "dm", False),
        ("HumanoidStandup-v2", "gymnasium", True),
        ("LunarLander-v2", "gymnasium", False),
        ("MiniGrid-DoorKey-5x5-v0", "gymnasium", True),
    ],
)
@pytest.mark.filterwarnings("error:Explicitly requested dtype")
def test_xla_gives_what_the_host_gives(task_id, env_type, x64):
    actions = actions_for(compat.make_spec(task_id), 6, 2)
    on_host = leaves(run(compat, task_id, env_type, actions, max_episode_steps=3)[1])
    env = compat.make(task_id, env_type, num_envs=2, max_episode_steps=3)
    env.reset()
    with jax.enable_x64(x64):
        handle, _, _, step = env.xla()
        under_xla = leaves(jax.lax.scan(step, handle, actions)[1])
        assert list(under_xla) == list(on_host)
        for name, array in on_host.items():
            expected = array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
            assert_close(under_xla[name], expected, err_msg=name)
