from families.comparison import Comparison

COMPARISON = Comparison(
    newer_ids={"Taxi-v4"}, time_limited=["Taxi-v3"], under_xla=[("Blackjack-v1", "dm", True)]
)
