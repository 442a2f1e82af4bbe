from families.comparison import Comparison

QUICK = "FingerSpin FishSwim FishUpright HumanoidRunPureState LqrLqr21 QuadrupedRun WalkerWalk"


def missing_keys(task_id):
    return {"origin"} if task_id.startswith("Quadruped") and "Escape" not in task_id else set()


COMPARISON = Comparison(
    is_quick=lambda task_id: task_id.removesuffix("-v1") in QUICK.split(),
    missing_keys=missing_keys,
    time_limited=["WalkerWalk-v1"],
    under_xla=[("FingerSpin-v1", "dm", False)],
)
