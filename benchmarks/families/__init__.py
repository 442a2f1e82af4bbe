"""A module for each suite, with `measure(bench)`."""
