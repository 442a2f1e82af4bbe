"""PPO for one seed on one device. ppo.py maps it over seeds and devices."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from gymnasium import spaces

from envpool2.wrappers import NormalizeObservation, NormalizeReward

DEVICES = "devices"
Layers = list[tuple[jax.Array, jax.Array]]
# Normalised observations and rewards are clipped to this.
_CLIP_LIMIT = 10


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


class Agent(NamedTuple):
    """The same on all devices."""

    params: dict[str, Any]
    optimizer_state: Any
    statistics: dict[str, Any]  # of the normalising wrappers
    key: jax.Array


class Actors(NamedTuple):
    """A row for each env."""

    obs: jax.Array
    wrapper_rows: dict[str, Any]
    last_return: jax.Array  # of the last episode that ended; NaN before the first
    failures: jax.Array  # episodes that ended because the env failed


class Transitions(NamedTuple):
    obs: jax.Array
    action: jax.Array
    reward: jax.Array
    terminated: jax.Array
    ended: jax.Array
    is_step: jax.Array  # false on the row after an episode's end, which only resets


def advantages_of(
    batch: Transitions, values: jax.Array, gamma: float, gae_lambda: float
) -> jax.Array:
    """`values` has one more step. After a truncation it is the true last observation's value."""
    errors = batch.reward + gamma * jnp.where(batch.terminated, 0, values[1:]) - values[:-1]
    return discounted_sums(errors, batch.ended, gamma * gae_lambda)


