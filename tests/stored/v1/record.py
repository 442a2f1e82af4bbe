"""Wrote the .xz files of this folder, with the first release of envpool2.

    PYTHONPATH=<a built checkout of that release> python tests/stored/v1/record.py

It writes only the files that are missing. The cases below are a record of that release, and do
not grow with later families. A later release gets a folder and a script of its own.
"""

import os
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
from minigrid.core.world_object import Wall

import envpool2

HERE = Path(__file__).resolve().parent
RELEASE = Path(envpool2.__file__).parents[1]
# The release's parity cases hold a value for nearly every option.
sys.path[:0] = [str(RELEASE / "tests"), str(HERE.parents[1])]
import parity  # noqa: E402
import plugins  # noqa: E402
import recordings  # noqa: E402

# Their steps go through libm or MuJoCo.
ROUNDED_BY_THE_MACHINE = {"box2d", "dmc", "mujoco"}
MODES = ["NextStep", "SameStep", "Disabled"]
LARGEST_KEPT = 4096
LEAD_IN = 12

LAKE = ["SFFH", "FFFG"]
OPTIONS = {
    "Pendulum-v1": [{"g": 10}, {"g": 1e-05}, {"params": {"m": 1.5}}, {"max_episode_steps": -1}],
    "CartPole-v1": [{"sutton_barto_reward": 1}, {"render_mode": "rgb_array"}],
    "FrozenLake-v1": [
        {"desc": LAKE},
        {"desc": np.asarray(LAKE, "c"), "map_name": None},
        {"reward_schedule": [2, -1, 0.125]},
        {"reward_schedule": (1, 0, 0), "desc": None},
    ],
    "CliffWalking-v1": [{"is_slippery": True}],
    "MiniGrid-Empty-8x8-v0": [
        {"agent_start_pos": np.array([2, 3])},
        {"agent_start_pos": None},
        {"highlight": False, "tile_size": 8, "agent_pov": True},
        {"position_info": True},
        {"max_steps": None},
    ],
    "MiniGrid-FourRooms-v0": [{"goal_pos": [2, 2]}],
    "MiniGrid-LavaGapS7-v0": [{"obstacle_type": "wall"}, {"obstacle_type": "Lava"}],
    "LunarLander-v3": [{"continuous": True}],
    "BipedalWalker-v3": [{"hardcore": True}],
    "CarRacing-v3": [{"lap_complete_percent": 0.5}],
    "Hopper-v5": [
        {"healthy_z_range": (0.5, np.inf), "healthy_state_range": [-np.inf, 50]},
        {"width": 64, "height": 48, "camera_name": "track", "max_geom": 500},
        {"camera_id": 0, "default_camera_config": {"distance": 2.0}, "visual_options": {1: True}},
        {"params": {"gravity": [0.5, 0, -5]}},
    ],
    "Ant-v5": [{"main_body": 2}],
    "InvertedPendulum-v5": [{"xml_file": "./model.xml"}, {"xml_file": "inverted_pendulum.xml"}],
    "HalfCheetah-v5": [{"xml_file": "walker2d_v5.xml"}],
    "CartpoleThreePoles-v1": [{"num_poles": 4}, {"num_poles": 3}],
    "CheetahRun-v1": [{"time_limit": 2}, {"time_limit": np.inf}, {"width": 64, "camera_id": 1}],
    "ALE/Breakout-v5": [{"mode": 4, "difficulty": 1}, {"mode": None}, {"episodic_life": True}],
    "Breakout-v5": [{"mode": 8}, {"difficulty": 1}, {"max_game_steps": 14}],
    "Corridor-v0": [{"length": 3}, {"params": {"slip": 0.5}}],
    "Spring-v0": [{"reach": 0.6}, {"params": {"stiffness": 0.5}}],
    "Tank-v0": [
        {"capacity": 2, "leak": 0.25},
        {"clip": True, "liquid": "café"},
        {"params": {"rates": [2, 3]}},
    ],
}
# Steps until bodies touch the ground, or a game is under way.
LONG_LEAD_INS = {
    "LunarLander-v3": 80,
    "BipedalWalkerHardcore-v3": 60,
    "CarRacing-v3": 70,
    "ALE/Seaquest-v5": 400,
    "MontezumaRevenge-v5": 400,
}
# Between them: tuples and dicts as observations, info of steps only, and images.
PICKLED = {
    "CartPole-v1": {"params": {"length": np.linspace(0.4, 0.9, 6)}},
    "Blackjack-v1": {},
    "Taxi-v4": {"is_rainy": True},
    "FrozenLake-v1": {"desc": np.asarray(LAKE, "c"), "reward_schedule": [2, -1, 0.125]},
    "MiniGrid-LavaGapS7-v0": {"obstacle_type": Wall, "position_info": True, "tile_size": 8},
    "MiniGrid-Empty-8x8-v0": {"agent_start_pos": np.array([2, 3]), "render_mode": "rgb_array"},
    "LunarLander-v3": {"enable_wind": True},
    "Hopper-v5": {"healthy_z_range": np.array([0.5, np.inf]), "width": 64},
    "InvertedPendulum-v5": {"xml_file": Path("./model.xml")},
    "CartpoleThreePoles-v1": {"num_poles": 4, "time_limit": 5},
    "ALE/Breakout-v5": {"mode": 4, "difficulty": 1, "stack_num": 2},
    "Pong-v5": {"ram_info": True, "stack_num": 1},
    "Corridor-v0": {"length": 4},
    "Spring-v0": {"reach": 2},
    "Tank-v0": {"clip": True, "liquid": "oil"},
}


