"""Python imports this file only where the extension module of the same name is missing.

It also shows import-linter, which reads no binaries, that `_core` is a module of its own.
"""

raise ImportError(
    "envpool2's native code was not built for this Python: in a checkout, run pip install . "
    "or make build"
)
