TASKS = ["WalkerWalk-v1", "ReacherEasy-v1"]
PICTURED = {"WalkerWalk-v1": 12}
