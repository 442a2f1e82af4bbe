"""Answers a native task's request for a kernel. The other half is engine.h."""

from typing import Any

from envpool2._spec.family import usable_instruction_sets
from envpool2.sim.mujoco.simd.request import Request


def describe_kernel(native_request: dict[str, Any]) -> dict[str, Any]:
    """Raises UnsupportedError."""
    try:
        from envpool2.sim.mujoco.simd.codegen.machine_code import host_target
        from envpool2.sim.mujoco.simd.kernel import load_kernel
    except (ImportError, OSError) as error:
        raise ImportError(
            f"the SIMD engine needs llvmlite: pip install llvmlite ({error})"
        ) from error

    needs = {name: value for name, value in native_request.items() if name != "model"}
    target = host_target(usable_instruction_sets()[0])
    kernel = load_kernel(native_request["model"], Request(**needs), target)
    return {"address": kernel.address, **vars(kernel.layout)}
