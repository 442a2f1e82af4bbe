"""Our C++ targets: each is a folder's files, with the flags and facts that setup.py uses."""

load("@inputs//:facts.bzl", "FAMILIES", "SIMULATORS")
load("//tools:flags.bzl", "COMMON_FLAGS", "INSTRUCTION_SET_FLAGS", "WARNING_FLAGS")

FLAGS = COMMON_FLAGS + WARNING_FLAGS + ["-Werror"]

def folder_library(name, deps, folder = "", copts = [], as_one_unit = False, **attributes):
    """`folder` counts from the BUILD file, and ends with a slash."""
    benchmarks = [folder + "benchmark*", folder + "benchmark*/**"]
    sources = native.glob([folder + "**/*.cc"], exclude = benchmarks, allow_empty = True)
    joined = sources[:-1] if as_one_unit else []
    for source in joined:
        copts = copts + ["-include", native.package_name() + "/" + source]
    native.cc_library(
        name = name,
        srcs = sources[len(joined):],
        textual_hdrs = joined,
        hdrs = native.glob([folder + "**/*.h"], exclude = benchmarks, allow_empty = True),
        copts = FLAGS + ["-include", "tools/bazel/tsan.h"] + copts,
        deps = deps + ["//tools/bazel:tsan"],
        linkstatic = True,
        alwayslink = True,
        **attributes
    )

def shared_library(name, deps, folder = "", copts = [], as_one_unit = False, **attributes):
    folder_library(name + ".code", deps, folder, copts, as_one_unit, **attributes)
    native.cc_binary(
        name = name,
        deps = [name + ".code"],
        linkshared = True,
        visibility = ["//tests/native:__pkg__"],
        **attributes
    )

def plugin():
    shared_library(name = "libbaseline.so", deps = ["//envpool2/include"])

def simulators():
    for name, facts in SIMULATORS.items():
        folder_library(
            name = name,
            folder = name + "/",
            copts = facts["flags"],
            deps = ["//envpool2/include", "@inputs//:sim/" + name],
            visibility = ["//envpool2/envs:__pkg__"],
        )

def families():
    """<family>/lib<set>.so for each instruction set, and <family> for all that this CPU type has."""
    for name, facts in FAMILIES.items():
        deps = ["//envpool2/include", "@inputs//:envs/" + name]
        deps += ["//envpool2/sim:" + simulator for simulator in facts["simulators"]]
        flags = [flag for each in facts["simulators"] for flag in SIMULATORS[each]["flags"]]
        libraries = []
        for instruction_set in ["baseline"] + facts["instruction_sets"]:
            libraries.append("{}/lib{}.so".format(name, instruction_set))
            shared_library(
                name = libraries[-1],
                folder = name + "/",
                deps = deps,
                copts = flags + facts["flags"] + INSTRUCTION_SET_FLAGS.get(instruction_set, []),
                # A wildcard reaches them through the group, which knows what can be built.
                tags = ["manual"],
            )
        native.filegroup(
            name = name,
            srcs = select({"//tools/bazel:x86_64": libraries, "//conditions:default": libraries[:1]}),
            visibility = ["//tests/native:__pkg__"],
        )
