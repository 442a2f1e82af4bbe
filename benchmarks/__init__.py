"""Measures envpool2 beside its peers. Start with `make benchmark`."""
