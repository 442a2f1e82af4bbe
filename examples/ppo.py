"""Trains PPO with each rollout and its update in one jit, over seeds, devices and processes."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from absl import app, flags
from jax.sharding import PartitionSpec as P
from matplotlib.figure import Figure
from ppo_learner import DEVICES, Learner, Settings
from tqdm import tqdm

import envpool2

flags.DEFINE_string("task", "CartPole-v1", "A task with Discrete or Box actions.")
flags.DEFINE_enum("engine", None, ["mujoco", "simd", "auto"], "The physics of a MuJoCo task.")
flags.DEFINE_integer("total_steps", 400_000, "Env steps for each seed.", lower_bound=1)
flags.DEFINE_integer("num_envs", 32, "Envs for each seed, over all devices.", lower_bound=1)
flags.DEFINE_integer("num_seeds", 1, "Independent runs, trained under vmap.", lower_bound=1)
flags.DEFINE_integer("seed", 0, "The first run's seed.")
flags.DEFINE_integer("rollout_steps", 64, "Steps of each env in an update.", lower_bound=1)
flags.DEFINE_integer("epochs", 6, "Passes over each rollout.", lower_bound=1)
flags.DEFINE_integer("minibatches", 8, "Minibatches in each pass.", lower_bound=1)
flags.DEFINE_float("learning_rate", 7e-4, "At the start. It falls to zero.")
flags.DEFINE_string("curve", "learning_curve.png", "Where to save the learning curve.")
flags.DEFINE_string("checkpoint_dir", None, "Where to keep checkpoints, and to resume from.")
flags.DEFINE_integer("checkpoint_every", 20, "Updates between checkpoints.", lower_bound=1)
flags.DEFINE_string("coordinator", None, "With several processes, host:port of process 0.")
flags.DEFINE_integer("num_processes", None, "JAX finds it by itself under Slurm or MPI.")
flags.DEFINE_integer("process_id", None, "Likewise.")
FLAGS = flags.FLAGS


class Trainer:
    """Agents have an axis of seeds, and are on every device. Rows of envs are split over them."""

    def __init__(self, settings: Settings) -> None:
        self._mesh = jax.sharding.Mesh(np.array(jax.devices()), DEVICES)
        per_device = FLAGS.num_seeds * FLAGS.num_envs // self._mesh.size
        options = {"engine": FLAGS.engine} if FLAGS.engine else {}
        num_envs = per_device * jax.local_device_count()
        # An env that diverges, or gets a NaN from one seed's policy, ends only its own episode.
        env = envpool2.make(FLAGS.task, num_envs=num_envs, on_error="truncate", **options)
        learner = Learner(env, settings)
        self._handle = learner.x.global_handle(self._mesh)

        def start(handle: jax.Array) -> Any:
            seeds = FLAGS.seed + jnp.arange(FLAGS.num_seeds)
            keys = jax.vmap(jax.random.key)(seeds)
            agents, actors = jax.vmap(learner.start)(_by_seed(handle), keys)
            return agents, _as_rows(actors)

        def update(agents: Any, actors: Any, handle: jax.Array) -> Any:
            agents, actors, _ = jax.vmap(learner.update)(agents, *_by_seed((actors, handle)))
            sums = jnp.nansum(actors.last_return, 1), (~jnp.isnan(actors.last_return)).sum(1)
            return agents, _as_rows(actors), jnp.divide(*jax.lax.psum(sums, DEVICES))

        rows = P(DEVICES)
        self.agents, self._actors = self._on_devices(start, rows, (P(), rows))(self._handle)
        self._update = self._on_devices(update, (P(), rows, rows), (P(), rows, P()))
        self._get_state = self._on_devices(learner.x.get_state, rows, rows)
        self._set_state = self._on_devices(learner.x.set_state, rows, rows)

    def update(self) -> np.ndarray:
        """For each seed, the mean return of every env's last episode."""
        self.agents, self._actors, returns = self._update(self.agents, self._actors, self._handle)
        return np.asarray(returns)

    def failures(self) -> np.ndarray:
        """For each seed, how many episodes have ended because their env failed."""

        def total(counts: jax.Array) -> jax.Array:
            return jax.lax.psum(_by_seed(counts).sum(1), DEVICES)

        return np.asarray(self._on_devices(total, P(DEVICES), P())(self._actors.failures))

    def snapshot(self) -> dict[str, Any]:
        _, envs = self._get_state(self._handle)
        return {"agents": self.agents, "actors": self._actors, "envs": envs}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.agents, self._actors = snapshot["agents"], snapshot["actors"]
        jax.block_until_ready(self._set_state(self._handle, snapshot["envs"]))

    def _on_devices(self, function: Callable[..., Any], inputs: Any, outputs: Any) -> Any:
        return jax.jit(jax.shard_map(function, mesh=self._mesh, in_specs=inputs, out_specs=outputs))


