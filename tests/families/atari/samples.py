TASKS = ["ALE/Pong-v5", "Pitfall2-v5"]
PICTURED = {"ALE/Breakout-v5": 12}
MULTI_AGENT_TASKS = ["PettingZoo/pong_v3"]


def conforms_quickly(task_id):
    return task_id in MULTI_AGENT_TASKS or not task_id.startswith("PettingZoo/")
