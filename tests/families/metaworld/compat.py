from families.comparison import Comparison

COMPARISON = Comparison(
    is_quick=lambda task_id: task_id == "MetaWorld/ButtonPressTopdown-v3",
    time_limited=["MetaWorld/Reach-v3"],
    under_xla=[("MetaWorld/DoorOpen-v3", "gymnasium", False)],
)
