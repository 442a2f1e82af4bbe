"""Simulators that several families share."""
