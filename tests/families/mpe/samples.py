TASKS = []
MULTI_AGENT_TASKS = [
    "MPE/simple_spread_v4",
    "MPE/simple_speaker_listener_v4",
    "MPE/collect_treasure_v1",
]
PICTURED = {}


def conforms_quickly(task_id):
    return task_id in MULTI_AGENT_TASKS
