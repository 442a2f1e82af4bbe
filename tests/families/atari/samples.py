TASKS = ["ALE/Pong-v5", "Pitfall2-v5"]
PICTURED = {"ALE/Breakout-v5": 12}
