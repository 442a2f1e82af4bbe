"""Masses, frictions and gears within a factor of 10, in one scan."""

import jax
import numpy as np
import pytest

import envpool2

pytestmark = pytest.mark.filterwarnings("ignore:env .* failed, so its episode")


def rollout(task_id, engine, *, seeds, params, actions, on_error):
    options = {"seed": seeds, "engine": engine, "params": params, "on_error": on_error}
    with envpool2.make(task_id, num_envs=len(seeds), **options) as env:
        env.reset()
        x = env.xla()

        def step(handle, action):
            handle, results = x.step(handle, action)
            leaves = [jax.numpy.isfinite(leaf).all() for leaf in jax.tree.leaves(results)]
            obs, reward, terminated, truncated, info = results
            # The ends of the observation, since a million whole ones take gigabytes.
            shown = obs[:, :8], obs[:, -4:], reward, terminated, truncated
            return handle, (shown, info.get("failed"), jax.numpy.all(jax.numpy.array(leaves)))

        return jax.device_get(jax.lax.scan(step, x.handle, actions)[1])


@pytest.mark.parametrize(
    ("task_id", "engine", "num_envs", "steps"),
    [
        ("Humanoid-v5", "mujoco", 16, 20),
        ("Swimmer-v5", "mujoco", 16, 50),
        ("Swimmer-v5", "simd", 16, 50),
        *(
            pytest.param(*case, 512, 2000, marks=[pytest.mark.long, pytest.mark.timeout(3600)])
            for case in [
                (task_id, engine)
                for task_id in ("Humanoid-v5", "Swimmer-v5")
                for engine in ("mujoco", "simd")
            ]
        ),
    ],
)
def test_all_is_finite_and_envs_that_never_failed_equal_solo_runs(task_id, engine, num_envs, steps):
    random = np.random.default_rng(0)
    with envpool2.make(task_id) as usual:
        defaults, space = usual.get_params(), usual.single_action_space
    params = {
        name: defaults[name] * 10 ** random.uniform(-1, 1, (num_envs, *defaults[name].shape[1:]))
        for name in ("body_mass", "geom_friction", "actuator_gear")
    }
    actions = random.uniform(space.low, space.high, (steps, num_envs, *space.shape))
    actions = actions.astype(np.float32)
    actions[steps // 2, 0] = np.nan  # So that some env fails, whatever the physics does.
    seeds = list(range(num_envs))

    shown, failed, finite = rollout(
        task_id, engine, seeds=seeds, params=params, actions=actions, on_error="truncate"
    )
    assert finite.all() and failed[:, 0].any()
    survivors = np.flatnonzero(~failed.any(axis=0))
    print(f"{failed.sum()} failures; {len(survivors)} of {num_envs} envs never failed")
    assert len(survivors) > 0
    for env in survivors[:: max(1, len(survivors) // (2 if steps < 1000 else 8))].tolist():
        alone, _, _ = rollout(
            task_id,
            engine,
            seeds=[env],
            params={name: each[env] for name, each in params.items()},
            actions=actions[:, [env]],
            on_error="raise",
        )
        for one, together in zip(alone, shown, strict=True):
            np.testing.assert_array_equal(one[:, 0], together[:, env])
