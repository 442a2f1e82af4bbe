"""Compiler flags for both builds: Bazel loads this file, and build_facts.py runs it."""

COMMON_FLAGS = [
    "-std=c++17",
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
    # Results must not depend on whether the CPU has fused multiply-add.
    "-ffp-contract=off",
]

WARNING_FLAGS = ["-Wall", "-Wextra"]

# A vectorised family is built once more for each of these on x86-64.
INSTRUCTION_SET_FLAGS = {
    "avx2": ["-mavx2"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"],
}
