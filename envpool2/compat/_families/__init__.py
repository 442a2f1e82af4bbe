"""What is particular to each of EnvPool's families."""
