TASKS = ["Ant-v5", "Reacher-v5"]
PICTURED = {"Ant-v5": 12}
