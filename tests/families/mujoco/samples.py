TASKS = ["Ant-v5", "Reacher-v5"]
PICTURED = {"Ant-v5": 12}
MULTI_AGENT_TASKS = ["MaMuJoCo/Hopper"]


def conforms_quickly(task_id):
    return task_id in MULTI_AGENT_TASKS or not task_id.startswith("MaMuJoCo/")
