import gymnasium
import minigrid
import numpy as np
from gymnasium.vector import AutoresetMode
from minigrid import wrappers
from parity import ALL_MODES, Case

gymnasium.register_envs(minigrid)
MINIGRID_IDS = sorted(
    task_id
    for task_id in gymnasium.registry
    if task_id.startswith("MiniGrid-") and "WFC" not in task_id
)
BABYAI_IDS = sorted(task_id for task_id in gymnasium.registry if task_id.startswith("BabyAI-"))
REFERENCE_IDS = MINIGRID_IDS + BABYAI_IDS
MISSION_BYTES = {"MiniGrid": 96, "BabyAI": 384}
ONE_MODE = (AutoresetMode.NEXT_STEP,)

OTHER_OPTIONS = {
    "Empty-6x6-v0": {"size": 9, "agent_start_pos": (4, 2), "agent_start_dir": 3},
    "DistShift1-v0": {"width": 11, "height": 5, "strip2_row": 3, "agent_start_pos": None},
    "DoorKey-8x8-v0": {"size": 11, "agent_view_size": 13},
    "DoorKey-6x6-v0": {"agent_view_size": 3},
    "DoorKey-5x5-v0": {"see_through_walls": True},
    "Dynamic-Obstacles-5x5-v0": {"size": 7, "n_obstacles": 50},
    "Fetch-5x5-N2-v0": {"numObjs": 8},
    "FourRooms-v0": {"agent_pos": (9, 4), "goal_pos": (8, 4)},
    "GoToObject-8x8-N2-v0": {"numObjs": 18},
    "KeyCorridorS4R3-v0": {"obj_type": "key", "num_rows": 4},
    "LavaCrossingS9N1-v0": {"size": 13, "num_crossings": 99, "obstacle_type": "Wall"},
    "LockedRoom-v0": {"size": 14, "agent_view_size": 31},
    "MemoryS7-v0": {"size": 9, "random_length": True},
    "MultiRoom-N6-v0": {"minNumRooms": 1, "maxNumRooms": 4, "width": 19, "height": 22},
    "ObstructedMaze-Full-v0": {"agent_room": (0, 1), "num_quarters": 3, "key_in_box": False},
    "PutNear-8x8-N3-v0": {"size": 9, "numObjs": 5},
}
BABYAI_OPTIONS = {
    "BossLevel-v0": {
        "room_size": 6,
        "num_rows": 2,
        "num_dists": 9,
        "locked_room_prob": 0.9,
        "locations": False,
        "unblocking": False,
        "implicit_unlock": False,
        "action_kinds": ["putnext", "open"],
        "instr_kinds": ("seq", "and", "seq"),
    },
    "FindObjS5-v0": {"num_rows": 2, "num_cols": 2},
    "GoTo-v0": {"num_rows": 1, "num_cols": 4, "num_dists": 3, "doors_open": True},
    "GoToLocal-v0": {"room_size": 5, "num_dists": 4, "agent_view_size": 3},
    "KeyCorridor-v0": {"obj_type": "box", "num_rows": 2, "num_cols": 4, "room_size": 4},
    "MoveTwoAcrossS5N2-v0": {"room_size": 7, "objs_per_room": 4},
    "OpenDoor-v0": {"select_by": "loc", "debug": True, "room_size": 4},
    "OpenDoorsOrderN2-v0": {"num_doors": 3, "num_cols": 2},
    "OpenTwoDoors-v0": {"second_color": "grey", "strict": True, "num_rows": 2},
    "PutNextLocal-v0": {"room_size": 9, "num_objs": 18},
    "PutNextS4N1-v0": {"start_carrying": True},
    # So full that objects often find no place, and the level is begun again.
    "UnblockPickup-v0": {"room_size": 5, "num_rows": 1},
    "Unlock-v1": {"num_rows": 2, "room_size": 6},
    "UnlockLocal-v0": {"distractors": True, "num_rows": 2, "num_cols": 2},
}
# Together they show every kind of tile, a grid that is not square, and a view through walls.
OBSERVED = {
    "MiniGrid-DistShift1-v0": {},
    "MiniGrid-DoorKey-5x5-v0": {"agent_view_size": 5, "highlight": False},
    "BabyAI-MiniBossLevel-v0": {},
}


class MissionAsBytes(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.size = MISSION_BYTES[env.spec.id.partition("-")[0]]
        mission = gymnasium.spaces.Box(0, 255, (self.size,), np.uint8)
        self.observation_space = gymnasium.spaces.Dict(
            env.observation_space.spaces | {"mission": mission}
        )

    def observation(self, obs):
        text = obs["mission"].encode().ljust(self.size, b"\0")
        return obs | {"mission": np.frombuffer(text, np.uint8)}


def make_reference(task_id, **options):
    # By its spec, since its id would warn where a later version exists.
    return gymnasium.make(gymnasium.spec(task_id), disable_env_checker=True, **options)


def wrapped_reference(
    task_id, observation="partial", image_only=False, observation_tile_size=None, **options
):
    env = make_reference(task_id, **options)
    tile = {"tile_size": observation_tile_size} if observation_tile_size else {}
    if observation == "full":
        env = wrappers.FullyObsWrapper(env)
    elif observation == "rgb":
        env = wrappers.RGBImgObsWrapper(env, **tile)
    elif observation == "rgb_partial":
        env = wrappers.RGBImgPartialObsWrapper(env, **tile)
    return wrappers.ImgObsWrapper(env) if image_only else MissionAsBytes(env)


def reference(case, mode):
    return gymnasium.vector.SyncVectorEnv(
        [lambda: wrapped_reference(case.task_id, **case.options)] * case.num_envs,
        autoreset_mode=mode,
    )


def observation_cases(task_id):
    """Every task has each observation, but only a few have them in the default run."""
    is_quick = task_id in OBSERVED
    for name, options in {
        "full": {"observation": "full"},
        "rgb": {"observation": "rgb"},
        "rgb_partial": {"observation": "rgb_partial"},
        "image_only": {"image_only": True},
        "rgb_only": {"observation": "rgb", "image_only": True, "observation_tile_size": 3},
    }.items():
        if is_quick or "only" not in name:
            yield Case(
                task_id,
                12,
                name,
                {"max_steps": 5} | options | OBSERVED.get(task_id, {}),
                modes=ALL_MODES if is_quick else ONE_MODE,
                num_envs=2 if is_quick else 1,
                long=not is_quick,
                reference=reference,
            )


def random_cases(task_id):
    """Random actions in short episodes. The other files here play the tasks to their goals."""
    family, _, name = task_id.partition("-")
    is_babyai = family == "BabyAI"
    steps, short = (20, {"max_steps": 9}) if is_babyai else (80, {"max_steps": 25})
    in_all_modes = ("DoorKey-5x5-v0", "Fetch-6x6-N2-v0", "GoToLocal-v0")
    modes = ALL_MODES if name in in_all_modes else ONE_MODE
    yield Case(task_id, steps, options=short, modes=modes, reference=reference)
    if other := (BABYAI_OPTIONS if is_babyai else OTHER_OPTIONS).get(name):
        options = short | other
        yield Case(task_id, min(steps, 60), "options", options, modes=ONE_MODE, reference=reference)


def parity_cases(task_id):
    if task_id not in REFERENCE_IDS:
        return []
    return [*random_cases(task_id), *observation_cases(task_id)]
