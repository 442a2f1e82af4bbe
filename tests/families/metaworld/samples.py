TASKS = ["Meta-World/MT1"]
PICTURED = {}
