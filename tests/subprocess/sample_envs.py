"""Small envs for the tests of from_gymnasium. Workers import this, so it imports little."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Counter(gymnasium.Env):
    """Its observation and info are functions of the number of steps."""

    observation_space = spaces.Box(0, 1, (1,), np.float64)
    action_space = spaces.Discrete(2)
    length = 1000

    def __init__(self, observation=None, info=None, space=None):
        self.observation = observation or (lambda t: np.zeros(1))
        self.info = info or (lambda t: {})
        self.observation_space = self.observation_space if space is None else space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.given_seed = 0, seed
        return self.observation(0), self.info(0)

    def step(self, action):
        self.t += 1
        return self.observation(self.t), 0.0, self.t >= self.length, False, self.info(self.t)


class Reach(gymnasium.Env):
    """A goal env for hindsight replay."""

    observation_space = spaces.Dict(
        {key: spaces.Box(-9, 9, (1,)) for key in ("observation", "achieved_goal", "desired_goal")}
    )
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal, self.t = 0, self.np_random.integers(-3, 4), 0
        return self.observe(), {}

    def step(self, action):
        self.position, self.t = self.position + int(action) - 1, self.t + 1
        obs = self.observe()
        reward = float(self.compute_reward(obs["achieved_goal"], obs["desired_goal"], {}))
        return obs, reward, False, self.t == 6, {"is_success": reward == 0}

    def observe(self):
        here, goal = np.float32([self.position]), np.float32([self.goal])
        return {"observation": here, "achieved_goal": here, "desired_goal": goal}

    def compute_reward(self, achieved, desired, info):
        return -(achieved != desired).any(-1).astype(np.float32)


class Masked(gymnasium.Env):
    """One action is illegal at each step."""

    observation_space = action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.illegal = self.np_random.integers(3)
        return self.illegal, {}

    def step(self, action):
        assert action != self.illegal
        self.illegal = self.np_random.integers(3)
        return self.illegal, float(action), bool(self.np_random.random() < 0.2), False, {}

    def action_masks(self):
        return np.arange(3) != self.illegal


class Echo(gymnasium.Env):
    """Shows the action that it was given."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def reset(self, *, seed=None, options=None):
        self.action_space.seed(seed)
        return self.action_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        return action, 0.0, False, False, {}


def in_form(space, value, form, random):
    """The value in other containers and dtypes, all of which SyncVectorEnv takes."""
    if isinstance(space, spaces.Dict):
        parts = {
            key: in_form(space[key], value[key], form, random) for key in reversed(space.spaces)
        }
        return parts | {"unlisted": None} if form == "loose" else parts
    if isinstance(space, spaces.Tuple):
        parts = [in_form(*pair, form, random) for pair in zip(space, value, strict=True)]
        return tuple(parts) if form == "plain" else parts
    if isinstance(space, spaces.Text) or form == "plain":
        return value
    array = np.asarray(value)
    if form == "lists" and array.size and array.dtype.kind != "u":
        return array.tolist()
    if form == "loose" and array.dtype.kind == "f":
        return array + random.normal(size=array.shape)
    wide = {"f": np.float64, "i": np.int64, "u": np.uint64, "b": bool}[array.dtype.kind]
    return array.astype(wide, order="F")


INFO_VALUES = {
    "bool": lambda random: bool(random.integers(2)),
    "int": lambda random: int(random.integers(2**30)),
    "float": lambda random: random.random(),
    "float32": lambda random: np.float32(random.random()),
    "array": lambda random: random.integers(9, size=(2, 3), dtype=np.int16),
    "text": lambda random: "é" * int(random.integers(4)),
}
SCALAR_FORMS = {"plain": lambda value: value, "numpy": np.float32, "array": np.array}


class Drawn(gymnasium.Env):
    """An env with any spaces, forms of values and nest of info. Its run depends on its actions.

    `info` is a nest of dicts whose leaves name one of INFO_VALUES and the chance that it is given.
    """

    def __init__(self, observation_space, action_space, form, scalar_form, info):
        self.observation_space, self.action_space = observation_space, action_space
        self.form, self.scalar_form, self.info = form, scalar_form, info

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), self.draw_info(self.info)

    def step(self, action):
        reward = float(spaces.flatten(self.action_space, action).astype(float).sum())
        flags = self.np_random.random(2) < 0.15
        scalars = map(SCALAR_FORMS[self.scalar_form], (reward, *flags.tolist()))
        return self.observe(), *scalars, self.draw_info(self.info)

    def observe(self):
        space = self.observation_space
        space.seed(int(self.np_random.integers(2**30)))
        return in_form(space, space.sample(), self.form, self.np_random)

    def draw_info(self, nest):
        info = {}
        for key, part in nest.items():
            if isinstance(part, dict):
                info[key] = self.draw_info(part)
            elif self.np_random.random() < part[1]:
                info[key] = INFO_VALUES[part[0]](self.np_random)
        return info
