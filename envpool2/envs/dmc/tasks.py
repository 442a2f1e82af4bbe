"""The ids of the suite's tasks."""

_TASKS_OF_DOMAIN = {
    "acrobot": "swingup swingup_sparse",
    "ball_in_cup": "catch",
    "cartpole": "balance balance_sparse swingup swingup_sparse two_poles three_poles",
    "cheetah": "run",
    "dog": "stand walk trot run fetch",
    "finger": "spin turn_easy turn_hard",
    "fish": "upright swim",
    "hopper": "stand hop",
    "humanoid": "stand walk run run_pure_state",
    "humanoid_CMU": "stand walk run",
    "lqr": "lqr_2_1 lqr_6_2",
    "manipulator": "bring_ball bring_peg insert_ball insert_peg",
    "pendulum": "swingup",
    "point_mass": "easy hard",
    "quadruped": "walk run escape fetch",
    "reacher": "easy hard",
    "stacker": "stack_2 stack_4",
    "swimmer": "swimmer6 swimmer15",
    "walker": "stand walk run",
}


def _camel_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in name.split("_"))


# The arguments of suite.load for each id.
SUITE_NAMES = {
    f"{_camel_case(domain)}{_camel_case(task)}-v1": (domain, task)
    for domain, tasks in _TASKS_OF_DOMAIN.items()
    for task in tasks.split()
}
