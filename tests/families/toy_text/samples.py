TASKS = ["Blackjack-v1", "FrozenLake-v1", "Taxi-v4", "CliffWalking-v1"]
PICTURED = {"Taxi-v4": 12}
