TASKS = ["MiniGrid-DoorKey-8x8-v0", "MiniGrid-Dynamic-Obstacles-6x6-v0", "BabyAI-MiniBossLevel-v0"]
PICTURED = {"MiniGrid-DoorKey-8x8-v0": 12}


def conforms_quickly(task_id):
    """BabyAI's tasks are one env with different levels. These have all kinds of its state."""
    chosen = ("GoToLocal-", "-BossLevel-", "OpenDoorsOrderN4Debug", "S5N2Carrying", "KeyInBox")
    return task_id.startswith("MiniGrid-") or any(name in task_id for name in chosen)
