from families.comparison import Comparison

COMPARISON = Comparison(
    is_quick=lambda task_id: task_id == "Pong-v5", under_xla=[("Breakout-v5", "dm", False)]
)
