from functools import partial

import numpy as np
from agent_parity import AgentCase

CONNECT_FOUR, TIC_TAC_TOE = REFERENCE_IDS = [
    "PettingZoo/connect_four_v3",
    "PettingZoo/tictactoe_v3",
]

# Moves that fill the board and complete no line.
DRAWS = {
    CONNECT_FOUR: [int(column) for column in "361313645534311043046626105524515600224220"],
    TIC_TAC_TOE: [0, 1, 2, 4, 3, 5, 7, 6, 8],
}


def reference(task_id, **options):
    from pettingzoo.classic.connect_four import connect_four
    from pettingzoo.classic.tictactoe import tictactoe

    return (connect_four if task_id == CONNECT_FOUR else tictactoe).env(**options)


def legal_moves(env, observations, random):
    ((name, action),) = random.items()
    legal = np.flatnonzero(observations[name]["action_mask"])
    return {name: action if action in legal else legal[action % len(legal)]}


def to_a_draw(moves, env, observations, random):
    (name,) = random
    return {name: moves[observations[name]["observation"].sum()]}


def parity_cases(task_id):
    if task_id not in REFERENCE_IDS:
        return []
    case = partial(AgentCase, task_id, reference=partial(reference, task_id))
    draw = DRAWS[task_id]
    return [
        case(150, name="any_moves", min_terminations=8),
        case(150, name="legal_moves", policy=legal_moves, min_terminations=8),
        case(len(draw) + 2, name="draw", policy=partial(to_a_draw, draw)),
    ]
