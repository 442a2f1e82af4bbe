"""PPO for one seed on one device. ppo.py maps it over seeds and devices."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from gymnasium import spaces

DEVICES = "devices"
Layers = list[tuple[jax.Array, jax.Array]]


@dataclass(frozen=True)
class Settings:
    num_updates: int
    rollout_steps: int
    epochs: int
    minibatches: int
    learning_rate: float
    gamma: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2


class Moments(NamedTuple):
    weight: jax.Array
    mean: jax.Array
    variance: jax.Array

    @staticmethod
    def start(*shape: int) -> "Moments":
        return Moments(jnp.float32(1e-4), jnp.zeros(shape), jnp.ones(shape))

    def update(self, values: jax.Array) -> "Moments":
        """With the values of all steps, envs and devices."""
        mean = jax.lax.pmean(values.mean((0, 1)), DEVICES)
        variance = jax.lax.pmean(jnp.square(values - mean).mean((0, 1)), DEVICES)
        weight = self.weight + jax.lax.psum(values.shape[0] * values.shape[1], DEVICES)
        old, shift = self.weight / weight, mean - self.mean
        variance = old * self.variance + (1 - old) * (variance + old * jnp.square(shift))
        return Moments(weight, mean - old * shift, variance)


class Agent(NamedTuple):
    """The same on all devices."""

    params: dict[str, Any]
    optimizer_state: Any
    obs_moments: Moments
    return_moments: Moments
    key: jax.Array


class Actors(NamedTuple):
    """A row for each env."""

    obs: jax.Array
    discounted_return: jax.Array
    last_return: jax.Array  # of the last episode that ended; NaN before the first


class Transitions(NamedTuple):
    obs: jax.Array
    action: jax.Array
    reward: jax.Array
    terminated: jax.Array
    ended: jax.Array
    is_step: jax.Array  # false on the row after an episode's end, which only resets
    discounted_return: jax.Array


def advantages_of(
    batch: Transitions, values: jax.Array, gamma: float, gae_lambda: float
) -> jax.Array:
    """`values` has one more step. After a truncation it is the true last observation's value."""
    errors = batch.reward + gamma * jnp.where(batch.terminated, 0, values[1:]) - values[:-1]

    def body(later: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        error, ended = step
        advantage = error + gamma * gae_lambda * jnp.where(ended, 0, later)
        return advantage, advantage

    return jax.lax.scan(body, 0 * errors[0], (errors, batch.ended), reverse=True)[1]


class Learner:
    def __init__(self, env: Any, settings: Settings) -> None:
        self.x = env.xla()
        self._settings = settings
        self._space = env.single_action_space
        self._is_discrete = isinstance(self._space, spaces.Discrete)
        self._obs_size = sum(map(np.size, jax.tree.leaves(env.single_observation_space.sample())))
        steps = settings.num_updates * settings.epochs * settings.minibatches
        self._optimizer = optax.chain(
            optax.clip_by_global_norm(0.5),
            optax.adam(optax.linear_schedule(settings.learning_rate, 0, steps), eps=1e-5),
        )

    def new_agent(self, key: jax.Array) -> Agent:
        key, actor_key, critic_key = jax.random.split(key, 3)
        outputs = int(self._space.n) if self._is_discrete else self._space.shape[0]
        params = {
            "actor": _new_layers(actor_key, [self._obs_size, 64, 64, outputs], 0.01),
            "critic": _new_layers(critic_key, [self._obs_size, 64, 64, 1], 1),
            "log_std": jnp.full(outputs, -0.5, jnp.float32),
        }
        moments = Moments.start(self._obs_size), Moments.start()
        return Agent(params, self._optimizer.init(params), *moments, jax.random.key_data(key))

    def new_actors(self, handle: jax.Array, key: jax.Array) -> tuple[jax.Array, Actors]:
        handle, (obs, info) = self.x.reset(handle, key)
        zeros = info["episode_return"]
        return handle, Actors(_flat(obs), zeros, zeros + jnp.nan)

    def update(
        self, agent: Agent, actors: Actors, handle: jax.Array
    ) -> tuple[Agent, Actors, jax.Array]:
        """One rollout, and the epochs of training on it."""
        key, own_key = jax.random.split(jax.random.wrap_key_data(agent.key))
        own_key = jax.random.fold_in(own_key, jax.lax.axis_index(DEVICES))
        act_key, train_key = jax.random.split(own_key)
        handle, actors, batch = self._roll_out(agent, actors, handle, act_key)

        return_moments = agent.return_moments.update(batch.discounted_return)
        scaled = batch._replace(reward=batch.reward / jnp.sqrt(return_moments.variance + 1e-8))
        params, optimizer_state = self._train(agent, scaled, actors.obs, train_key)
        moments = agent.obs_moments.update(batch.obs), return_moments
        return Agent(params, optimizer_state, *moments, jax.random.key_data(key)), actors, handle

    def _roll_out(
        self, agent: Agent, actors: Actors, handle: jax.Array, key: jax.Array
    ) -> tuple[jax.Array, Actors, Transitions]:
        def body(carry: tuple[jax.Array, Actors], key: jax.Array) -> tuple[Any, Transitions]:
            handle, actors = carry
            output = _apply(agent.params["actor"], _normalised(actors.obs, agent.obs_moments))
            if self._is_discrete:
                action = taken = jax.random.categorical(key, output)
            else:
                noise = jax.random.normal(key, output.shape)
                action = output + jnp.exp(agent.params["log_std"]) * noise
                taken = jnp.clip(action, self._space.low, self._space.high)
            handle, (obs, reward, terminated, truncated, info) = self.x.step(handle, taken)

            ended, is_step = terminated | truncated, info["elapsed_step"] > 0
            discounted = is_step * (self._settings.gamma * actors.discounted_return + reward)
            last_return = jnp.where(ended, info["episode_return"], actors.last_return)
            step = Transitions(actors.obs, action, reward, terminated, ended, is_step, discounted)
            return (handle, Actors(_flat(obs), discounted, last_return)), step

        keys = jax.random.split(key, self._settings.rollout_steps)
        (handle, actors), batch = jax.lax.scan(body, (handle, actors), keys)
        return handle, actors, batch

    def _train(
        self, agent: Agent, batch: Transitions, last_obs: jax.Array, key: jax.Array
    ) -> tuple[Any, Any]:
        settings = self._settings
        obs = _normalised(jnp.concatenate([batch.obs, last_obs[None]]), agent.obs_moments)
        values = _apply(agent.params["critic"], obs)[..., 0]
        advantages = advantages_of(batch, values, settings.gamma, settings.gae_lambda)
        log_probs = self._log_prob(agent.params, obs[:-1], batch.action)
        columns = obs[:-1], batch.action, log_probs, advantages, advantages + values[:-1]
        rows = [each.reshape(-1, *each.shape[2:]) for each in (*columns, batch.is_step)]

        def descend(carry: tuple[Any, Any], chosen: jax.Array) -> tuple[Any, None]:
            params, state = carry
            gradients = jax.grad(self.loss)(params, *(each[chosen] for each in rows))
            changes, state = self._optimizer.update(gradients, state)
            return (optax.apply_updates(params, changes), state), None

        shuffle = jax.vmap(lambda key: jax.random.permutation(key, len(rows[0])))
        order = shuffle(jax.random.split(key, settings.epochs))
        minibatches = order.reshape(settings.epochs * settings.minibatches, -1)
        return jax.lax.scan(descend, (agent.params, agent.optimizer_state), minibatches)[0]

    def loss(
        self,
        params: dict[str, Any],
        obs: jax.Array,
        action: jax.Array,
        old_log_prob: jax.Array,
        advantage: jax.Array,
        target: jax.Array,
        is_step: jax.Array,
    ) -> jax.Array:
        def mean(values: jax.Array) -> jax.Array:
            total, count = jax.lax.psum((values.sum(where=is_step), is_step.sum()), DEVICES)
            return total / jnp.maximum(count, 1)

        advantage -= mean(advantage)
        advantage /= jnp.sqrt(mean(jnp.square(advantage))) + 1e-8
        ratio = jnp.exp(self._log_prob(params, obs, action) - old_log_prob)
        clipped = jnp.clip(ratio, 1 - self._settings.clip, 1 + self._settings.clip)
        value_error = _apply(params["critic"], obs)[..., 0] - target
        return mean(
            jnp.square(value_error) / 2 - jnp.minimum(ratio * advantage, clipped * advantage)
        )

    def _log_prob(self, params: dict[str, Any], obs: jax.Array, action: jax.Array) -> jax.Array:
        output = _apply(params["actor"], obs)
        if self._is_discrete:
            return (jax.nn.log_softmax(output) * jax.nn.one_hot(action, output.shape[-1])).sum(-1)
        distance = (action - output) * jnp.exp(-params["log_std"])
        return -(jnp.square(distance) / 2 + params["log_std"]).sum(-1)


def _flat(obs: Any) -> jax.Array:
    leaves = [leaf.reshape(len(leaf), -1).astype(jnp.float32) for leaf in jax.tree.leaves(obs)]
    return jnp.concatenate(leaves, axis=1)


def _normalised(obs: jax.Array, moments: Moments) -> jax.Array:
    return jnp.clip((obs - moments.mean) / jnp.sqrt(moments.variance + 1e-8), -10, 10)


def _new_layers(key: jax.Array, sizes: list[int], last_scale: float) -> Layers:
    scales = [np.sqrt(2)] * (len(sizes) - 2) + [last_scale]
    keys = jax.random.split(key, len(scales))
    return [
        (jax.nn.initializers.orthogonal(scale)(key, (inputs, outputs)), jnp.zeros(outputs))
        for key, scale, inputs, outputs in zip(keys, scales, sizes, sizes[1:], strict=False)
    ]


def _apply(layers: Layers, values: jax.Array) -> jax.Array:
    for weights, bias in layers[:-1]:
        values = jnp.tanh(values @ weights + bias)
    return values @ layers[-1][0] + layers[-1][1]
