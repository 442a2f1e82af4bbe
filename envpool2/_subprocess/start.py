"""The script that a worker process runs. It acts before NumPy and this package are imported."""

import importlib.machinery
import json
import os
import sys
import types
from typing import Any

_THREADS = "OMP_NUM_THREADS"


def _load_libraries_with_one_thread() -> None:
    """OpenBLAS and OpenMP size their pools when they are loaded, by a variable.

    It is set for that moment alone, so that the envs and what they start never see it.
    """
    loader: Any = importlib.machinery.ExtensionFileLoader
    create_module = loader.create_module

    def create_with_one_thread(self: Any, spec: Any) -> types.ModuleType:
        if _THREADS in os.environ:
            return create_module(self, spec)
        os.putenv(_THREADS, "1")
        try:
            module = create_module(self, spec)
        finally:
            os.unsetenv(_THREADS)
        # PyTorch reads the variable only when it first computes.
        if spec.name == "torch._C" and hasattr(module, "set_num_threads"):
            module.set_num_threads(1)
        return module

    loader.create_module = create_with_one_thread


if __name__ == "__main__":
    sys.path[:] = json.loads(sys.argv[1])
    _load_libraries_with_one_thread()

    from envpool2._subprocess.worker import main

    main(*map(int, sys.argv[2:]))
