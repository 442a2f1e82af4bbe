from families.comparison import Comparison

COMPARISON = Comparison(
    missing_keys=lambda task_id: {"mission_id"},
    # Its tasks share all that differs between the two forms.
    env_types=("gymnasium",),
    newer_ids={"MiniGrid-MultiRoom-N4-S5-v1"},
    time_limited=["BabyAI-Unlock-v0"],
    under_xla=[
        ("MiniGrid-DoorKey-5x5-v0", "gymnasium", True),
        ("BabyAI-GoToLocal-v0", "gymnasium", False),
    ],
)
