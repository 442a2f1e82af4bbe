TASKS = ["MiniGrid-DoorKey-8x8-v0", "MiniGrid-Dynamic-Obstacles-6x6-v0"]
PICTURED = {"MiniGrid-DoorKey-8x8-v0": 12}
