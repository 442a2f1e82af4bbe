"""MuJoCo-v0's reference is a plain loop of mj_step."""

import copy

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces
from parity import Case

from families.robot import models

REFERENCE_IDS = ["MuJoCo-v0"]
EXTRA = [
    *("dof_armature", "dof_frictionloss", "body_inertia", "body_ipos", "qpos0"),
    *("actuator_gainprm", "actuator_biasprm", "geom_solref", "geom_solimp", "pair_friction"),
]
OBSERVED = ["time", "qpos", "qvel", "act", "sensordata", "site_xpos", "qacc", "cfrc_ext"]


def after_forward(model, data, names):
    """Leaves `data` as it is. Some arrays are computed only on demand."""
    fresh = copy.copy(data)
    # MuJoCo writes only the start of these, and leaves the rest from earlier steps.
    fresh.actuator_moment = fresh.wrap_xpos = 0
    mujoco.mj_forward(model, fresh)
    mujoco.mj_subtreeVel(model, fresh)
    mujoco.mj_rnePostConstraint(model, fresh)
    mujoco.mj_energyPos(model, fresh)
    mujoco.mj_energyVel(model, fresh)
    return {name: np.array(getattr(fresh, name)) for name in names}


def nearby_params(pool, random):
    """The first env keeps the model's own."""
    params = {}
    for name, values in pool.get_params().items():
        factors = random.uniform(0.97, 1.03, values.shape)
        factors[0] = 1
        params[name] = values * factors
    params["dof_armature"][1:, 6:] += 0.001
    params["dof_frictionloss"][1:] += 0.001
    return params


def pushes(model, pool, random):
    now = pool.get_fields(pool.writable_fields)
    scales = {"qpos": 0.003, "qvel": 0.1, "act": 0.01, "qfrc_applied": 1e-3, "mocap_pos": 0.01}
    scales["xfrc_applied"] = 0.01 * model.body_mass[:, None]
    return {
        name: now[name] + scale * random.uniform(-1, 1, now[name].shape)
        for name, scale in scales.items()
        if name in now
    }


def follow(model, pool, own_models=None, steps=8, push=True, observed=OBSERVED):
    """Holds each env to a plain loop of mj_step, bit for bit, over two episodes."""
    random = np.random.default_rng(0)
    options = pool.spec.kwargs
    loops = [(own, mujoco.MjData(own)) for own in own_models or [model] * pool.num_envs]

    def compare(obs):
        for env, (own, data) in enumerate(loops):
            np.testing.assert_equal(
                {name: obs[name][env] for name in obs}, after_forward(own, data, observed)
            )

    for _ in range(2):
        for own, data in loops:
            key = options["keyframe"]
            mujoco.mj_resetDataKeyframe(own, data, -1 if key is None else key)
        compare(pool.reset()[0])
        for step in range(steps):
            if push and step == 2:
                values = pushes(model, pool, random)
                for env, (_, data) in enumerate(loops):
                    for name, rows in values.items():
                        setattr(data, name, rows[env])
                compare(pool.set_fields(values)[0])
            action = random.uniform(-0.3, 0.3, (pool.num_envs, model.nu))
            for ctrl, (own, data) in zip(action, loops, strict=True):
                data.ctrl = ctrl
                mujoco.mj_step(own, data, options["frame_skip"])
            obs, reward, terminated, truncated, _ = pool.step(action)
            compare(obs)
            assert not (reward.any() or terminated.any() or truncated.any())


class PlainLoop(gymnasium.Env):
    def __init__(self, xml_file, frame_skip, observe):
        self.model = mujoco.MjModel.from_xml_path(str(xml_file))
        self.data = mujoco.MjData(self.model)
        self._frame_skip, self._names = frame_skip, observe
        self.observation_space = spaces.Dict(
            {
                name: spaces.Box(-np.inf, np.inf, values.shape, np.float64)
                for name, values in self._observe().items()
            }
        )
        self.action_space = spaces.Box(*self.model.actuator_ctrlrange.T, dtype=np.float64)

    def reset(self, *, seed=None, options=None):
        mujoco.mj_resetData(self.model, self.data)
        return self._observe(), {}

    def step(self, action):
        self.data.ctrl = action
        mujoco.mj_step(self.model, self.data, self._frame_skip)
        return self._observe(), 0.0, False, False, {}

    def _observe(self):
        return after_forward(self.model, self.data, self._names)


def plain_loops(case, mode):
    options = dict(case.options)
    limit = options.pop("max_episode_steps")
    envs = [lambda: gymnasium.wrappers.TimeLimit(PlainLoop(**options), limit)] * case.num_envs
    return gymnasium.vector.SyncVectorEnv(envs, autoreset_mode=mode)


def parity_cases(task_id):
    options = {
        "xml_file": models.FILES["dm_control/finger"],
        "frame_skip": 3,
        "observe": ["qpos", "qvel", "sensordata", "site_xpos"],
        "max_episode_steps": 15,
    }
    return [Case(task_id, 40, options=options, reference=plain_loops)] * (task_id in REFERENCE_IDS)
