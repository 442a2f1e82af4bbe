from dataclasses import replace

import jax
import minigrid
import numpy as np
import parity
import pytest
from gymnasium.vector import AutoresetMode

import envpool2
from envpool2._registry.families import resolve
from envpool2.envs.minigrid import decode_mission
from families import snapshots
from families.minigrid.cases import (
    MINIGRID_IDS,
    REFERENCE_IDS,
    make_reference,
    random_cases,
    reference,
)
from families.minigrid.solver import Solver

WITH_A_GOAL = [task_id for task_id in MINIGRID_IDS if "Playground" not in task_id]


def test_defaults_are_the_references():
    for task_id in MINIGRID_IDS:
        options = envpool2.make_spec(task_id).options
        theirs = make_reference(task_id).unwrapped
        for name in ("max_steps", "see_through_walls", "agent_view_size", "tile_size"):
            assert options[name] == getattr(theirs, name), (task_id, name)
        assert theirs.spec.kwargs.items() <= options.items(), task_id


def solve(task_id, steps, num_envs):
    solver = Solver()
    # Some of these mazes have no solution.
    options = {"max_steps": 220} if "Obstructed" in task_id else {}
    case = parity.Case(task_id, steps, options=options, num_envs=num_envs, seed=9)
    parity.run(replace(case, reference=reference, policy=solver), AutoresetMode.SAME_STEP)
    return solver.wins


@pytest.mark.parametrize("task_id", WITH_A_GOAL)
def test_follows_the_reference_to_the_goal(task_id):
    is_long = any(name in task_id for name in ("Q-v", "Maze-Full", "2Dlhb", "N6"))
    assert solve(task_id, 500 if is_long else 200, num_envs=1) >= 2


@pytest.mark.long
@pytest.mark.parametrize("task_id", MINIGRID_IDS)
def test_follows_the_reference_over_many_levels(task_id):
    for case in random_cases(task_id):
        options = case.options | {"max_steps": 12}
        parity.run(replace(case, steps=200, num_envs=8, options=options), AutoresetMode.NEXT_STEP)
    if task_id in WITH_A_GOAL:
        assert solve(task_id, 600, num_envs=4) >= 4


def test_missions_pass_through_jit_and_decode():
    task_id = "MiniGrid-LockedRoom-v0"
    x = envpool2.make(task_id, num_envs=4).xla()
    _, (obs, _) = jax.jit(lambda handle: x.reset(handle, seed=3))(x.handle)
    theirs = [make_reference(task_id).reset(seed=3 + i)[0]["mission"] for i in range(4)]
    assert decode_mission(obs["mission"]) == theirs
    assert decode_mission(obs["mission"][2]) == theirs[2]
    assert decode_mission(obs["mission"].reshape(2, 2, -1)) == [theirs[:2], theirs[2:]]
    with pytest.raises(TypeError, match="uint8"):
        decode_mission(obs["direction"])


def test_an_env_of_up_to_16_by_16_counts_at_most_8_kb():
    for task_id in ("MiniGrid-DoorKey-16x16-v0", "MiniGrid-Dynamic-Obstacles-16x16-v0"):
        spec = resolve(task_id, {})
        assert 16 * 16 < spec.task.bytes_per_env(spec.autoreset, spec.error_mode) <= 8000


def test_options_take_the_references_forms():
    options = envpool2.make_spec(
        "MiniGrid-LavaGapS5-v0", obstacle_type=minigrid.core.world_object.Wall, max_steps=None
    ).options
    assert (options["obstacle_type"], options["max_steps"]) == ("wall", 100)
    spec = envpool2.make_spec("MiniGrid-FourRooms-v0", agent_pos=np.array([2, 3]))
    assert (spec.options["agent_pos"], spec.options["goal_pos"]) == ((2, 3), None)
    spec = envpool2.make_spec("MiniGrid-FourRooms-v0", goal_pos=range(2, 4))
    assert spec.options["goal_pos"] == (2, 3)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("Empty-5x5", {"agent_start_pos": (4, 1)}, ValueError, r"\(1,1\) to \(3,3\), got \(4,1\)"),
        ("Empty-5x5", {"agent_start_pos": (2**70, 1)}, (TypeError, ValueError), "agent_start_pos"),
        ("Empty-5x5", {"agent_start_pos": "1,1"}, TypeError, "pair of integers"),
        ("Empty-5x5", {"agent_view_size": 4}, ValueError, "agent_view_size must be odd"),
        ("Empty-5x5", {"size": 10**6}, ValueError, "size must be from 3 to 255"),
        ("Empty-5x5", {"max_steps": 0}, ValueError, "max_steps"),
        ("Fetch-5x5-N2", {"numObjs": 9}, ValueError, "numObjs must be from 1 to 8"),
        ("LavaGapS5", {"obstacle_type": "ice"}, ValueError, "'lava' or 'wall', got 'ice'"),
        ("ObstructedMaze-Full", {"agent_room": None}, TypeError, "agent_room"),
        ("Empty-5x5", {"observation": "pixels"}, ValueError, "'rgb_partial', got 'pixels'"),
        ("Empty-5x5", {"observation_tile_size": 0}, ValueError, "must be from 1 to 256"),
        ("DoorKey-5x5", {"agent_start_pos": (1, 1)}, TypeError, "unknown"),
    ],
)
def test_bad_options_are_refused(name, options, error, message):
    with pytest.raises(error, match=message):
        envpool2.make(f"MiniGrid-{name}-v0", **options)


