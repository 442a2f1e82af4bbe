"""The grid and the agent as named fields, and pictures of what can be set with them."""

import itertools

import numpy as np
import pytest
from minigrid.core.grid import Grid
from minigrid.core.world_object import WorldObj

import envpool2
from envpool2.envs.minigrid import decode_mission
from families.minigrid.cases import make_reference, wrapped_reference

EMPTY, WALL, DOOR, KEY, BALL, BOX, GOAL, LAVA = 1, 2, 4, 5, 6, 7, 8, 9
EAST, DROP, DONE = 0, 4, 6
# Type, colour and state.
ALL_CELLS = [
    (EMPTY, 0, 0),
    (LAVA, 0, 0),
    *itertools.product([WALL, KEY, BALL, BOX, GOAL], range(6), [0]),
    *itertools.product([DOOR], range(6), range(3)),
]


def packed(codes):
    codes = np.asarray(codes)
    return np.stack([codes[..., 0] + 16 * codes[..., 1], codes[..., 2]], axis=-1)


@pytest.mark.parametrize("task_id", ["MiniGrid-DistShift1-v0", "BabyAI-PutNextS5N2Carrying-v1"])
def test_fields_are_the_references_state(task_id):
    env, theirs = envpool2.make(task_id), make_reference(task_id).unwrapped
    assert set(env.writable_fields) == {"grid", "position", "direction", "carried"}
    env.reset(seed=0)
    theirs.reset(seed=0)
    fields = env.get_fields(list(env.field_spec))
    np.testing.assert_array_equal(fields["grid"][0], packed(theirs.grid.encode().swapaxes(0, 1)))
    assert tuple(fields["position"][0]) == tuple(theirs.agent_pos)
    assert fields["direction"][0] == theirs.agent_dir
    carried = theirs.carrying.encode() if theirs.carrying else ALL_CELLS[0]
    np.testing.assert_array_equal(fields["carried"][0], packed(carried))


@pytest.mark.parametrize("observation", ["partial", "full", "rgb", "rgb_partial"])
def test_any_world_that_is_set_looks_and_plays_as_in_the_reference(observation):
    task_id, options = "MiniGrid-DistShift1-v0", {"observation": observation, "image_only": True}
    env = envpool2.make(task_id, see_through_walls=False, autoreset_mode="Disabled", **options)
    theirs, random = wrapped_reference(task_id, **options), np.random.default_rng(0)
    world = theirs.unwrapped
    world.see_through_walls = False
    for _ in range(25):
        env.reset(seed=0)
        theirs.reset(seed=0)
        codes = np.array(ALL_CELLS)[random.integers(len(ALL_CELLS), size=(9, 7))]
        codes[random.random((9, 7)) < 0.6] = ALL_CELLS[0]
        codes[[0, -1]] = codes[:, [0, -1]] = WALL, 5, 0
        carried = random.integers(KEY, BOX + 1), random.integers(6), 0
        world.grid, world.carrying = Grid.decode(codes)[0], WorldObj.decode(*carried)
        world.agent_pos, world.agent_dir = tuple(random.integers(1, [8, 6])), random.integers(4)
        obs, _ = env.set_fields(
            {
                "grid": packed(codes.swapaxes(0, 1)),
                "carried": packed(carried),
                "position": world.agent_pos,
                "direction": world.agent_dir,
            }
        )
        seen = world.gen_obs()
        seen = seen if observation == "partial" else theirs.env.observation(seen)
        np.testing.assert_array_equal(obs[0], seen["image"])
        for action in random.integers(7, size=6):
            results, expected = env.step([action]), theirs.step(action)
            for mine, value in zip(results[:4], expected, strict=False):
                np.testing.assert_array_equal(mine[0], value)
            if expected[2]:
                break


