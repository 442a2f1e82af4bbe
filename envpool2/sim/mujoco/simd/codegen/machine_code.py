"""Compiles LLVM's intermediate representation for a processor, and loads the result."""

import contextlib
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import llvmlite.binding as llvm

# LLVM's global context must not be used by two threads at once.
_LOCK = threading.RLock()
# A fork waits, so that the child inherits neither a held lock nor a context that is half changed.
os.register_at_fork(
    before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
)
# Code that has been loaded stays for the life of the process: any pool may still call it.
_LOADED: list[llvm.ExecutionEngine] = []
_FEATURES_OF_LEVELS = {"baseline": ("avx", "fma", "f16c"), "avx2": ("avx512", "avx10")}


@dataclass(frozen=True)
class Target:
    triple: str
    processor: str
    features: str
    lanes: int
    # Whether it can multiply and add with one rounding. All targets that can give the same bits.
    fuses: bool


@contextlib.contextmanager
def _holding_lock() -> Iterator[None]:
    """As a decorator it also covers the freeing of the function's locals, which calls LLVM."""
    with _LOCK:
        yield


@_holding_lock()
def host_target(instruction_set: str = "") -> Target:
    """This processor, with no instructions beyond the "baseline" or "avx2" if one is given."""
    triple, features = llvm.get_process_triple(), llvm.get_host_cpu_features()
    if not triple.startswith("x86_64"):
        # On Arm, a value takes two registers.
        return Target(triple, "generic", "", lanes=4, fuses=True)
    ruled_out = _FEATURES_OF_LEVELS.get(instruction_set, ())
    for name in features:
        features[name] = features[name] and not name.startswith(ruled_out)
    return Target(
        triple,
        llvm.get_host_cpu_name(),
        features.flatten(),
        lanes=8 if features.get("avx512f") else 4,
        fuses=features.get("fma", False),
    )


@_holding_lock()
def compile_object(module_text: str, target: Target) -> bytes:
    machine = _machine(target)
    module = llvm.parse_assembly(module_text)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    module.verify()
    # The program has already folded and pruned its arithmetic, so few passes are worth running.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_loop_rotate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
    with _without_harmful_passes():
        return machine.emit_object(module)


@contextlib.contextmanager
def _without_harmful_passes() -> Iterator[None]:
    """Turns off two of LLVM's passes for a while: its options are global, and Numba shares them.

    Sinking moves each result down to the branch that uses it, which makes all its operands
    spill, and costs a third of the speed. Scheduling after register allocation gains nothing, and
    takes half the time of a kernel with many outputs.
    """
    with contextlib.ExitStack() as stack:
        for name in ("machine-sink", "post-ra"):
            llvm.set_option("envpool2", f"-disable-{name}=true")
            stack.callback(llvm.set_option, "envpool2", f"-disable-{name}=false")
        yield


@_holding_lock()
def load_function(object_code: bytes, name: str, target: Target) -> int:
    """Returns the function's address."""
    # llvmlite's own memory manager keeps the code within reach of its constants.
    empty = llvm.parse_assembly("")
    engine = llvm.create_mcjit_compiler(empty, _machine(target), use_lmm=True)
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    _LOADED.append(engine)
    return engine.get_function_address(name)


def _machine(target: Target) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.processor, features=target.features, opt=2, reloc="pic", codemodel="small"
    )
