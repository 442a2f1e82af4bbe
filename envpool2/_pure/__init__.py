"""Envs as pure JAX functions."""