@pytest.mark.parametrize(
    "size", [2, *(pytest.param(each, marks=pytest.mark.long) for each in (1, 5, 8, 12, 16, 25, 32))]
)
def test_every_tile_is_the_references(size):
    options = {"size": 8, "tile_size": size, "see_through_walls": True, "render_mode": "rgb_array"}
    env = envpool2.make("MiniGrid-Empty-8x8-v0", **options)
    env.reset(seed=0)
    for cell in ALL_CELLS:
        thing = WorldObj.decode(*cell)
        for direction in range(4) if cell[1] == 0 and cell[0] in (EMPTY, DOOR, LAVA) else [EAST]:
            grid = np.broadcast_to(packed(cell), (8, 8, 2))
            env.set_fields({"grid": grid, "position": (4, 4), "direction": direction})
            tiles = env.render()[0].reshape(8, size, 8, size, 3).swapaxes(1, 2)
            behind = (3, 3) if direction < 2 else (5, 5)
            beside = (4, 3) if direction % 2 else (3, 4)
            for at, agent, is_lit in (
                ((4, 4), direction, True),
                (beside, None, True),
                (behind, None, False),
            ):
                expected = Grid.render_tile(thing, agent, is_lit, size).astype(np.uint8)
                np.testing.assert_array_equal(tiles[at], expected, err_msg=str((cell, agent)))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"direction": 4}, "direction"),
        ({"position": (9, 1)}, "position"),
        ({"position": (1, 7)}, "position"),
        ({"carried": (3, 0)}, "cell"),
        ({"carried": (KEY + 16 * 6, 0)}, "cell"),
        ({"carried": (KEY, 1)}, "cell"),
        ({"carried": (DOOR, 3)}, "cell"),
        ({"carried": (BOX, 16 * 7)}, "cell"),
        ({"grid": np.zeros((7, 9, 2))}, "cell"),
    ],
)
def test_wrong_values_are_refused(values, message):
    env = envpool2.make("MiniGrid-DistShift1-v0")
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises((ValueError, RuntimeError), match=message):
        env.set_fields(values)
    np.testing.assert_array_equal(env.get_state(), before)


@pytest.mark.parametrize("task_id", ["MiniGrid-Dynamic-Obstacles-5x5-v0", "BabyAI-PutNextS4N1-v0"])
def test_a_grid_without_walls_keeps_the_agent_in(task_id):
    env = envpool2.make(task_id, num_envs=16, observation="rgb")
    env.reset(seed=0)
    env.action_space.seed(0)
    height, width, _ = env.field_spec["grid"].shape
    values = {"grid": np.broadcast_to([EMPTY, 0], (height, width, 2)), "carried": (BALL, 0)}
    for corner in itertools.product([0, width - 1], [0, height - 1]):
        env.set_fields(values | {"position": corner})
        for _ in range(20):
            env.step(env.action_space.sample())
            assert (env.get_fields(["position"])["position"] < [width, height]).all()


def test_obstacles_move_on_from_where_they_are_set():
    env = envpool2.make("MiniGrid-Dynamic-Obstacles-16x16-v0", n_obstacles=1)
    env.reset(seed=0)
    grid, ((x, y),) = (each[0] for each in env.get_fields(["grid", "tracked"]).values())
    grid[[y, 8], [x, 12]] = grid[[8, y], [12, x]]
    env.set_fields({"grid": grid, "tracked": [[12, 8]]})
    env.step([0])
    ((y, x),) = np.argwhere(env.get_fields(["grid"])["grid"][0, ..., 0] % 16 == BALL)
    assert max(abs(x - 12), abs(y - 8)) == 1


def test_a_mission_is_about_the_objects_that_are_set():
    env = envpool2.make("BabyAI-GoToRedBallNoDists-v0", num_envs=2)
    env.reset(seed=[0, 0])
    grid = env.get_fields(["grid"])["grid"]
    ((y, x),) = np.argwhere(grid[0, ..., 0] == BALL)
    grid[:, y, x, 0] = EMPTY
    grid[:, 7 - y, x, 0] = BALL
    env.set_fields({"grid": grid, "position": [[x - 1, y], [x - 1, 7 - y]], "direction": EAST})
    assert env.step([DONE, DONE])[2].tolist() == [False, True]


def test_an_object_that_is_put_in_the_agents_hands_counts_for_the_mission():
    env = envpool2.make("BabyAI-PutNextS7N4-v0")
    words = decode_mission(env.reset(seed=0)[0]["mission"][0]).split()
    colors, types = (
        ["red", "green", "blue", "purple", "yellow", "grey"],
        {"key": KEY, "ball": BALL, "box": BOX},
    )
    moved, fixed = (packed([types[words[i + 1]], colors.index(words[i]), 0]) for i in (2, 7))
    grid = np.full(env.field_spec["grid"].shape, [EMPTY, 0])
    grid[1, 3] = fixed
    env.set_fields({"grid": grid, "carried": moved, "position": (1, 1), "direction": EAST})
    assert env.step([DROP])[1] > 0
