from families.comparison import Comparison

COMPARISON = Comparison(
    time_limited=["Hopper-v4"],
    under_xla=[("Ant-v3", "gymnasium", False), ("HumanoidStandup-v2", "gymnasium", True)],
)
