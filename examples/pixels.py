"""Learns a dm_control task from pixels with PPO. Each rollout and its update are one jit."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from absl import app, flags
from ppo_learner import discounted_sums

import envpool2

flags.DEFINE_string("task", "FingerSpin-v1", "A task of the DeepMind Control Suite.")
flags.DEFINE_integer("total_steps", 327_680, "Steps of the agent, over all envs.", lower_bound=1)
flags.DEFINE_integer("num_envs", 32, "Envs that step together.", lower_bound=1)
flags.DEFINE_integer("frame_skip", 4, "The task's own steps for each action.", lower_bound=1)
flags.DEFINE_integer("side", 32, "Of a frame, in pixels: a multiple of 8.", lower_bound=8)
flags.DEFINE_integer("camera_id", 0, "The model's camera.")
flags.DEFINE_integer("seed", 0, "Of the envs and the agent.")
FLAGS = flags.FLAGS

ROLLOUT_STEPS, EPOCHS, MINIBATCHES = 32, 4, 8
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP = 5e-4, 0.95, 0.9, 0.2
# The suite's rewards are from 0 to 1 a step, and values are learnt in units that end at this.
GREATEST_VALUE = 5
# The patch that each layer of convolutions takes, without overlap, and its channels.
CONVOLUTIONS = [(4, 16), (2, 32)]
HIDDEN = 128


class Run(NamedTuple):
    params: Any
    optimizer_state: Any
    handle: jax.Array
    frames: jax.Array  # each env's last two
    returns: jax.Array  # of each env's last episode; NaN before the first
    key: jax.Array


class Steps(NamedTuple):
    frames: jax.Array
    action: jax.Array
    log_prob: jax.Array
    value: jax.Array
    is_step: jax.Array  # false on the row after an episode's end, which only resets


class Agent:
    def __init__(self, background: jax.Array, num_actions: int) -> None:
        self._background = background
        self._num_actions = num_actions

    def new_params(self, key: jax.Array) -> Any:
        side, channels, shapes = FLAGS.side, 6, []
        for patch, outputs in CONVOLUTIONS:
            shapes.append((patch * patch * channels, outputs))
            side, channels = side // patch, outputs
        shapes += [(side * side * channels, HIDDEN), (HIDDEN, self._num_actions + 1)]
        scales = [np.sqrt(2)] * (len(shapes) - 1) + [0.01]
        keys = jax.random.split(key, len(shapes))
        layers = [
            (scale * jax.random.normal(key, shape) / np.sqrt(shape[0]), jnp.zeros(shape[1]))
            for key, shape, scale in zip(keys, shapes, scales, strict=True)
        ]
        return {"layers": layers, "log_std": jnp.full(self._num_actions, -0.7)}

    def mean_and_value(self, params: Any, frames: jax.Array) -> tuple[jax.Array, jax.Array]:
        """It sees what differs from the usual frame, and what has moved since the last one."""
        before, now = frames[:, 0].astype(jnp.float32), frames[:, 1].astype(jnp.float32)
        x = jnp.concatenate([now - self._background, now - before], axis=-1) / 32
        *convolutions, hidden, last = params["layers"]
        for (patch, _), (weights, bias) in zip(CONVOLUTIONS, convolutions, strict=True):
            count, side = len(x), x.shape[1] // patch
            patches = x.reshape(count, side, patch, side, -1).swapaxes(2, 3)
            x = jax.nn.relu(patches.reshape(count, side, side, -1) @ weights + bias)
        x = jnp.tanh(jax.nn.standardize(x.reshape(len(x), -1) @ hidden[0]) + hidden[1])
        outputs = x @ last[0] + last[1]
        return outputs[:, :-1], outputs[:, -1]

    def loss(self, params: Any, steps: Steps, advantage: jax.Array) -> jax.Array:
        mean, value = self.mean_and_value(params, steps.frames)
        value_error = value - (steps.value + advantage)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = jnp.exp(log_prob_of(steps.action, mean, params) - steps.log_prob)
        gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
        return (steps.is_step * (jnp.square(value_error) - gain)).mean()


def log_prob_of(action: jax.Array, mean: jax.Array, params: Any) -> jax.Array:
    return jax.scipy.stats.norm.logpdf(action, mean, jnp.exp(params["log_std"])).sum(-1)


def main(_: list[str]) -> None:
    if FLAGS.side % 8:
        raise app.UsageError("--side must be a multiple of 8")
    env = envpool2.make(
        FLAGS.task,
        num_envs=FLAGS.num_envs,
        seed=FLAGS.seed,
        frame_skip=FLAGS.frame_skip,
        from_pixels=True,
        width=FLAGS.side,
        height=FLAGS.side,
        camera_id=FLAGS.camera_id,
    )
    x = env.xla()
    handle, (frame, _info) = x.reset(x.handle)
    agent = Agent(jnp.median(frame, axis=0), len(env.single_action_space.sample()))
    num_updates = max(1, FLAGS.total_steps // (FLAGS.num_envs * ROLLOUT_STEPS))
    schedule = optax.linear_schedule(LEARNING_RATE, 0, num_updates * EPOCHS * MINIBATCHES)
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(schedule, eps=1e-5))

    def act(run: Run, key: jax.Array) -> tuple[Run, Any]:
        mean, value = agent.mean_and_value(run.params, run.frames)
        action = mean + jnp.exp(run.params["log_std"]) * jax.random.normal(key, mean.shape)
        handle, (frame, reward, terminated, truncated, info) = x.step(
            run.handle, action.clip(-1, 1)
        )
        is_step, ended = info["elapsed_step"] > 0, terminated | truncated
        steps = Steps(run.frames, action, log_prob_of(action, mean, run.params), value, is_step)
        before = jnp.where(is_step[:, None, None, None], run.frames[:, 1], frame)
        run = run._replace(
            handle=handle,
            frames=jnp.stack([before, frame], axis=1),
            returns=jnp.where(ended, info["episode_return"], run.returns),
        )
        reward *= GREATEST_VALUE * (1 - GAMMA) / FLAGS.frame_skip
        return run, (steps, reward, terminated, ended)

    @jax.jit
    def update(run: Run) -> Run:
        key, act_key, order_key = jax.random.split(run.key, 3)
        act_keys = jax.random.split(act_key, ROLLOUT_STEPS)
        run, (steps, reward, terminated, ended) = jax.lax.scan(act, run, act_keys)
        last_value = agent.mean_and_value(run.params, run.frames)[1]
        next_value = jnp.concatenate([steps.value[1:], last_value[None]])
        errors = reward + GAMMA * jnp.where(terminated, 0, next_value) - steps.value
        advantages = discounted_sums(errors, ended, GAMMA * GAE_LAMBDA)
        rows = jax.tree.map(lambda each: each.reshape(-1, *each.shape[2:]), (steps, advantages))

        def descend(carry: Any, chosen: jax.Array) -> tuple[Any, None]:
            params, state = carry
            batch = jax.tree.map(lambda each: each[chosen], rows)
            changes, state = optimizer.update(jax.grad(agent.loss)(params, *batch), state)
            return (optax.apply_updates(params, changes), state), None

        shuffle = jax.vmap(lambda key: jax.random.permutation(key, errors.size))
        order = shuffle(jax.random.split(order_key, EPOCHS)).reshape(EPOCHS * MINIBATCHES, -1)
        (params, state), _ = jax.lax.scan(descend, (run.params, run.optimizer_state), order)
        return run._replace(params=params, optimizer_state=state, key=key)

    key, params_key = jax.random.split(jax.random.key(FLAGS.seed))
    params = agent.new_params(params_key)
    returns = jnp.full(FLAGS.num_envs, jnp.nan, jnp.float32)
    run = Run(params, optimizer.init(params), handle, jnp.stack([frame, frame], 1), returns, key)
    for done in range(1, num_updates + 1):
        run = update(run)
        if done % 8 == 0 or done == num_updates:
            steps = done * FLAGS.num_envs * ROLLOUT_STEPS
            print(f"{steps:>9,} steps, mean return: {run.returns.mean():.1f}", flush=True)


if __name__ == "__main__":
    app.run(main)
