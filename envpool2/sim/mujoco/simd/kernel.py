"""A model's step as machine code, compiled once and then found in memory or on disk.

A kernel is a C function that takes a workspace, aligned to the size of a vector. Its inputs are
items of mjData's time, qpos, qvel, act, qacc_warmstart, ctrl and the request's `inputs`, items of
the varying arrays of the model as "model.<name>", and "steps". That is the same in all lanes, and
at least 1 unless the request `forwards`. Its outputs are the new state, the fields that were asked
for, and "deferred". A lane in which that is not zero has met something rare, such as divergence:
its outputs mean nothing, and libmujoco must take its step.
"""

import dataclasses
import functools
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import llvmlite

from envpool2.sim.mujoco.library import VERSION, import_bindings
from envpool2.sim.mujoco.simd import disk_cache
from envpool2.sim.mujoco.simd.codegen import machine_code
from envpool2.sim.mujoco.simd.codegen.llvm_ir import FUNCTION_NAME, Layout, write_module
from envpool2.sim.mujoco.simd.codegen.machine_code import Target
from envpool2.sim.mujoco.simd.request import Request


@dataclass(frozen=True)
class Kernel:
    address: int
    layout: Layout


_LOADED: dict[str, Kernel] = {}


def load_kernel(model_bytes: bytes, request: Request, target: Target | None = None) -> Kernel:
    """`model_bytes` is what mj_saveModel writes. Raises UnsupportedError."""
    target = target or machine_code.host_target()
    facts = repr((_source_digest(), VERSION, llvmlite.__version__, request, target))
    key = hashlib.sha256(facts.encode() + model_bytes).hexdigest()
    if key not in _LOADED:
        compiled = disk_cache.read(key)
        if compiled is None:
            compiled = compile_kernel(model_bytes, request, target)
            disk_cache.write(key, compiled)
        layout, object_code = compiled.split(b"\n", 1)
        address = machine_code.load_function(object_code, FUNCTION_NAME, target)
        _LOADED[key] = Kernel(address, Layout(**json.loads(layout)))
    return _LOADED[key]


def compile_kernel(model_bytes: bytes, request: Request, target: Target) -> bytes:
    """Returns the layout as a line of JSON, and then an object file."""
    # Importing MuJoCo's bindings takes longer than loading a kernel from the cache.
    mujoco = import_bindings()
    from envpool2.sim.mujoco.simd.physics.step import write_program

    model = mujoco.MjModel.from_binary_path("model.mjb", {"model.mjb": model_bytes})
    program = write_program(model, request)
    module, layout = write_module(program, lanes=target.lanes, fuse=target.fuses)
    header = json.dumps(dataclasses.asdict(layout)).encode()
    return header + b"\n" + machine_code.compile_object(module, target)


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
