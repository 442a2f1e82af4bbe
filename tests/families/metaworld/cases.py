import warnings

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from parity import Case

from envpool2.envs.metaworld import FAMILY, MT1

REFERENCE_IDS = [MT1]
NAMES = FAMILY.names_in("MT50")
# Whole episodes of all tasks are a long test. The default run follows some of each kind to success.
QUICK = "assembly coffee-push dial-turn door-lock handle-press pick-place stick-pull sweep-into"


def make_reference(task_id=MT1, make=gymnasium.make, task_seed=42, num_goals=50, **options):
    """It keeps the last `num_goals` for the whole process, so that is always given."""
    import metaworld  # noqa: F401  # `make build/metaworld/installed` installs it.

    return make(task_id, seed=task_seed, num_goals=num_goals, **options)


def scripted_policy(env_name):
    from metaworld.policies import ENV_POLICY_MAP

    policy = ENV_POLICY_MAP[env_name]()

    def act(obs):
        # A policy writes into its observation, and warns of actions beyond 1.
        with warnings.catch_warnings(action="ignore"):
            return policy.get_action(obs[:39].copy())

    return act


class Reference(gymnasium.Wrapper):
    """The reference, but for the differences that docs/envs/metaworld.md lists."""

    def __init__(self, partially_observable=False, **options):
        limit = options.pop("max_episode_steps", 500)
        env = make_reference(disable_env_checker=True, **{"env_name": "reach-v3"} | options)
        super().__init__(gymnasium.wrappers.TimeLimit(env, limit))
        if partially_observable:
            self._hide_goal(options)
        is_one_hot = np.arange(env.observation_space.shape[0]) >= 39
        low, high = np.where(is_one_hot, 0, -np.inf), np.where(is_one_hot, 1, np.inf)
        self.observation_space = spaces.Box(low, high, dtype=np.float64)
        self.episodes = 0

    def _hide_goal(self, options):
        """ML1 trains on the goals of MT1, and hides them."""
        import metaworld

        tasks = metaworld.ML1(options["env_name"], seed=42).train_tasks
        self.set_wrapper_attr("tasks", tasks)

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.unwrapped.seed(seed)
        self.episodes += 1
        return self.env.reset()

    def step(self, action):
        *results, info = self.env.step(action)
        return *results, {key: float(info[key]) for key in info if key != "episode"}


def reference_sync(case, mode):
    return SyncVectorEnv([lambda: Reference(**case.options)] * case.num_envs, autoreset_mode=mode)


def taking_turns(env_name):
    """Episodes are scripted, scripted with noise, and random, in turn."""
    scripted = None

    def policy(reference, obs, random):
        nonlocal scripted
        scripted = scripted or scripted_policy(env_name)
        action = scripted(obs[0])[None]
        return [random, action, action.clip(-1, 1) + random / 2][reference.envs[0].episodes % 3]

    return policy


def one_env(env_name, steps, name, options, **changes):
    settings = {
        "tolerance": 1e-6,
        "reference": reference_sync,
        "policy": taking_turns(env_name),
        "modes": (AutoresetMode.SAME_STEP,),
        "num_envs": 1,
    }
    options = {"env_name": env_name} | options
    return Case(MT1, steps, f"{env_name}-{name}", options, **settings | changes)


def parity_cases(task_id):
    if task_id != MT1:
        return []
    few = {"num_goals": 2}
    resets = few | {"max_episode_steps": 5}
    to_success = few | {"terminate_on_success": True, "max_episode_steps": 150}
    one_hot = {"use_one_hot": True, "env_id": 2, "num_tasks": 4}
    return [
        one_env("reach-v3", 14, "resets", resets, modes=tuple(AutoresetMode), policy=None),
        one_env("door-open-v3", 12, "hidden", resets | {"partially_observable": True}),
        one_env("soccer-v3", 12, "one-hot", resets | one_hot),
        *(
            one_env(f"{name}-v3", 200, "success", to_success, min_episodes=1, min_terminations=1)
            for name in QUICK.split()
        ),
        *(
            one_env(name, 2000, "whole", {"task_seed": 3}, min_episodes=4, long=True)
            for name in NAMES
        ),
    ]
