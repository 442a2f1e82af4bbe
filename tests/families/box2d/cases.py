from functools import partial

import gymnasium
import numpy as np
from gymnasium.envs.box2d import bipedal_walker, lunar_lander
from gymnasium.vector import AutoresetMode
from parity import Case

from envpool2._host.vector_env import host_pool
from envpool2.envs.box2d.rendering import tiles_and_bodies
from families.registration import gymnasium_ids

REFERENCE_IDS = gymnasium_ids("box2d")
ONE_MODE = (AutoresetMode.NEXT_STEP,)
TOLERANCE = 1e-5


def land(reference, obs, random):
    pairs = zip(reference.envs, obs, strict=True)
    return np.array([lunar_lander.heuristic(env, row) for env, row in pairs], random.dtype)


class Walk:
    """Gymnasium's gait, which sometimes gets to the finish."""

    def __init__(self):
        self.gaits = {}

    def __call__(self, reference, obs, random):
        actions = []
        for env, row in zip(reference.envs, obs, strict=True):
            if env.get_wrapper_attr("_elapsed_steps") == 0:
                self.gaits[env] = bipedal_walker.BipedalWalkerHeuristics()
            actions.append(self.gaits[env].step_heuristic(row).astype(np.float32))
        return np.array(actions)


def beyond_the_bounds(reference, obs, random):
    return 2 * random - np.float32(0.1)


def drive(reference, obs, random):
    """Aims a few tiles ahead, at a moderate speed."""
    actions = []
    for env in (each.unwrapped for each in reference.envs):
        hull, places = env.car.hull, np.array(env.track)[:, 2:]
        nearest = np.linalg.norm(places - hull.position, axis=1).argmin()
        aim = hull.GetLocalPoint(tuple(places[(nearest + 3) % len(places)]))
        speed = hull.linearVelocity.length
        actions.append([np.arctan2(aim.x, aim.y), 0.3 * (speed < 42), 0.4 * (speed > 46)])
    return np.float32(actions)


def straight_on(reference, obs, random):
    return np.zeros_like(random) + np.float32([0, 0.6, 0])


class AlwaysSaysIfFinished(gymnasium.Wrapper):
    """The reference has `lap_finished` only when it terminates."""

    def step(self, action):
        *results, info = self.env.step(action)
        return *results, {"lap_finished": False} | info


class BlindRaces(gymnasium.vector.SyncVectorEnv):
    """Draws nothing and observes nothing. test_box2d.py compares the pixels."""

    def __init__(self, case, mode):
        def make():
            env = gymnasium.make(case.task_id, disable_env_checker=True, **case.options)
            env.unwrapped._render = lambda mode: env.observation_space.low
            return AlwaysSaysIfFinished(env)

        super().__init__([make] * case.num_envs, autoreset_mode=mode)

    def reset(self, **arguments):
        return {}, super().reset(**arguments)[1]

    def step(self, actions):
        return {}, *super().step(actions)[1:]


def compare_cars(pool, reference):
    for row, wrapped in zip(pool.get_state(), reference.envs, strict=True):
        env = wrapped.unwrapped
        ours = host_pool(pool).spec.state.snapshot(row)
        (tiles, bodies), wheels = tiles_and_bodies(ours, env), env.car.wheels
        theirs = [[*b.worldCenter, b.angle, *b.linearVelocity] for b in [env.car.hull, *wheels]]
        motion = np.column_stack([bodies["centre"], bodies["angle"], bodies["velocity"]])
        assert np.abs(motion - theirs).max() <= TOLERANCE
        spins = np.array([wheel["spin"] for wheel in ours["car"]["wheels"]])
        assert np.abs(spins - [w.omega for w in wheels]).max() <= TOLERANCE
        assert (tiles == 2).tolist() == [tile.road_visited for tile in env.road]


def race(steps, name, options, **others):
    fixed = {"reference": BlindRaces, "also_compare": compare_cars, "tolerance": TOLERANCE}
    return Case("CarRacing-v3", steps, name, options, modes=ONE_MODE, **fixed | others)


def parity_cases(task_id):
    """Random actions. test_box2d.py also plays each task to its goal."""
    case = partial(Case, task_id, tolerance=TOLERANCE)
    once = partial(case, modes=ONE_MODE)
    if task_id == "CarRacing-v3":
        short = {"max_episode_steps": 60}
        return [
            race(200, "default", short),
            race(130, "discrete", short | {"continuous": False, "domain_randomize": True}),
            race(130, "unbounded", short, policy=beyond_the_bounds),
        ]
    if task_id in ("LunarLander-v3", "LunarLanderContinuous-v3"):
        weather = {"enable_wind": True, "wind_power": 19, "turbulence_power": 1.9, "gravity": -7}
        policy = beyond_the_bounds if "Continuous" in task_id else None
        return [case(300), once(400, "weather", weather, policy=policy)]
    if task_id in ("BipedalWalker-v3", "BipedalWalkerHardcore-v3"):
        short = {"max_episode_steps": 100}
        return [
            case(210, options=short, min_episodes=4),
            once(500, "unbounded", short, policy=beyond_the_bounds, min_terminations=1),
        ]
    return []
