"""Pools behind the interfaces of other libraries."""
