from families.comparison import Comparison

COMPARISON = Comparison(
    time_limited=["LunarLander-v2"], under_xla=[("LunarLander-v2", "gymnasium", False)]
)
