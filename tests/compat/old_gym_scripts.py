"""Uses a pool with gym 0.23, in the ways of CleanRL's, Cleanba's and PQN's Atari scripts.

`python old_gym_scripts.py MODULE FOLDER OUTPUT` pickles what each use gives. FOLDER has the old
gym, EnvPool 0.8 and the NumPy 1 that it needs. MODULE is envpool or envpool2.compat.
"""

import importlib
import pickle
import sys
from pathlib import Path

MODULE, FOLDER, OUTPUT = sys.argv[1:]
if MODULE == "envpool":
    sys.path.insert(0, FOLDER)
    sys.modules["jax"] = None  # Its XLA calls need a JAX that is long gone.
else:
    sys.path.append(FOLDER)
envpool, gym, np = map(importlib.import_module, (MODULE, "gym", "numpy"))

ACTIONS = np.random.RandomState(0).randint(4, size=(300, 2))
BY_LIVES = {"episodic_life": True, "reward_clip": True, "seed": 1}


def make(**options):
    env = envpool.make("Breakout-v5", env_type="gym", num_envs=2, **options)
    env.num_envs = 2
    env.single_action_space = env.action_space
    env.single_observation_space = env.observation_space
    env.is_vector_env = True
    env.name = "Breakout-v5"
    return env


class Scores(gym.Wrapper):
    """Adds each game's unclipped score so far to the info."""

    def reset(self, **kwargs):
        self.scores = np.zeros(self.num_envs, np.float32)
        return super().reset(**kwargs)

    def step(self, action):
        obs, reward, done, info = super().step(action)
        self.scores += info["reward"]
        info["score"] = self.scores.copy()
        self.scores *= (1 - info["terminated"]) * (1 - info["TimeLimit.truncated"])
        return obs, reward, done, info


def interfaces():
    found = {}
    for task_id in ("Pong-v5", "CartPole-v1", "Ant-v3", "Blackjack-v1", "WalkerWalk-v1"):
        env = envpool.make_gym(task_id)
        found[task_id] = {
            "is a gym.Env": isinstance(env, gym.Env),
            "spaces": [
                (type(space).__module__, space.shape, str(space.dtype))
                for space in (env.observation_space, env.action_space, env.spec.action_space)
            ],
            "reset": type(env.reset()),
            "step": len(env.step(np.array([env.action_space.sample()]))),
            "gym_reset_return_info": env.config["gym_reset_return_info"],
        }
    env = envpool.make_gymnasium("CartPole-v1")
    lengths = len(env.reset()), len(env.step(np.array([0])))
    return found | {"gymnasium": (type(env.action_space).__module__, lengths)}


def resets_with_info():
    env = make(gym_reset_return_info=True)
    return env.reset(), env.reset(np.array([1]))


def wrapped_steps():
    env = Scores(make(**BY_LIVES))
    return env.reset(), [env.step(action) for action in ACTIONS]


def sends_and_receives():
    options = {"repeat_action_probability": 0.25, "noop_max": 1, "full_action_space": True}
    env = make(max_episode_steps=30, reward_clip=True, **options)
    env.async_reset()
    results = [env.recv()]
    for action in ACTIONS[:70]:
        env.send(action, results[-1][-1]["env_id"])
        results.append(env.recv())
    return env.spec.config.max_episode_steps, results


def jitted_steps():
    """The reset is a host call that is made while the function is traced."""
    import jax
    import jax.numpy as jnp

    env = gym.Wrapper(make(**BY_LIVES))
    handle, _, _, step = env.xla()

    def act(carry, action):
        handle, scores = carry
        handle, (obs, reward, done, info) = step(handle, action)
        info["score"] = scores + info["reward"]
        scores = info["score"] * (1 - info["terminated"]) * (1 - info["TimeLimit.truncated"])
        return (handle, scores), (obs, reward, done, info)

    @jax.jit
    def train():
        return env.reset(), jax.lax.scan(act, (jnp.array(handle), jnp.zeros(2)), ACTIONS)[1]

    return jax.device_get(train())


uses = [interfaces, resets_with_info, wrapped_steps, sends_and_receives]
if MODULE != "envpool":
    uses.append(jitted_steps)
versions = {"gym": gym.__version__, "envpool": getattr(envpool, "__version__", None)}
Path(OUTPUT).write_bytes(pickle.dumps(versions | {use.__name__: use() for use in uses}))
