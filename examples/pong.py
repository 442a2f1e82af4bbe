"""Trains a convolutional PPO agent on Pong. Each rollout and its update are one jitted call."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import optax
from absl import app, flags
from ppo_learner import Transitions, advantages_of
from tqdm import tqdm

import envpool2

flags.DEFINE_string("task", "Pong-v5", "An Atari id.")
flags.DEFINE_integer("updates", 5000, "Rollouts to train on.", lower_bound=1)
flags.DEFINE_integer("num_envs", 8, "Envs that play at once.", lower_bound=1)
flags.DEFINE_integer("rollout_steps", 128, "Steps of each env in an update.", lower_bound=1)
flags.DEFINE_integer("seed", 0, "Seeds the envs and the agent.")
FLAGS = flags.FLAGS

EPOCHS, MINIBATCHES = 4, 4
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP, ENTROPY_BONUS = 2.5e-4, 0.99, 0.95, 0.1, 0.01
# The network of Mnih et al. (2015): each convolution's size, stride and channels.
CONVOLUTIONS = ((8, 4, 32), (4, 2, 64), (3, 1, 64))
FEATURES = 512

Params = list[tuple[jax.Array, jax.Array]]


def new_params(key: jax.Array, obs_shape: tuple[int, ...], num_actions: int) -> Params:
    channels, *sides = obs_shape
    shapes: list[tuple[int, ...]] = []
    for size, stride, outputs in CONVOLUTIONS:
        shapes.append((size, size, channels, outputs))
        channels, sides = outputs, [(side - size) // stride + 1 for side in sides]
    shapes += [(channels * math.prod(sides), FEATURES), (FEATURES, num_actions), (FEATURES, 1)]
    gains = [math.sqrt(2)] * (len(shapes) - 2) + [0.01, 1]
    return [
        (jax.nn.initializers.orthogonal(gain)(own_key, shape), jnp.zeros(shape[-1]))
        for own_key, gain, shape in zip(
            jax.random.split(key, len(shapes)), gains, shapes, strict=True
        )
    ]


def network(params: Params, obs: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The log-probability of each action, and the value."""
    *convolutions, hidden, policy, value = params
    x = obs.transpose(0, 2, 3, 1) / 255
    layout = "NHWC", "HWIO", "NHWC"
    for (kernel, bias), (_, stride, _) in zip(convolutions, CONVOLUTIONS, strict=True):
        x = jax.lax.conv_general_dilated(
            x, kernel, (stride,) * 2, "VALID", dimension_numbers=layout
        )
        x = jax.nn.relu(x + bias)
    x = jax.nn.relu(x.reshape(len(x), -1) @ hidden[0] + hidden[1])
    return jax.nn.log_softmax(x @ policy[0] + policy[1]), (x @ value[0] + value[1])[:, 0]


def loss(params: Params, rows: dict[str, jax.Array]) -> jax.Array:
    log_probs, values = network(params, rows["obs"])
    # The row after an episode's end only resets, so its action had no effect.
    weights = rows["is_step"] / jnp.maximum(rows["is_step"].sum(), 1)
    advantage = rows["advantage"] - weights @ rows["advantage"]
    advantage /= jnp.sqrt(weights @ jnp.square(advantage)) + 1e-8
    ratio = jnp.exp(_taken(log_probs, rows["action"]) - rows["log_prob"])
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
    return weights @ (jnp.square(values - rows["target"]) / 4 - gain - ENTROPY_BONUS * entropy)


def _taken(log_probs: jax.Array, action: jax.Array) -> jax.Array:
    return jnp.take_along_axis(log_probs, action[:, None], 1)[:, 0]


class Trainer:
    def __init__(self, env: Any, updates: int, rollout_steps: int, seed: int) -> None:
        self._x = env.xla()
        self._rollout_steps = rollout_steps
        schedule = optax.linear_schedule(LEARNING_RATE, 0, updates * EPOCHS * MINIBATCHES)
        self._optimizer = optax.chain(
            optax.clip_by_global_norm(0.5), optax.adam(schedule, eps=1e-5)
        )
        self._key, key = jax.random.split(jax.random.key(seed))
        params = new_params(key, env.single_observation_space.shape, int(env.single_action_space.n))
        self.agent = params, self._optimizer.init(params)
        handle, (obs, _) = self._x.reset(self._x.handle, seed)
        self._actors = handle, obs, jnp.full(env.num_envs, jnp.nan, jnp.float32)
        self._update = jax.jit(self._roll_out_and_train)

    def update(self) -> tuple[float, float]:
        """The last loss, and the mean score of each env's last game."""
        self._key, key = jax.random.split(self._key)
        self.agent, self._actors, last_loss = self._update(self.agent, self._actors, key)
        return float(last_loss), float(jnp.nanmean(self._actors[2]))

    def _roll_out_and_train(self, agent: Any, actors: Any, key: jax.Array) -> Any:
        act_key, order_key = jax.random.split(key)
        actors, rows = self._roll_out(agent[0], actors, act_key)

        def descend(agent: Any, chosen: jax.Array) -> Any:
            params, state = agent
            value, gradients = jax.value_and_grad(loss)(
                params, jax.tree.map(lambda each: each[chosen], rows)
            )
            changes, state = self._optimizer.update(gradients, state)
            return (optax.apply_updates(params, changes), state), value

        keys = jax.random.split(order_key, EPOCHS)
        order = jax.vmap(jax.random.permutation, (0, None))(keys, len(rows["action"]))
        agent, losses = jax.lax.scan(descend, agent, order.reshape(EPOCHS * MINIBATCHES, -1))
        return agent, actors, losses[-1]

    def _roll_out(self, params: Params, actors: Any, key: jax.Array) -> Any:
        def step(actors: Any, key: jax.Array) -> Any:
            handle, obs, scores = actors
            log_probs, value = network(params, obs)
            action = jax.random.categorical(key, log_probs)
            handle, (next_obs, reward, terminated, truncated, info) = self._x.step(handle, action)
            ended, is_step = terminated | truncated, info["elapsed_step"] > 0
            scores = jnp.where(info["game_over"] | truncated, info["episode_return"], scores)
            row = Transitions(obs, action, jnp.sign(reward), terminated, ended, is_step)
            return (handle, next_obs, scores), (row, _taken(log_probs, action), value)

        keys = jax.random.split(key, self._rollout_steps)
        actors, (batch, log_probs, values) = jax.lax.scan(step, actors, keys)
        with_last = jnp.concatenate([values, network(params, actors[1])[1][None]])
        advantages = advantages_of(batch, with_last, GAMMA, GAE_LAMBDA)
        columns = {"obs": batch.obs, "action": batch.action, "is_step": batch.is_step}
        columns |= {"log_prob": log_probs, "advantage": advantages, "target": advantages + values}
        return actors, jax.tree.map(lambda each: each.reshape(-1, *each.shape[2:]), columns)


def main(_: list[str]) -> None:
    if FLAGS.num_envs * FLAGS.rollout_steps % MINIBATCHES:
        raise app.UsageError(f"a rollout must split into {MINIBATCHES} minibatches")
    env = envpool2.make(FLAGS.task, num_envs=FLAGS.num_envs, episodic_life=True)
    trainer = Trainer(env, FLAGS.updates, FLAGS.rollout_steps, FLAGS.seed)
    for _update in (bar := tqdm(range(FLAGS.updates))):
        last_loss, score = trainer.update()
        bar.set_postfix(score=f"{score:.1f}", refresh=False)
    print(f"loss: {last_loss:.4f}\nmean score: {score:.1f}")


if __name__ == "__main__":
    app.run(main)
