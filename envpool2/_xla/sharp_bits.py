"""Refuses, or warns of, transformations that would make a call run more or less than once.

JAX tells a primitive's rules nothing of who applies them, so these look at the Python stack. If a
later JAX renames its functions they find nothing, and the tests fail.
"""

import inspect
import itertools
import warnings
from collections.abc import Iterator
from types import FrameType

import jax


def warn_if_debugging_nans() -> None:
    if jax.debug_nans.value or jax.debug_infs.value:
        warnings.warn(
            "with jax_debug_nans or jax_debug_infs, JAX runs a function again when it finds such "
            "a value, and its envs then step a second time",
            RuntimeWarning,
            stacklevel=4,
        )


def warn_if_in_batched_cond(operation: str) -> None:
    for frame in _frames_of_jax():
        is_cond = frame.f_code.co_name == "_cond_batching_rule"
        if is_cond and frame.f_locals.get("index_dim") is not None:
            warnings.warn(
                f"under vmap, cond and switch run every branch, so this {operation} acts on the "
                "envs of all lanes, whatever the condition: pass the condition as mask= instead",
                RuntimeWarning,
                stacklevel=2,
            )
            return


def refuse_hoisting(operation: str) -> None:
    """For a call whose operands partial evaluation knows."""
    names = [frame.f_code.co_name for frame in _frames_of_jax()]
    for callee, caller in itertools.pairwise(name for name in names if name != "wrapper"):
        in_scan = caller in ("_scan_known_hoisting", "_scan_partial_eval")
        if in_scan and callee == "trace_to_jaxpr_nounits":
            raise ValueError(
                f"this {operation} has the same handle and inputs in each turn of a scan, so "
                "differentiating would move it out of the loop and run it once: keep the handle "
                "in the carry, and pass on the one that the call returns"
            )


def _frames_of_jax() -> Iterator[FrameType]:
    """The innermost first."""
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__", "").startswith("jax."):
            yield frame
        frame = frame.f_back