def _by_seed(tree: Any) -> Any:
    return jax.tree.map(lambda rows: rows.reshape(FLAGS.num_seeds, -1, *rows.shape[1:]), tree)


def _as_rows(tree: Any) -> Any:
    return jax.tree.map(lambda seeds: seeds.reshape(-1, *seeds.shape[2:]), tree)


class Checkpoints:
    def __init__(self, folder: str) -> None:
        import orbax.checkpoint as ocp

        self._args = ocp.args
        options = ocp.CheckpointManagerOptions(max_to_keep=2, cleanup_tmp_directories=True)
        self._manager = ocp.CheckpointManager(Path(folder).absolute(), options=options)

    def resume(self, trainer: Trainer, curve: np.ndarray) -> int:
        """Returns how many updates are done."""
        done = self._manager.latest_step()
        if done is None:
            return 0
        like = self._args.StandardRestore(trainer.snapshot() | {"curve": curve})
        saved = self._manager.restore(done, args=like)
        trainer.restore(saved)
        curve[:] = saved["curve"]
        print(f"resuming after update: {done}")
        return done

    def save(self, done: int, trainer: Trainer, curve: np.ndarray) -> None:
        contents = trainer.snapshot() | {"curve": curve.copy()}
        self._manager.save(done, args=self._args.StandardSave(contents))

    def close(self) -> None:
        self._manager.close()


def train(trainer: Trainer, num_updates: int) -> np.ndarray:
    curve = np.full((num_updates, FLAGS.num_seeds), np.nan)
    with contextlib.ExitStack() as stack:
        checkpoints, start = None, 0
        if FLAGS.checkpoint_dir:
            checkpoints = stack.enter_context(contextlib.closing(Checkpoints(FLAGS.checkpoint_dir)))
            start = checkpoints.resume(trainer, curve)
        quiet = jax.process_index() > 0
        bar = tqdm(range(start, num_updates), initial=start, total=num_updates, disable=quiet)
        for update in bar:
            curve[update] = trainer.update()
            bar.set_postfix(mean_return=f"{curve[update].mean():.1f}", refresh=False)
            if checkpoints and (update + 1) % FLAGS.checkpoint_every == 0:
                checkpoints.save(update + 1, trainer, curve)
    return curve


def save_curve(curve: np.ndarray) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(1, len(curve) + 1) * FLAGS.num_envs * FLAGS.rollout_steps, curve)
    axes.set(title=f"PPO on {FLAGS.task}", xlabel="env steps", ylabel="mean episode return")
    Path(FLAGS.curve).parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(FLAGS.curve, dpi=110)


def main(_: list[str]) -> None:
    if FLAGS.coordinator:
        jax.distributed.initialize(FLAGS.coordinator, FLAGS.num_processes, FLAGS.process_id)
    per_device, left_over = divmod(FLAGS.num_envs, jax.device_count())
    if left_over or per_device * FLAGS.rollout_steps % FLAGS.minibatches:
        raise app.UsageError(
            f"--num_envs must split over {jax.device_count()} devices, "
            "and each device's rollout over --minibatches"
        )
    num_updates = max(1, FLAGS.total_steps // (FLAGS.num_envs * FLAGS.rollout_steps))
    trainer = Trainer(
        Settings(
            num_updates, FLAGS.rollout_steps, FLAGS.epochs, FLAGS.minibatches, FLAGS.learning_rate
        )
    )
    curve = train(trainer, num_updates)
    weights = b"".join(
        np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(trainer.agents.params)
    )
    print(f"weights: {hashlib.sha256(weights).hexdigest()[:16]}")
    print(f"mean return: {' '.join(f'{value:.1f}' for value in curve[-1])}")
    print(f"failed episodes: {' '.join(map(str, trainer.failures()))}")
    if jax.process_index() == 0:
        save_curve(curve)
        print(f"learning curve: {FLAGS.curve}")


if __name__ == "__main__":
    app.run(main)
