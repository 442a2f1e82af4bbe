"""The built-in families: a package each, whose FAMILY describes the library beside it."""
