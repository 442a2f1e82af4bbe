TASKS = ["MuJoCo-v0"]
PICTURED = {}
