"""A policy that reads a MiniGrid reference's whole state, and usually reaches its goal."""

import heapq

import numpy as np

LEFT, RIGHT, FORWARD, PICK_UP, DROP, TOGGLE, DONE = range(7)
STEPS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
COST_OF_CLEARING = 12


class Solver:
    """A policy for parity.Case, which counts the episodes that it has won."""

    def __init__(self):
        self.plans = {}
        self.wins = 0
        self.generator = np.random.default_rng(0)

    def __call__(self, reference, obs, random):
        self.wins += (reference._rewards > 0).sum()
        actions = []
        for env, fallback in zip((each.unwrapped for each in reference.envs), random, strict=True):
            if env.step_count == 0 or hasattr(env, "obstacles") or not self.plans[env]:
                self.plans[env] = plan(env) or [fallback]
                # Or it might swap two objects for ever.
                if (
                    self.plans[env][-1] == PICK_UP
                    and env.carrying
                    and self.generator.random() < 0.3
                ):
                    self.plans[env] = [self.generator.choice([LEFT, RIGHT]), FORWARD, FORWARD, DROP]
            actions.append(self.plans[env].pop(0))
        return np.array(actions)


def around(place):
    return [(place[0] + dx, place[1] + dy) for dx, dy in STEPS]


def plan(env):
    """The actions up to the next that changes the grid."""
    cells = {
        (x, y): env.grid.get(x, y) for x in range(env.grid.width) for y in range(env.grid.height)
    }
    routes = routes_from_agent(env, cells)
    wanted, last_action = aim(env, cells)
    if not any(place in routes for place in wanted):
        wanted, last_action = useful_keys(cells, routes), PICK_UP
    route = next((route for place, route in routes.items() if place in wanted and route), None)
    if route is None:
        return None
    actions, place, direction = [], tuple(env.agent_pos), env.agent_dir
    for following in route:
        cell = cells[following]
        action = last_action if following == route[-1] else None
        if action is None or (action == FORWARD and cell):
            action = way_past(cell)
        if action == PICK_UP and cell.contains:
            action = TOGGLE
        facing = around(place).index(following)
        if action == PICK_UP and env.carrying:
            spot = place_to_drop(place, cells, route)
            if spot is None:
                return actions
            actions += [*turns(direction, spot), DROP]
            direction = spot
        actions += [*turns(direction, facing), action]
        if action != FORWARD:
            break
        place, direction = following, facing
    return [action for action in actions if action < env.action_space.n]


def aim(env, cells):
    """The places to get to, and what to do when facing one."""

    def where(test):
        return [place for place, cell in cells.items() if cell and test(cell)]

    if hasattr(env, "success_pos"):
        return [env.success_pos], FORWARD
    if hasattr(env, "move_pos") and env.carrying:
        near = [place for place in cells if np.abs(np.subtract(place, env.target_pos)).max() == 1]
        return [place for place in near if not cells[place]], DROP
    if hasattr(env, "move_pos"):
        return [env.move_pos], PICK_UP
    if hasattr(env, "target_pos"):
        return [env.target_pos], DONE
    if hasattr(env, "targetColor"):
        looks = env.targetType, env.targetColor
        return where(lambda cell: (cell.type, cell.color) == looks), PICK_UP
    if hasattr(env, "red_door"):
        door = env.blue_door if env.red_door.is_open else env.red_door
        return where(lambda cell: cell is door), TOGGLE
    if hasattr(env, "door"):
        return where(lambda cell: cell is env.door), TOGGLE
    if hasattr(env, "obj"):
        return where(lambda cell: cell is env.obj), PICK_UP
    return where(lambda cell: cell.type == "goal"), FORWARD


def routes_from_agent(env, cells):
    """Nearest first. They lead through objects that can be moved, and doors that can be opened."""
    key = env.carrying.color if env.carrying and env.carrying.type == "key" else None
    routes, queue = {}, [(0, tuple(map(int, env.agent_pos)), [])]
    while queue:
        cost, place, route = heapq.heappop(queue)
        if place in routes:
            continue
        routes[place] = route
        for following in around(place):
            if following in routes or following not in cells:
                continue
            cell = cells[following]
            is_shut = getattr(cell, "is_locked", False) and cell.color != key
            if not (is_shut or (cell and cell.type in ("wall", "lava"))):
                step = COST_OF_CLEARING if cell and cell.can_pickup() else 1
                heapq.heappush(queue, (cost + step, following, [*route, following]))
    return routes


def useful_keys(cells, routes):
    colors = {
        cell.color
        for place, cell in cells.items()
        if getattr(cell, "is_locked", False) and any(each in routes for each in around(place))
    }
    held = {place: cell.contains or cell for place, cell in cells.items() if cell}
    return [place for place, cell in held.items() if cell.type == "key" and cell.color in colors]


def way_past(cell):
    if cell is None or cell.can_overlap():
        return FORWARD
    return TOGGLE if cell.type == "door" else PICK_UP


def place_to_drop(agent, cells, route):
    """A direction, if possible away from locked doors and from the route."""

    def is_in_the_way(place):
        by_door = any(getattr(cells.get(each), "is_locked", False) for each in around(place))
        return 2 * by_door + (place in route)

    free = [place for place in around(agent) if not cells[place]]
    return around(agent).index(min(free, key=is_in_the_way)) if free else None


def turns(direction, facing):
    return [[], [RIGHT], [RIGHT, RIGHT], [LEFT]][(facing - direction) % 4]
