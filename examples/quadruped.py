"""Trains the Go1 of quadruped_task.py with PPO, and ends with its learning curve and a video."""

import os
import time
from typing import Any

import imageio.v2 as imageio
import jax
import jax.numpy as jnp
import numpy as np
import optax
from absl import app, flags
from matplotlib.figure import Figure
from ppo_learner import apply_layers, discounted_sums
from quadruped_task import EPISODE_STEPS, STEP_SECONDS, State, Task
from tqdm import tqdm, trange

flags.DEFINE_integer("total_steps", 5_000_000, "Env steps to train for.", lower_bound=1)
flags.DEFINE_integer("num_envs", 256, "Robots that train at once.", lower_bound=1)
flags.DEFINE_integer("seed", 0, "Of the weights and of all random draws in training.")
flags.DEFINE_enum("engine", "simd", ["mujoco", "simd"], "The physics to train on.")
flags.DEFINE_integer("eval_envs", 32, "Robots that are tested afterwards.", lower_bound=1)
flags.DEFINE_string("curve", "quadruped.png", "Where to save the learning curve.")
flags.DEFINE_string("video", "quadruped.mp4", "Where to save the video.")
flags.DEFINE_integer("video_steps", 300, "Its length. 0: no video.", lower_bound=0)
FLAGS = flags.FLAGS

ROLLOUT_STEPS, EPOCHS, MINIBATCHES = 24, 3, 8
GAMMA, LAMBDA, CLIP = 0.97, 0.9, 0.2
Params = dict[str, Any]


def new_params(key: jax.Array, inputs: int, actions: int) -> Params:
    def network(key: jax.Array, outputs: int) -> list[tuple[jax.Array, jax.Array]]:
        shapes, scales = [(inputs, 96), (96, 64), (64, outputs)], (1, 1, 0.01)
        return [
            (scale * jax.random.normal(own, shape) / np.sqrt(shape[0]), jnp.zeros(shape[1]))
            for own, shape, scale in zip(jax.random.split(key, 3), shapes, scales, strict=True)
        ]

    first, second = jax.random.split(key)
    log_std = jnp.full(actions, -0.8, jnp.float32)
    return {"actor": network(first, actions), "critic": network(second, 1), "log_std": log_std}


def log_prob(params: Params, obs: jax.Array, action: jax.Array) -> jax.Array:
    mean, std = apply_layers(params["actor"], obs), jnp.exp(params["log_std"])
    return jax.scipy.stats.norm.logpdf(action, mean, std).sum(-1)


def mean_speed(velocities: jax.Array) -> jax.Array:
    return jnp.linalg.norm(velocities[..., :2], axis=-1).mean()


def collect(task: Task, params: Params, state: State, key: jax.Array) -> tuple[State, Params]:
    """A rollout, with its advantages."""

    def act(state: State, key: jax.Array) -> tuple[State, Params]:
        noise_key, step_key, restart_key = jax.random.split(key, 3)
        obs = task.observe(state)
        mean = apply_layers(params["actor"], obs)
        action = mean + jnp.exp(params["log_std"]) * jax.random.normal(noise_key, mean.shape)
        record = {"obs": obs, "action": action, "error": task.error(state)}
        state, reward, fell, ended = task.step(state, action, step_key)
        both = jnp.stack([obs, task.observe(state)])
        value, next_value = apply_layers(params["critic"], both)[..., 0]
        # Scaled so that values are about one.
        td_error = (1 - GAMMA) * reward + GAMMA * ~fell * next_value - value
        record |= {"reward": reward, "value": value, "td_error": td_error, "ended": ended}
        return task.restart(state, ended, restart_key), record

    state, batch = jax.lax.scan(act, state, jax.random.split(key, ROLLOUT_STEPS))
    batch["advantage"] = discounted_sums(batch["td_error"], batch["ended"], GAMMA * LAMBDA)
    batch["log_prob"] = log_prob(params, batch["obs"], batch["action"])
    return state, jax.tree.map(lambda each: each.reshape(-1, *each.shape[2:]), batch)


def loss(params: Params, batch: Params) -> jax.Array:
    advantage = jax.nn.standardize(batch["advantage"], epsilon=1e-10)
    ratio = jnp.exp(log_prob(params, batch["obs"], batch["action"]) - batch["log_prob"])
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)
    error = apply_layers(params["critic"], batch["obs"])[:, 0] - batch["value"] - batch["advantage"]
    return (jnp.square(error) - gain).mean()


