from families.comparison import Comparison

COMPARISON = Comparison(
    time_limited=["CartPole-v1"], under_xla=[("Acrobot-v1", "gymnasium", False)]
)
