workspace(name = "envpool2")

# Bazel would download these four. They only hand on its native rules.
local_repository(
    name = "rules_cc",
    path = "tools/bazel/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "tools/bazel/rules_java",
)

local_repository(
    name = "rules_python",
    path = "tools/bazel/rules_python",
)

local_repository(
    name = "bazel_skylib",
    path = "tools/bazel/bazel_skylib",
)

load("//tools/bazel:repositories.bzl", "inputs")

inputs(name = "inputs")
