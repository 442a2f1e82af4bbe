"""For each family of envs: `parity_cases(task_id)`, and the tests that it alone needs."""
