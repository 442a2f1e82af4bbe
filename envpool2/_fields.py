"""Stored pickles of dm_env pools use these names, so they stay."""

from envpool2._spec.fields import Field, FieldTree

__all__ = ["Field", "FieldTree"]
