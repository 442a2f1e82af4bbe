"""Which tasks there are: the built-in families, plugins, and their Gymnasium ids."""