@pytest.mark.parametrize(
    ("task_id", "options"),
    [
        ("MiniGrid-PutNear-6x6-N2-v0", {"numObjs": 9}),
        ("MiniGrid-MultiRoom-N6-v0", {"width": 6, "height": 6}),
        ("BabyAI-GoToLocal-v0", {"num_dists": 40}),
        ("BabyAI-OpenDoorsOrderN4-v0", {"num_rows": 2}),
        ("BabyAI-Unlock-v1", {"num_rows": 1, "num_cols": 1}),
    ],
)
def test_an_impossible_level_is_an_error_and_no_hang(task_id, options):
    """If each env used up the whole budget of draws, this would take minutes."""
    env = envpool2.make(task_id, num_envs=2000, **options)
    with pytest.raises(RuntimeError, match="no level can be generated"):
        env.reset(seed=0)


@pytest.mark.filterwarnings("ignore:.*no level can be generated")
def test_a_level_that_is_impossible_by_bad_luck_fails_after_a_few_draws():
    env = envpool2.make("MiniGrid-PutNear-6x6-N2-v0", size=5, numObjs=3, on_error="truncate")
    env.reset(seed=1)
    seed = next(seed for seed in range(200) if env.reset(seed=seed)[1]["failed"].item())
    reached = env.get_state()[0, snapshots.places_of_fields(env)["generator/state"]].tobytes()
    stream = np.random.PCG64(seed)
    nearby = (stream.advance(1).state["state"]["state"] for _ in range(5000))
    assert int.from_bytes(reached, "little") in nearby


def test_a_level_that_takes_many_draws_is_still_found():
    options = {"minNumRooms": 4, "maxNumRooms": 4, "maxRoomSize": 8, "width": 11, "height": 11}
    case = parity.Case("MiniGrid-MultiRoom-N6-v0", 1, options=options, num_envs=1, min_episodes=0)

    def count_draws(pool, reference):
        reached = reference.envs[0].unwrapped.np_random.bit_generator.state["state"]
        stream = np.random.PCG64(case.seed)
        assert reached not in (stream.advance(1).state["state"] for _ in range(2500))

    parity.run(
        replace(case, reference=reference, also_compare=count_draws), AutoresetMode.NEXT_STEP
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ObstructedMaze-1Dlhb", {}),
        ("DoorKey-5x5", {"agent_pov": True, "agent_view_size": 5}),
        ("DistShift1", {"highlight": False}),
    ],
)
def test_frames_are_the_references(name, options):
    options = options | {"render_mode": "rgb_array", "tile_size": 8}
    case = parity.Case(f"MiniGrid-{name}-v0", 60, options=options, num_envs=1, min_episodes=1)

    def compare_frames(pool, reference):
        assert np.array_equal(pool.render()[0], reference.render()[0])

    case = replace(case, reference=reference, policy=Solver(), also_compare=compare_frames)
    parity.run(case, AutoresetMode.NEXT_STEP)


def test_a_state_loads_whatever_the_drawing_options():
    first, second = (envpool2.make("MiniGrid-Fetch-8x8-N3-v0", tile_size=size) for size in (8, 16))
    obs, _ = first.reset(seed=0)
    assert np.array_equal(second.set_state(first.get_state())[0]["image"], obs["image"])


def test_a_state_loads_whatever_the_observation():
    options = {"observation": "rgb_partial", "image_only": True, "position_info": True}
    plain = envpool2.make("BabyAI-GoToLocal-v0")
    drawn = envpool2.make("BabyAI-GoToLocal-v0", **options)
    plain.reset(seed=0)
    image, _ = drawn.reset(seed=0)
    drawn.reset(seed=1)
    again, info_again = drawn.set_state(plain.get_state())
    assert np.array_equal(again, image)
    assert np.array_equal(info_again["agent_pos"], plain.get_fields(["position"])["position"])


def test_position_info_gives_the_agents_cell():
    task_id = "MiniGrid-FourRooms-v0"
    _, info = envpool2.make(task_id, num_envs=3, position_info=True).reset(seed=0)
    theirs = make_reference(task_id).unwrapped
    for seed, position in enumerate(info["agent_pos"]):
        theirs.reset(seed=seed)
        assert tuple(position) == theirs.agent_pos


def test_options_at_their_defaults_count_as_not_given():
    for task_id in REFERENCE_IDS:
        snapshots.assert_defaults_count_as_not_given(task_id)


def test_a_seed_gives_clones_other_moves_of_the_obstacles():
    snapshots.assert_a_seed_replaces_the_stream_alone("MiniGrid-Dynamic-Obstacles-8x8-v0")
