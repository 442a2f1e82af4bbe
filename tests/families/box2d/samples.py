TASKS = ["LunarLander-v3", "BipedalWalker-v3", "CarRacing-v3"]
PICTURED = {"LunarLander-v3": 60, "CarRacing-v3": 60}
