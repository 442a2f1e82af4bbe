"""Trains Brax's PPO on a task of envpool2. Brax's own wrappers limit and reset the episodes."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from absl import app, flags, logging
from brax.training.agents.ppo import train as ppo

from envpool2.adapters import brax

_TASK = flags.DEFINE_string("task", "Hopper-v5", "A task with actions from -1 to 1.")
_STEPS = flags.DEFINE_integer("steps", 150_000, "Env steps to train for.", lower_bound=1)
_EPISODE_LENGTH = flags.DEFINE_integer("episode_length", 1000, "The time limit.", lower_bound=1)
_EVALUATIONS = flags.DEFINE_integer("evaluations", 6, "With one before training.", lower_bound=2)


def device_put_replicated(tree: Any, devices: Sequence[Any]) -> Any:
    """Gives each leaf a leading axis, with a copy on each device."""
    mesh = jax.sharding.Mesh(devices, "copies")
    copies = jax.tree.map(lambda leaf: jnp.stack([leaf] * len(devices)), tree)
    return jax.device_put(copies, jax.NamedSharding(mesh, jax.sharding.PartitionSpec("copies")))


def report(steps: int, metrics: dict[str, Any]) -> None:
    print(f"step {steps}: return {metrics['eval/episode_reward']:.1f}", flush=True)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    # Brax 0.14.2 calls this function on any env, and JAX 0.10 no longer has it.
    if not hasattr(jax, "device_put_replicated"):
        jax.device_put_replicated = device_put_replicated  # type: ignore[assignment]
    ppo.train(
        environment=brax.make(_TASK.value),
        num_timesteps=_STEPS.value,
        episode_length=_EPISODE_LENGTH.value,
        num_evals=_EVALUATIONS.value,
        num_envs=32,
        num_eval_envs=16,
        unroll_length=16,
        batch_size=16,
        num_minibatches=4,
        num_updates_per_batch=4,
        learning_rate=1e-3,
        discounting=0.97,
        normalize_observations=True,
        max_devices_per_host=1,  # One device already steps its envs on all cores.
        progress_fn=report,
    )


if __name__ == "__main__":
    app.run(main)
