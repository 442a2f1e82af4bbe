"""Our C++ targets: each is its folder's files, with the flags that setup.py uses."""

load("//tools:flags.bzl", "COMMON_FLAGS", "WARNING_FLAGS")

FLAGS = COMMON_FLAGS + WARNING_FLAGS + ["-Werror"]

def folder_library(name, copts = [], **attributes):
    native.cc_library(
        name = name,
        srcs = native.glob(["**/*.cc"], allow_empty = True),
        hdrs = native.glob(["**/*.h"], allow_empty = True),
        copts = FLAGS + copts,
        linkstatic = True,
        alwayslink = True,
        **attributes
    )

def shared_library(name, deps = [], copts = []):
    folder_library(name = "code", deps = deps, copts = copts)
    native.cc_binary(
        name = name,
        deps = [":code"],
        linkshared = True,
        visibility = ["//tests/native:__pkg__"],
    )

def family(deps = [], copts = []):
    shared_library("libbaseline.so", ["//envpool2/include"] + deps, copts)
