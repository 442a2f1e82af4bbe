TASKS = []
MULTI_AGENT_TASKS = ["PettingZoo/connect_four_v3"]
PICTURED = {}
