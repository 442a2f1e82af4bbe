TASKS = ["ALE/Pong-v5", "Pitfall2-v5"]
PICTURED = {"ALE/Breakout-v5": 12}
MULTI_AGENT_TASKS = ["PettingZoo/pong_v3"]


def conforms_quickly(task_id):
    """EnvPool's ids run the same games as ale-py's, so a few stand for their protocol."""
    chosen = (*TASKS, *MULTI_AGENT_TASKS, "Breakout-v5", "Pong-v5", "Seaquest-v5")
    return task_id.startswith("ALE/") or task_id in chosen