def kept(array, arithmetic):
    """A digest serves where the bits are the same on every machine."""
    large = arithmetic is None and array.nbytes > LARGEST_KEPT
    return recordings.digest_of(array) if large else array


def recording_of(name, seen, arithmetic, **others):
    seen = {path: kept(array, arithmetic) for path, array in seen.items()}
    return {"name": name, "seen": seen, "arithmetic": arithmetic, **others}


def record_row(task_id, name, options, arithmetic, lead_in=LEAD_IN, row=None, actions=None):
    if row is None:
        row = recordings.row_after(task_id, options, lead_in)
    header, body = np.split(row, [recordings.HEADER_BYTES])
    has_own = options.keys() - {"autoreset_mode", "max_episode_steps"}
    return recording_of(
        f"{task_id}-{name}",
        recordings.play_row(task_id, options, row, actions),
        arithmetic,
        task_id=task_id,
        options=options,
        lead_in=lead_in,
        header=header,
        body=body if lead_in is None else kept(body, arithmetic),
        actions=actions,
        fits_defaults=recordings.fits_defaults(task_id, options, row) if has_own else None,
    )


def rows_of(task_id, arithmetic, is_plugin):
    yield record_row(task_id, "default", {}, arithmetic)
    if task_id in LONG_LEAD_INS:
        yield record_row(task_id, "later", {}, arithmetic, LONG_LEAD_INS[task_id])
    for i, options in enumerate(OPTIONS.get(task_id, [])):
        yield record_row(task_id, f"{next(iter(options))}-{i}", options, arithmetic)
    for case in [] if is_plugin else parity.cases_of(task_id):
        if case.name != "default" and case.options.keys() - {"max_episode_steps"}:
            yield record_row(task_id, case.name, case.options, arithmetic)
    if task_id in PICKLED:
        for mode in MODES:
            options = {"autoreset_mode": mode, "max_episode_steps": 3}
            yield record_row(task_id, f"ended-{mode}", options, arithmetic, lead_in=3)
    if (path := HERE / f"{task_id.replace('/', '-')}.npz").exists():
        stored = np.load(path)
        options, (row,), actions = {"max_episode_steps": 8}, stored["state"], stored["actions"]
        yield record_row(task_id, "npz", options, arithmetic, None, row, actions)


def with_pending_results(env):
    """Envs 0 and 1 end with their pending steps, 2 and 3 go on, and 4 and 5 were just received."""
    actions = iter(recordings.actions_for(env.single_action_space, 4, rows=2, seed=2))
    env.reset()
    for pair in ([0, 1], [4, 5]):
        _, _, terminated, truncated, _ = env.step(next(actions), env_id=pair)
        if env.metadata["autoreset_mode"].value == "Disabled" and any(terminated | truncated):
            env.reset(env_id=pair)
    env.send(next(actions), [0, 2])
    env.send(next(actions), [1, 3])
    return env


def pools_of(task_id, arithmetic):
    def make(env_type="gymnasium", **changes):
        options = {"num_envs": 6, "seed": 5, "max_episode_steps": 2} | PICKLED[task_id] | changes
        return envpool2.make(task_id, env_type, **options)

    def record(name, env, script):
        pickled = pickle.dumps(env)
        seen = recordings.play_pool(pickled, script)
        return recording_of(f"{task_id}-{name}", seen, arithmetic, pickle=pickled, script=script)

    for mode in MODES:
        yield record(mode, with_pending_results(make(batch_size=2, autoreset_mode=mode)), "recv")

    env = make(batch_size=2)
    env.async_reset()
    env.recv()
    yield record("pending-resets", env, "recv")

    env = make(max_episode_steps=None)
    env.reset()
    recordings.go_on(env, recordings.actions_for(env.single_action_space, 2, rows=6, seed=2))
    yield record("sync", env, "step")

    yield record("never-reset", make(seed=[9, 8, 7, 2**100, 5, 4]), "reset")
    env = make()
    env.reset(env_id=[0, 1, 2])
    yield record("half-reset", env, "half")

    yield record("dm-never-reset", make("dm"), "dm")
    env = make("dm")
    env.reset()
    yield record("dm", env, "dm")


def write_missing(group, task_ids, is_plugin=False):
    path = HERE / ("plugins" if is_plugin else "families") / f"{group}.xz"
    if path.exists():
        return
    arithmetic = recordings.arithmetic() if group in ROUNDED_BY_THE_MACHINE else None
    rows = [row for each in task_ids for row in rows_of(each, arithmetic, is_plugin)]
    pools = [pool for each in task_ids if each in PICKLED for pool in pools_of(each, arithmetic)]
    path.parent.mkdir(exist_ok=True)
    recordings.write(path, {"rows": rows, "pools": pools})
    print(f"{path.name}: {len(rows)} rows, {len(pools)} pools, {path.stat().st_size:,} bytes")


def main():
    from envpool2._registry import family_of

    os.chdir(HERE)
    groups = {}
    for task_id in envpool2.list_all_envs():
        groups.setdefault(family_of(task_id).folder.name, []).append(task_id)
    for family, task_ids in groups.items():
        write_missing(family, task_ids)
    with tempfile.TemporaryDirectory() as folder:
        for source in plugins.RELEASED_SOURCES:
            library = plugins.build(source, plugins.RELEASED_HEADERS, Path(folder))
            write_missing(source.stem, envpool2.load_plugin(library), is_plugin=True)
    if not (path := HERE / "time_step.xz").exists():
        time_step = envpool2.make_dm("MiniGrid-Empty-5x5-v0", num_envs=2, seed=0).reset()
        seen = recordings.arrays_in(time_step)
        recordings.write(
            path, recording_of("time step", seen, None, pickle=pickle.dumps(time_step))
        )


if __name__ == "__main__":
    main()
