"""Random sequences of calls, valid or not, against a plain model of the pool."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support import EARN, END, IDLE

import envpool2

NUM_ENVS, MAX_STEPS = 5, 3
SUBSETS = st.lists(st.integers(0, NUM_ENVS - 1), unique=True)
IDS = st.none() | SUBSETS | SUBSETS | st.lists(st.integers(-1, NUM_ENVS), max_size=3)
ACTIONS = st.lists(st.sampled_from([IDLE, EARN, EARN, END] * 8 + [9]), min_size=5, max_size=5)


@dataclass
class ModelEnv:
    generator: np.random.Generator
    draw: float | None = None
    elapsed: int = 0
    episode_return: float = 0
    ended: bool = False
    pending: tuple | None = None

    def show(self, reward=0, terminated=False, truncated=False):
        return self.draw, reward, terminated, truncated, self.elapsed, self.episode_return

    def reset(self):
        self.draw, self.elapsed, self.episode_return = self.generator.random(), 0, 0
        self.ended, self.pending = False, None
        return self.show()

    def step(self, action, mode):
        if self.ended:
            return self.reset()
        self.draw = self.generator.random()
        self.elapsed += 1
        self.episode_return += action == EARN
        outcome = action == EARN, action == END, self.elapsed == MAX_STEPS
        self.ended = any(outcome[1:])
        if self.ended and mode == "SameStep":
            self.reset()
        return self.show(*outcome)


def rows_of(obs, *rest):
    *flags, info = rest
    flags = flags or [np.zeros(len(obs["draw"]))] * 3
    columns = obs["draw"], *flags, info["elapsed_step"], info["episode_return"]
    return list(zip(info["env_id"], zip(*columns, strict=True), strict=True))


class PoolMachine(RuleBasedStateMachine):
    @initialize(
        batch_size=st.sampled_from([2, NUM_ENVS]),
        mode=st.sampled_from(["NextStep", "SameStep", "Disabled"]),
        threads=st.integers(1, 3),
        reset=st.booleans(),
    )
    def make(self, batch_size, mode, threads, reset):
        self.pool = envpool2.make(
            "Probe-v0",
            num_envs=NUM_ENVS,
            batch_size=batch_size,
            num_threads=threads,
            autoreset_mode=mode,
            max_episode_steps=MAX_STEPS,
            seed=10,
        )
        self.mode, self.batch_size, self.is_async = mode, batch_size, batch_size < NUM_ENVS
        self.envs = [ModelEnv(np.random.default_rng(10 + i)) for i in range(NUM_ENVS)]
        self.last_batch = list(range(NUM_ENVS))
        if reset:
            self.reset(None, None, None)

    def teardown(self):
        if hasattr(self, "pool"):
            self.pool.close()

    def refuses(self, errors, call):
        """With several faults in one call, any of their errors will do."""
        if errors:
            with pytest.raises(tuple(errors)):
                call()
        return bool(errors)

    def id_errors(self, ids):
        outside = any(not 0 <= i < NUM_ENVS for i in ids)
        return [IndexError] * outside + [ValueError] * (len(set(ids)) < len(ids))

    def order_errors(self, ids, actions):
        if errors := self.id_errors(ids):
            return errors
        envs = [self.envs[i] for i in ids]
        unfit = any(
            e.pending or e.draw is None or (e.ended and self.mode == "Disabled") for e in envs
        )
        return [RuntimeError] * unfit + [ValueError] * (9 in actions)

    def in_flight(self):
        return sum(env.pending is not None for env in self.envs)

    def remember(self, ids):
        if self.is_async:
            self.last_batch = list(ids)

    def launch(self, ids, actions):
        for i, action in zip(ids, actions, strict=True):
            self.envs[i].pending = self.envs[i].step(action, self.mode)

    def land(self, results):
        rows = rows_of(*results)
        for i, row in rows:
            assert row == self.envs[i].pending
            self.envs[i].pending = None
        self.remember(i for i, _ in rows)
        return [i for i, _ in rows]

    @rule(env_id=IDS, mask=st.none() | ACTIONS, seed=st.none() | st.integers(0, 2**40))
    def reset(self, env_id, mask, seed):
        ids = range(NUM_ENVS) if env_id is None else env_id
        chosen = [mask is None or mask[row] != EARN for row in range(len(ids))]
        options = None if mask is None else {"reset_mask": np.array(chosen, bool)}

        def call():
            return self.pool.reset(env_id=env_id, seed=seed, options=options)

        if self.refuses(self.id_errors(ids), call):
            return
        blank = any(self.envs[i].draw is None and not c for i, c in zip(ids, chosen, strict=True))
        if self.refuses([RuntimeError] * blank, call):
            return
        expected = []
        for i, is_chosen in zip(ids, chosen, strict=True):
            if is_chosen and seed is not None:
                self.envs[i].generator = np.random.default_rng(seed + i)
            expected.append((i, self.envs[i].reset() if is_chosen else self.envs[i].show()))
        assert rows_of(*call()) == expected
        self.remember(ids)

    @rule()
    def async_reset(self):
        self.pool.async_reset()
        for env in self.envs:
            env.pending = env.reset()

    @rule(env_id=IDS, actions=ACTIONS)
    def step(self, env_id, actions):
        ids = self.last_batch if env_id is None else env_id
        actions = actions[: len(ids)]
        starved = self.is_async and self.in_flight() + len(ids) < self.batch_size
        errors = self.order_errors(ids, actions) + [RuntimeError] * starved
        if not self.refuses(errors, lambda: self.pool.step(actions, env_id)):
            self.launch(ids, actions)
            received = self.land(self.pool.step(actions, env_id))
            assert len(received) == self.batch_size if self.is_async else received == ids

    @rule(env_id=IDS, actions=ACTIONS)
    def send(self, env_id, actions):
        ids = self.last_batch if env_id is None else env_id
        actions = actions[: len(ids)]
        if not self.refuses(
            self.order_errors(ids, actions), lambda: self.pool.send(actions, env_id)
        ):
            self.pool.send(actions, env_id)
            self.launch(ids, actions)

    @rule()
    def recv(self):
        if not self.refuses([RuntimeError] * (self.in_flight() < self.batch_size), self.pool.recv):
            assert len(self.land(self.pool.recv())) == self.batch_size

    @rule(source=st.integers(0, NUM_ENVS - 1), into=st.integers(0, NUM_ENVS - 1))
    def clone(self, source, into):
        env = self.envs[source]
        unfit = env.pending is not None or env.draw is None
        if not self.refuses([RuntimeError] * unfit, lambda: self.pool.get_state([source])):
            self.envs[into] = copy.deepcopy(env)
            loaded = self.pool.set_state(self.pool.get_state([source]), [into])
            assert rows_of(*loaded) == [(into, env.show())]
            self.remember([into])

    @rule()
    def go_on_with_a_copy(self):
        with self.pool as original:
            self.pool = copy.deepcopy(original)


def test_pool_follows_the_model(probe):
    chosen = settings(max_examples=150, stateful_step_count=30, derandomize=True, deadline=None)
    run_state_machine_as_test(PoolMachine, settings=chosen)
