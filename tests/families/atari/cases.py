"""Atari against ale-py's vector env, and against EnvPool."""

from dataclasses import replace

import ale_py
import envpool
import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from parity import ALL_MODES, Case

from envpool2.envs.atari.games import GAME_OF
from families.atari import pettingzoo_cases

NEXT_STEP = (AutoresetMode.NEXT_STEP,)
BARE = {"noop_max": 0, "use_fire_reset": False, "reward_clipping": False}
ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)

_ALE_IDS = [task_id for task_id in gymnasium.registry if task_id.startswith("ALE/")]
# EnvPool names a game as ale-py does, without the namespace, but for the case of a letter.
_ENVPOOL_IDS = {task_id.lower(): task_id for task_id in envpool.list_all_envs()}
REFERENCE_IDS = [*_ALE_IDS, *(_ENVPOOL_IDS[each.removeprefix("ALE/").lower()] for each in _ALE_IDS)]
REFERENCE_IDS += pettingzoo_cases.IDS


class AleVector(gymnasium.vector.VectorWrapper):
    """With Gymnasium's reward dtype and final_obs. A masked reset serves as disabled mode."""

    def __init__(self, case, mode):
        same_step = mode == AutoresetMode.SAME_STEP
        options = {name: case.options[name] for name in case.options if name != "ram_info"}
        options["autoreset_mode"] = mode if same_step else AutoresetMode.NEXT_STEP
        super().__init__(gymnasium.make_vec(case.task_id, case.num_envs, num_threads=1, **options))

    def step(self, actions):
        obs, reward, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            dense, info["final_obs"] = info["final_obs"], np.full(len(obs), None)
            for i in np.flatnonzero(terminated | truncated):
                info["final_obs"][i] = dense[i]
        return obs, reward.astype(np.float64), terminated, truncated, info


def single_envs(case, mode):
    """ale-py's vector env has no RAM observation, and its single env has no opening or clipping."""
    options = {name: value for name, value in case.options.items() if name not in BARE}
    return gymnasium.vector.SyncVectorEnv(
        [lambda: OnlyLives(gymnasium.make(case.task_id, **options))] * case.num_envs,
        autoreset_mode=mode,
    )


class OnlyLives(gymnasium.Wrapper):
    """Of the info, with envpool2's dtype."""

    def reset(self, **arguments):
        obs, info = self.env.reset(**arguments)
        return obs, {"lives": np.int32(info["lives"])}

    def step(self, action):
        *results, info = self.env.step(action)
        return *results, {"lives": np.int32(info["lives"])}


class EnvPool:
    """With envpool2's info keys, and both flags set where a game ends on its last step."""

    def __init__(self, case, mode):
        options = {name: case.options[name] for name in case.options if name != "ram_info"}
        self._keys = ["lives", "ram"] if case.options.get("ram_info") else ["lives"]
        self._env = envpool.make(
            case.task_id, "gymnasium", num_envs=case.num_envs, seed=case.seed, **options
        )
        self.single_observation_space = self._env.observation_space
        self.single_action_space = self._env.action_space

    def _info(self, info):
        renamed = {
            "raw_reward": info["reward"].astype(np.int32),
            "game_over": info["terminated"] > 0,
        }
        return {key: info[key] for key in self._keys} | renamed

    def reset(self, seed, options):
        obs, info = self._env.reset()
        return obs, self._info(info)

    def step(self, actions):
        obs, reward, terminated, truncated, info = self._env.step(actions)
        info = self._info(info)
        return obs, reward.astype(np.float64), terminated | info["game_over"], truncated, info

    def close(self):
        self._env.close()


def short_stretch(task_id):
    if task_id.startswith("ALE/"):
        reference, options = AleVector, {"noop_max": 0, "max_num_frames_per_episode": 200}
    else:
        reference, options = EnvPool, {"noop_max": 1, "max_episode_steps": 50, "ram_info": True}
    return Case(
        task_id,
        70,
        options=options,
        modes=NEXT_STEP,
        num_envs=1,
        min_episodes=1,
        reference=reference,
    )


def variant(task_id, name, steps=70, *, modes=NEXT_STEP, games_over=0, **options):
    """Random no-ops too. A case that waits for the game's end has the usual time limit."""
    short = short_stretch(task_id)
    limit = (
        {} if games_over else {key: short.options[key] for key in short.options if "max_" in key}
    )
    return replace(
        short,
        name=name,
        steps=steps,
        options=limit | options,
        modes=modes,
        num_envs=2 if len(modes) > 1 else 1,
        min_terminations=games_over,
    )


def with_ram(task_id):
    """The single env seeds sticky actions in another way, and its time limit counts menus too."""
    options = BARE | {"obs_type": "ram", "repeat_action_probability": 0.0}
    is_quick = task_id == "ALE/Breakout-v5"
    return Case(
        task_id,
        330 if is_quick else 60,
        "ram",
        options,
        modes=ALL_MODES if is_quick else NEXT_STEP,
        num_envs=1,
        min_episodes=0,
        min_terminations=int(is_quick),
        long=not is_quick,
        reference=single_envs,
    )


VARIANTS = [
    *map(with_ram, _ALE_IDS),
    variant("ALE/Breakout-v5", "to_the_end", 330, modes=ALL_MODES, games_over=2),
    variant("ALE/Breakout-v5", "odd_skip", 700, games_over=2, frameskip=3, stack_num=2),
    variant("ALE/Breakout-v5", "continuous", continuous=True),
    variant("ALE/Seaquest-v5", "continuous", continuous=True, continuous_action_threshold=0.3),
    variant("ALE/Pong-v5", "no_skip", 220, frameskip=1, stack_num=1, use_fire_reset=False),
    variant("ALE/Pong-v5", "all_actions", full_action_space=True, repeat_action_probability=0.6),
    variant("ALE/Qbert-v5", "raw", maxpool=False, reward_clipping=False),
    variant("ALE/Pacman-v5", "rgb", grayscale=False, img_height=64, img_width=48),
    variant("ALE/Asteroids-v5", "whole_screen", img_height=210, img_width=160),
    variant("Breakout-v5", "to_the_end", 600, games_over=2),
    variant("Breakout-v5", "lives", 300, games_over=6, episodic_life=True),
    variant("Breakout-v5", "odd_skip", 700, games_over=2, frame_skip=3, stack_num=2),
    variant("Qbert-v5", "clipped", reward_clip=True, repeat_action_probability=0.25),
    variant("Pong-v5", "rgb", gray_scale=False, use_inter_area_resize=False),
    variant("Pong-v5", "no_skip", frame_skip=1, full_action_space=True, use_fire_reset=False),
    variant("SpaceInvaders-v5", "mode", mode=5, difficulty=1),
]
# Both families of ids share the emulator, so the long checks alone run EnvPool on the rest.
WITH_ENVPOOL = {"pong", "breakout", "qbert", "seaquest", "air_raid", "enduro", "montezuma_revenge"}


def parity_cases(task_id):
    if task_id in pettingzoo_cases.IDS:
        return pettingzoo_cases.parity_cases(task_id)
    if task_id not in REFERENCE_IDS:
        return []
    short = short_stretch(task_id)
    short.long = not task_id.startswith("ALE/") and GAME_OF[task_id] not in WITH_ENVPOOL
    return [short, *(case for case in VARIANTS if case.task_id == task_id)]
