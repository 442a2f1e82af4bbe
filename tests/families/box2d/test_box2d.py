from dataclasses import replace

import gymnasium
import numpy as np
import parity
import pytest
from gymnasium.vector import AutoresetMode

import envpool2
from families import snapshots
from families.box2d import cases as box2d
from families.registration import assert_registered_as_in_gymnasium

TASKS = box2d.REFERENCE_IDS
LANDERS = [task_id for task_id in TASKS if task_id.startswith("LunarLander")]


@pytest.mark.parametrize("task_id", TASKS)
def test_registration_is_the_references(task_id):
    assert_registered_as_in_gymnasium(task_id)


def last_rewards(case):
    """Follows the reference, and gives the reward of each step that terminated."""
    rewards = []

    def also_compare(pool, reference):
        if case.also_compare:
            case.also_compare(pool, reference)
        rewards.extend(reference._rewards[reference._terminations])

    parity.run(replace(case, also_compare=also_compare), AutoresetMode.NEXT_STEP)
    return rewards


def legged(task_id, steps, policy, **others):
    return parity.Case(task_id, steps, policy=policy, tolerance=box2d.TOLERANCE, **others)


@pytest.mark.parametrize("task_id", LANDERS)
def test_follows_the_reference_to_a_landing(task_id):
    assert last_rewards(legged(task_id, 800, box2d.land)).count(100) >= 3


def test_follows_the_reference_to_the_walkers_finish():
    case = legged("BipedalWalker-v3", 1600, box2d.Walk(), num_envs=1, seed=6)
    assert max(last_rewards(replace(case, min_episodes=1))) > -100


def test_follows_the_reference_into_obstacles():
    assert len(last_rewards(legged("BipedalWalkerHardcore-v3", 1200, box2d.Walk()))) >= 4


def test_follows_the_reference_round_a_lap():
    options = {"max_episode_steps": 2000}
    case = box2d.race(1500, "lap", options, policy=box2d.drive, num_envs=1, min_episodes=1)
    assert max(last_rewards(case)) > 0


def test_follows_the_reference_off_the_field():
    case = box2d.race(450, "lost", {}, policy=box2d.straight_on, num_envs=1, min_episodes=1)
    assert last_rewards(case) == [-100]


@pytest.mark.long
@pytest.mark.parametrize("task_id", TASKS)
def test_follows_the_reference_over_many_episodes(task_id):
    for case in box2d.parity_cases(task_id):
        parity.run(replace(case, steps=2500, num_envs=3, seed=100), AutoresetMode.NEXT_STEP)
    if task_id != "CarRacing-v3":
        policy = box2d.land if task_id.startswith("Lunar") else box2d.Walk()
        last_rewards(legged(task_id, 5000, policy, num_envs=3, seed=200))


@pytest.mark.parametrize("options", [{}, {"domain_randomize": True}])
def test_the_cars_pixels_are_close_to_the_references(options):
    reference = gymnasium.make_vec("CarRacing-v3", 1, vectorization_mode="sync", **options)
    pool = envpool2.make("CarRacing-v3", **options)
    frames = [(pool.reset(seed=3)[0], reference.reset(seed=3)[0])]
    for _ in range(120):
        action = box2d.drive(reference, None, None)
        frames.append((pool.step(action)[0], reference.step(action)[0]))
    keep_colors = {"randomize": False}
    frames.append((pool.reset(options=keep_colors)[0], reference.reset(options=keep_colors)[0]))
    for ours, theirs in frames:
        difference = np.abs(ours.astype(int) - theirs)[0]
        assert difference.mean() < 0.8
        # Above the dashboard, an edge is off by at most one of a pixel's four lines of samples.
        assert difference[:84].max() <= 256 / 4


@pytest.mark.parametrize("task_id", TASKS)
def test_a_restored_env_goes_on_exactly_through_contacts_and_resets(task_id):
    """The second pool is reloaded before every step, in turn into each of its slots."""
    options = {"num_envs": 3, "max_episode_steps": 40 if task_id == "CarRacing-v3" else 150}
    original, restored = (envpool2.make(task_id, seed=seed, **options) for seed in (0, 50))
    original.reset()
    original.action_space.seed(0)
    for step in range(3 * options["max_episode_steps"]):
        slots = np.roll([0, 1, 2], step // 7)
        restored.set_state(original.get_state(), slots)
        action = original.action_space.sample()
        expected = original.step(action)
        for ours, theirs in zip(restored.step(action, slots)[:4], expected, strict=False):
            assert np.array_equal(ours, theirs), step
        assert np.array_equal(restored.get_state(slots), original.get_state()), step


@pytest.mark.parametrize("task_id", ["BipedalWalkerHardcore-v3", "CarRacing-v3"])
def test_a_seed_makes_an_env_forget_its_earlier_episodes(task_id):
    env = envpool2.make(task_id)
    env.reset(seed=5)
    first = env.get_state()
    env.reset()
    env.reset(seed=5)
    assert np.array_equal(env.get_state(), first)


@pytest.mark.parametrize("gravity", [0, -12, 3])
def test_gravity_has_the_references_limits(gravity):
    with pytest.raises(ValueError, match="gravity must be between -12 and 0"):
        envpool2.make("LunarLander-v3", gravity=gravity)


@pytest.mark.parametrize("task_id", TASKS)
def test_frames_are_the_references(task_id):
    options = {"domain_randomize": True} if task_id == "CarRacing-v3" else {}
    pool = envpool2.make(task_id, render_mode="rgb_array", **options)
    reference = gymnasium.make(task_id, **options).unwrapped
    pool.action_space.seed(0)
    for seed in (4, None):
        pool.reset(seed=seed)
        reference.reset(seed=seed)
        for _ in range(25):
            action = pool.action_space.sample()
            pool.step(action)
            reference.step(action[0])
        # Without exhaust, skid marks and lidar, which depend on earlier frames.
        reference.render_mode, reference.lidar_render = "rgb_array", 30
        if task_id == "CarRacing-v3":
            reference.car.particles.clear()
        assert np.array_equal(pool.render()[0], reference.render())
        reference.render_mode = None


@pytest.mark.parametrize("task_id", TASKS)
def test_options_at_their_defaults_count_as_not_given(task_id):
    snapshots.assert_defaults_count_as_not_given(task_id)


def test_a_seed_gives_clones_other_noise_in_the_engines():
    snapshots.assert_a_seed_replaces_the_stream_alone("LunarLander-v3")


@pytest.mark.parametrize("task_id", ["BipedalWalker-v3", "CarRacing-v3"])
def test_a_seed_gives_clones_other_later_levels(task_id):
    snapshots.assert_a_seed_replaces_the_stream_alone(task_id, max_episode_steps=40)
