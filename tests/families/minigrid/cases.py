import gymnasium
import minigrid
import numpy as np
from gymnasium.vector import AutoresetMode
from parity import ALL_MODES, Case

gymnasium.register_envs(minigrid)
REFERENCE_IDS = sorted(
    task_id
    for task_id in gymnasium.registry
    if task_id.startswith("MiniGrid-") and "WFC" not in task_id
)
MISSION_BYTES = 96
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


class MissionAsBytes(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        mission = gymnasium.spaces.Box(0, 255, (MISSION_BYTES,), np.uint8)
        self.observation_space = gymnasium.spaces.Dict(
            env.observation_space.spaces | {"mission": mission}
        )

    def observation(self, obs):
        text = obs["mission"].encode().ljust(MISSION_BYTES, b"\0")
        return obs | {"mission": np.frombuffer(text, np.uint8)}


def make_reference(task_id, **options):
    # By its spec, since its id would warn where a later version exists.
    return gymnasium.make(gymnasium.spec(task_id), disable_env_checker=True, **options)


def reference(case, mode):
    return gymnasium.vector.SyncVectorEnv(
        [lambda: MissionAsBytes(make_reference(case.task_id, **case.options))] * case.num_envs,
        autoreset_mode=mode,
    )


def parity_cases(task_id):
    """Random actions in short episodes. test_minigrid.py plays each task to its goal."""
    if task_id not in REFERENCE_IDS:
        return []
    name = task_id.removeprefix("MiniGrid-")
    short = {"max_steps": 25}
    modes = ALL_MODES if name in ("DoorKey-5x5-v0", "Fetch-6x6-N2-v0") else ONE_MODE
    cases = [Case(task_id, 80, options=short, modes=modes, reference=reference)]
    if name in OTHER_OPTIONS:
        options = short | OTHER_OPTIONS[name]
        cases.append(Case(task_id, 60, "options", options, modes=ONE_MODE, reference=reference))
    return cases
