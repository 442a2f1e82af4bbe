"""Carries out the commands that the native pool has written to a worker's records."""

import functools
import inspect
import os
import traceback
from typing import Any

import gymnasium
import numpy as np

from envpool2._subprocess import pickles
from envpool2._subprocess.records import NO_SEED, Command, Records
from envpool2._subprocess.spaces import decode_text
from envpool2._subprocess.states import States, reseed
from envpool2._subprocess.writer import Writer

# An enum is slow to read and to compare.
_STEP, _RESET = Command.STEP.value, Command.RESET.value


class Stepper:
    """An env's place is its index in `envs`, and in `records`."""

    def __init__(
        self,
        envs: list[gymnasium.Env],
        layout: Records,
        records: np.ndarray,
        writer: Writer,
        states: States,
        options_file: int,
    ) -> None:
        self._envs, self._writer, self._states = envs, writer, states
        self._has_defaults = [_can_reset_without_arguments(env) for env in envs]
        self._action_tree = layout.action
        leaves = layout.action.leaves
        dtypes = [leaf.field.dtype for leaf in leaves]
        self._actions = [*zip(layout.columns(records, "action"), dtypes, strict=True)]
        self._text_actions = [i for i, leaf in enumerate(leaves) if leaf.is_text]
        self._commands, self._seeds = records["command"], records["seed"]
        self._options_bytes, self._options_file = records["options_bytes"], options_file

    def run(self, places: list[int]) -> dict[int, str]:
        """Gives the cause for each env that has failed."""
        commands = self._commands.tolist()
        if self._states.prepared:
            for place in (place for place in places if commands[place] != Command.SAVE):
                self._states.prepared.pop(place, None)
        # Copies, since an env may keep its action.
        actions: list[Any] = [values.astype(dtype) for values, dtype in self._actions]
        for i in self._text_actions:
            actions[i] = {place: decode_text(actions[i][place]) for place in places}
        tree, envs = self._action_tree, self._envs
        only_field = None if tree.is_nested else actions[0]
        answered, results, failures = [], [], {}
        for place in places:
            try:
                if commands[place] != _STEP:
                    if (result := self._other(place, commands[place])) is None:
                        continue
                    results.append(result)
                elif only_field is not None:
                    results.append(envs[place].step(only_field[place]))
                else:
                    results.append(envs[place].step(tree.nest([each[place] for each in actions])))
                answered.append(place)
            except Exception:
                failures[place] = traceback.format_exc()
        return failures | self._write(answered, results)

    def _other(self, place: int, command: int) -> tuple[Any, ...] | None:
        """Only a reset has results."""
        if command == _RESET:
            return self._reset(place, None)
        seed = int.from_bytes(self._seeds[place].tobytes(), "little")
        if command == Command.RESET_WITH_SEED:
            return self._reset(place, None if seed == NO_SEED else seed)
        if command == Command.SAVE:
            self._states.save(place)
        elif command == Command.LOAD:
            self._states.load(place)
        else:
            reseed(self._envs[place], seed)
        return None

    def _reset(self, place: int, seed: int | None) -> tuple[Any, ...]:
        size, options = self._options_bytes[place], None
        if size > 0:
            options = pickles.from_pool(os.pread(self._options_file, size, 0))
        if size < 0 and seed is None and self._has_defaults[place]:
            result = self._envs[place].reset()  # As in Gymnasium's autoreset.
        else:
            result = self._envs[place].reset(seed=seed, options=options)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise ValueError("reset must return (obs, info)")
        return result[0], 0.0, False, False, result[1]

    def _write(self, places: list[int], results: list[Any]) -> dict[int, str]:
        try:
            if places:
                self._writer.write(places, results)
        except Exception as error:
            if len(places) == 1:
                return {places[0]: f"{type(error).__name__}: {error}"}
            # Finds out whose results they are.
            alone = (self._write([p], [r]) for p, r in zip(places, results, strict=True))
            return {place: why for failures in alone for place, why in failures.items()}
        return {}


def _can_reset_without_arguments(env: gymnasium.Env) -> bool:
    """A wrapper may pass on just what it was given, so every layer counts."""
    cls: type = type(env)
    if not _reset_has_defaults(cls):
        return False
    inner = getattr(env, "env", None) if isinstance(env, gymnasium.Wrapper) else None
    return not isinstance(inner, gymnasium.Env) or _can_reset_without_arguments(inner)


@functools.cache
def _reset_has_defaults(cls: Any) -> bool:
    """So may a subclass, to its base."""
    try:
        for each in cls.__mro__:
            if "reset" in vars(each):
                inspect.signature(each.reset).bind("self")
    except (TypeError, ValueError):
        return False
    return True
