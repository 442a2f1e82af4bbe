workspace(name = "envpool2")

# Bazel would download these three. They only hand on its native rules.
local_repository(
    name = "rules_cc",
    path = "tools/bazel/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "tools/bazel/rules_python",
)

local_repository(
    name = "bazel_skylib",
    path = "tools/bazel/bazel_skylib",
)

load("//tools/bazel:repositories.bzl", "python_packages", "source_archive")

python_packages(name = "python_packages")

source_archive(
    name = "ale",
    build_file = "//third_party/ale:sources.BUILD",
)

source_archive(
    name = "box2d",
    build_file = "//third_party/box2d:sources.BUILD",
)