def train(task: Task, updates: int) -> tuple[Params, np.ndarray]:
    """Also gives each update's mean reward and error of velocity."""
    rate = optax.linear_schedule(1.5e-3, 1e-4, updates * EPOCHS * MINIBATCHES)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adam(rate))

    @jax.jit
    def begin(key: jax.Array) -> tuple[State, Any]:
        start_key, steps_key, params_key = jax.random.split(key, 3)
        state = task.start(start_key)
        # The first episodes differ in length, so that every rollout has some starts and pushes.
        steps = jax.random.randint(steps_key, state.steps.shape, 0, EPISODE_STEPS)
        state = state._replace(steps=steps)
        params = new_params(params_key, task.observe(state).shape[1], task.action_size)
        return state, (params, optimizer.init(params))

    @jax.jit
    def update(state: State, learner: Any, key: jax.Array) -> tuple[State, Any, Any]:
        act_key, order_key = jax.random.split(key)
        state, batch = collect(task, learner[0], state, act_key)

        def descend(learner: Any, rows: jax.Array) -> tuple[Any, None]:
            gradients = jax.grad(loss)(learner[0], jax.tree.map(lambda each: each[rows], batch))
            changes, moments = optimizer.update(gradients, learner[1])
            return (optax.apply_updates(learner[0], changes), moments), None

        rows = jnp.tile(jnp.arange(len(batch["obs"])), (EPOCHS, 1))
        order = jax.random.permutation(order_key, rows, axis=1, independent=True)
        learner, _ = jax.lax.scan(descend, learner, order.reshape(EPOCHS * MINIBATCHES, -1))
        return state, learner, (batch["reward"].mean(), mean_speed(batch["error"]))

    (state, learner), curve = begin(jax.random.key(FLAGS.seed)), np.empty((updates, 2))
    keys = jax.random.split(jax.random.key(FLAGS.seed + 1), updates)
    for number, key in enumerate(bar := tqdm(keys)):
        state, learner, curve[number] = update(state, learner, key)
        bar.set_postfix(reward=curve[number, 0], error=curve[number, 1], refresh=False)
    return learner[0], curve


def evaluate(params: Params) -> None:
    """One episode for each robot on libmujoco, with pushes and without noise."""
    task = Task(FLAGS.eval_envs)

    def act(carry: Any, key: jax.Array) -> tuple[Any, Any]:
        state, has_fallen = carry
        action = apply_layers(params["actor"], task.observe(state))
        after, _, fell, ended = task.step(state, action, key)
        carry = task.restart(after, ended, key), has_fallen | fell
        return carry, (state.command, task.error(state))

    @jax.jit
    def episode(key: jax.Array) -> Any:
        start = task.start(key), jnp.zeros(task.pool.num_envs, bool)
        return jax.lax.scan(act, start, jax.random.split(key, EPISODE_STEPS))

    (_, has_fallen), (command, error) = episode(jax.random.key(1))
    print(f"commanded speed: {mean_speed(command):.3f}")
    print(f"error of velocity: {mean_speed(error):.3f}")
    print(f"commanded turning: {abs(command[..., 2]).mean():.3f}")
    print(f"error of turning: {abs(error[..., 2]).mean():.3f}")
    print(f"robots that fell: {has_fallen.sum()}")


def film(params: Params) -> None:
    """Forwards, then sideways, then turning."""
    view = {"renderer": "native", "camera_id": "track", "width": 480, "height": 352}
    task = Task(1, render_mode="rgb_array", **view)
    commands = np.array([[[0.8, 0, 0]], [[0, 0.4, 0]], [[0.3, 0, 0.9]]], np.float32)

    @jax.jit
    def act(state: State, command: jax.Array, key: jax.Array) -> State:
        state = state._replace(command=command)
        action = apply_layers(params["actor"], task.observe(state))
        state, *_, ended = task.step(state, action, key)
        return task.restart(state, ended, key)

    state = jax.jit(task.start)(jax.random.key(2))
    # Without this, imageio starts ffmpeg with fork, which is unsafe beside JAX's threads.
    os.environ["IMAGEIO_FFMPEG_NO_PREVENT_SIGINT"] = "1"
    writer: Any = imageio.get_writer(FLAGS.video, fps=round(0.5 / STEP_SECONDS))
    with writer, task.pool:
        for step in trange(FLAGS.video_steps):
            state = act(state, commands[3 * step // FLAGS.video_steps], jax.random.key(step))
            if step % 2 == 0:
                writer.append_data(np.concatenate(task.pool.render() or ()))
    print(f"video: {FLAGS.video}")


def save_curve(curve: np.ndarray) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    millions = np.arange(1, len(curve) + 1) * FLAGS.num_envs * ROLLOUT_STEPS / 1e6
    labels = ("reward of a step", "error of velocity, m/s")
    for axes, values, label in zip(figure.subplots(1, 2), curve.T, labels, strict=True):
        axes.plot(millions, values)
        axes.set(xlabel="millions of env steps", ylabel=label, ylim=(0, None))
    figure.savefig(FLAGS.curve, dpi=100)
    print(f"learning curve: {FLAGS.curve}")


def main(_: list[str]) -> None:
    updates = max(1, FLAGS.total_steps // (FLAGS.num_envs * ROLLOUT_STEPS))
    start = time.perf_counter()
    params, curve = train(Task(FLAGS.num_envs, engine=FLAGS.engine), updates)
    print(f"seconds of training: {time.perf_counter() - start:.0f}")
    print(f"seconds of processor time: {time.process_time():.0f}")
    save_curve(curve)
    evaluate(params)
    if FLAGS.video_steps:
        film(params)


if __name__ == "__main__":
    app.run(main)