def discounted_sums(errors: jax.Array, ended: jax.Array, discount: float) -> jax.Array:
    """For each step, the sum of the errors from there to the end of its episode or rollout."""

    def body(later: jax.Array, step: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        error, has_ended = step
        total = error + discount * jnp.where(has_ended, 0, later)
        return total, total

    return jax.lax.scan(body, 0 * errors[0], (errors, ended), reverse=True)[1]


class PPO:
    """The networks and their training. The loss is a mean over the mapped `axes` too."""

    def __init__(
        self, obs_size: int, action_space: Any, settings: Settings, axes: tuple[str, ...] = ()
    ) -> None:
        self._obs_size, self._space = obs_size, action_space
        self._settings, self._axes = settings, axes
        self._is_discrete = isinstance(action_space, spaces.Discrete)
        steps = settings.num_updates * settings.epochs * settings.minibatches
        self.optimizer = optax.chain(
            optax.clip_by_global_norm(0.5),
            optax.adam(optax.linear_schedule(settings.learning_rate, 0, steps), eps=1e-5),
        )

    def new_params(self, key: jax.Array) -> dict[str, Any]:
        actor_key, critic_key = jax.random.split(key)
        outputs = int(self._space.n) if self._is_discrete else self._space.shape[0]
        return {
            "actor": _new_layers(actor_key, [self._obs_size, 64, 64, outputs], 0.01),
            "critic": _new_layers(critic_key, [self._obs_size, 64, 64, 1], 1),
            "log_std": jnp.full(outputs, -0.5, jnp.float32),
        }

    def act(self, params: dict[str, Any], obs: jax.Array, key: jax.Array) -> tuple[Any, Any]:
        """The action that was drawn, and the same within the space's bounds."""
        output = apply_layers(params["actor"], obs)
        if self._is_discrete:
            action = jax.random.categorical(key, output)
            return action, action
        action = output + jnp.exp(params["log_std"]) * jax.random.normal(key, output.shape)
        return action, jnp.clip(action, self._space.low, self._space.high)

    def train(
        self,
        params: dict[str, Any],
        optimizer_state: Any,
        batch: Transitions,
        last_obs: jax.Array,
        key: jax.Array,
    ) -> tuple[Any, Any]:
        """The new parameters and optimizer state."""
        settings = self._settings
        obs = jnp.concatenate([batch.obs, last_obs[None]])
        values = apply_layers(params["critic"], obs)[..., 0]
        advantages = advantages_of(batch, values, settings.gamma, settings.gae_lambda)
        log_probs = self._log_prob(params, obs[:-1], batch.action)
        columns = obs[:-1], batch.action, log_probs, advantages, advantages + values[:-1]
        rows = [each.reshape(-1, *each.shape[2:]) for each in (*columns, batch.is_step)]

        def descend(carry: tuple[Any, Any], chosen: jax.Array) -> tuple[Any, None]:
            params, state = carry
            gradients = jax.grad(self.loss)(params, *(each[chosen] for each in rows))
            changes, state = self.optimizer.update(gradients, state)
            return (optax.apply_updates(params, changes), state), None

        shuffle = jax.vmap(lambda key: jax.random.permutation(key, len(rows[0])))
        order = shuffle(jax.random.split(key, settings.epochs))
        minibatches = order.reshape(settings.epochs * settings.minibatches, -1)
        return jax.lax.scan(descend, (params, optimizer_state), minibatches)[0]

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
            total, count = jax.lax.psum((values.sum(where=is_step), is_step.sum()), self._axes)
            return total / jnp.maximum(count, 1)

        advantage -= mean(advantage)
        advantage /= jnp.sqrt(mean(jnp.square(advantage))) + 1e-8
        ratio = jnp.exp(self._log_prob(params, obs, action) - old_log_prob)
        clipped = jnp.clip(ratio, 1 - self._settings.clip, 1 + self._settings.clip)
        value_error = apply_layers(params["critic"], obs)[..., 0] - target
        return mean(
            jnp.square(value_error) / 2 - jnp.minimum(ratio * advantage, clipped * advantage)
        )

    def _log_prob(self, params: dict[str, Any], obs: jax.Array, action: jax.Array) -> jax.Array:
        output = apply_layers(params["actor"], obs)
        if self._is_discrete:
            return (jax.nn.log_softmax(output) * jax.nn.one_hot(action, output.shape[-1])).sum(-1)
        distance = (action - output) * jnp.exp(-params["log_std"])
        return -(jnp.square(distance) / 2 + params["log_std"]).sum(-1)


class Learner(PPO):
    """PPO on a pool, with normalised observations and rewards."""

    def __init__(self, env: Any, settings: Settings) -> None:
        obs_size = sum(map(np.size, jax.tree.leaves(env.single_observation_space.sample())))
        super().__init__(obs_size, env.single_action_space, settings, (DEVICES,))
        self.x = env.xla()
        self._env = NormalizeReward(NormalizeObservation(self.x), settings.gamma)

    def start(self, handle: jax.Array, key: jax.Array) -> tuple[Agent, Actors]:
        key, reset_key, params_key = jax.random.split(key, 3)
        state, (obs, info) = self._env.reset(handle, reset_key)
        _, statistics, rows = _parts(state)
        # Seed by seed: on the CPU, the batched QR of an orthogonal start can deadlock JAX.
        params = jax.custom_batching.sequential_vmap(self.new_params)(params_key)
        agent = Agent(params, self.optimizer.init(params), statistics, jax.random.key_data(key))
        no_return, no_failures = info["episode_return"] + jnp.nan, info["failed"].astype(int)
        return agent, Actors(_flat(obs), rows, no_return, no_failures)

    def update(
        self, agent: Agent, actors: Actors, handle: jax.Array
    ) -> tuple[Agent, Actors, jax.Array]:
        """One rollout, and the epochs of training on it."""
        key, own_key = jax.random.split(jax.random.wrap_key_data(agent.key))
        own_key = jax.random.fold_in(own_key, jax.lax.axis_index(DEVICES))
        act_key, train_key = jax.random.split(own_key)
        # Adding this zero tells shard_map that the statistics will differ between devices.
        zero = 0 * jax.lax.axis_index(DEVICES)
        statistics = jax.tree.map(lambda shared: shared + zero, agent.statistics)
        state = {"env": handle, **statistics, **actors.wrapper_rows}
        state, actors, batch = self._roll_out(agent.params, state, actors, act_key)
        handle, statistics, rows = _parts(state)
        params, optimizer_state = self.train(
            agent.params, agent.optimizer_state, batch, actors.obs, train_key
        )
        agent = Agent(params, optimizer_state, statistics, jax.random.key_data(key))
        return agent, actors._replace(wrapper_rows=rows), handle

    def _roll_out(
        self, params: dict[str, Any], state: dict[str, Any], actors: Actors, key: jax.Array
    ) -> tuple[dict[str, Any], Actors, Transitions]:
        def body(carry: tuple[Any, Actors], key: jax.Array) -> tuple[Any, Transitions]:
            state, actors = carry
            action, taken = self.act(params, actors.obs, key)
            state, (obs, reward, terminated, truncated, info) = self._env.step(state, taken)

            ended, is_step = terminated | truncated, info["elapsed_step"] > 0
            reward = jnp.clip(reward, -_CLIP_LIMIT, _CLIP_LIMIT)
            step = Transitions(actors.obs, action, reward, terminated, ended, is_step)
            actors = actors._replace(
                obs=_flat(obs),
                last_return=jnp.where(ended, info["episode_return"], actors.last_return),
                failures=actors.failures + info["failed"],
            )
            return (state, actors), step

        keys = jax.random.split(key, self._settings.rollout_steps)
        (state, actors), batch = jax.lax.scan(body, (state, actors), keys)
        return state, actors, batch


def _flat(obs: Any) -> jax.Array:
    leaves = [leaf.reshape(len(leaf), -1) for leaf in jax.tree.leaves(obs)]
    return jnp.clip(jnp.concatenate(leaves, axis=1), -_CLIP_LIMIT, _CLIP_LIMIT)


def _parts(state: dict[str, Any]) -> tuple[jax.Array, dict[str, Any], dict[str, Any]]:
    """Of the wrappers' state: the handle, the statistics of all devices, and each env's rows.

    Averaging here spares the processes a wait for each other at every step of a rollout.
    """
    rows = dict(state)
    statistics = {name: rows.pop(name) for name in ("observation_statistics", "return_statistics")}
    return rows.pop("env"), jax.lax.pmean(statistics, DEVICES), rows


def _new_layers(key: jax.Array, sizes: list[int], last_scale: float) -> Layers:
    scales = [np.sqrt(2)] * (len(sizes) - 2) + [last_scale]
    keys = jax.random.split(key, len(scales))
    return [
        (jax.nn.initializers.orthogonal(scale)(key, (inputs, outputs)), jnp.zeros(outputs))
        for key, scale, inputs, outputs in zip(keys, scales, sizes, sizes[1:], strict=False)
    ]


def apply_layers(layers: Layers, values: jax.Array) -> jax.Array:
    for weights, bias in layers[:-1]:
        values = jnp.tanh(values @ weights + bias)
    return values @ layers[-1][0] + layers[-1][1]
