"""BabyAI's own bot as a policy, with some random actions that lead it astray."""

import collections

import numpy as np
from minigrid.envs.babyai.core import verifier
from minigrid.utils.baby_ai_bot import BabyAIBot, DisappearedBoxError


class ShortStack(list):
    """The bot's subgoals. Where it is stuck, it would add to them for ever."""

    added = 0

    def append(self, subgoal):
        self.added += 1
        assert self.added < 1000
        super().append(subgoal)


def kinds_in(instruction):
    name = type(instruction).__name__.removesuffix("Instr")
    if isinstance(instruction, verifier.SeqInstr):
        return {name} | kinds_in(instruction.instr_a) | kinds_in(instruction.instr_b)
    return {name}


class Bot:
    """A policy for parity.Case in same-step mode.

    `endings` counts, for each kind of instruction, the "success", "failure" and "timeout" of the
    missions that had it. `misled` is the share of episodes in which the bot is sent to open any
    door, or to pick up any object.
    """

    def __init__(self, noise, misled=0):
        self.noise, self.misled = noise, misled
        self.generator = np.random.default_rng(0)
        self.bots, self.kinds, self.last_actions = {}, {}, {}
        self.endings = collections.Counter()

    def __call__(self, reference, obs, random):
        return np.array([self.act(reference, i, each) for i, each in enumerate(random)])

    def act(self, reference, i, random):
        env = reference.envs[i].unwrapped
        if env.step_count == 0:
            lost = "failure" if reference._terminations[i] else "timeout"
            ending = "success" if reference._rewards[i] > 0 else lost
            self.endings.update((kind, ending) for kind in self.kinds.get(i, ()))
            self.kinds[i], self.last_actions[i] = kinds_in(env.instrs), None
            self.bots[i] = self.new_bot(env)
        action = self.advice(i)
        if action is None or self.generator.random() < self.noise:
            action = random
        self.last_actions[i] = action
        return action

    def new_bot(self, env):
        bot = BabyAIBot(env)
        # Its plan begins with fetching the object, even if the agent starts with that in hand.
        bot.stack = ShortStack(bot.stack[:-2] if env.carrying else bot.stack)
        if self.generator.random() < self.misled:
            cell = self.generator.choice([c for c in env.grid.grid if c and c.type != "wall"])
            kind = verifier.OpenInstr if cell.type == "door" else verifier.PickupInstr
            decoy = kind(verifier.ObjDesc(cell.type, cell.color))
            decoy.reset_verifier(env)
            bot._process_instr(decoy)
        return bot

    def advice(self, i):
        """None from the step at which the bot gives up."""
        if self.bots[i] is None:
            return None
        try:
            return self.bots[i].replan(self.last_actions[i])
        except (AssertionError, DisappearedBoxError):
            self.bots[i] = None
            return None
