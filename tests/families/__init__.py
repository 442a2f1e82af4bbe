"""A folder for each family of envs: its cases.py, and the tests that it alone needs."""
