cc_library(
    name = "pybind11",
    hdrs = glob([
        "pybind11/include/**",
        "python/**",
    ]),
    includes = [
        "pybind11/include",
        "python",
    ],
    visibility = ["@envpool2//envpool2/bindings:__pkg__"],
)

cc_library(
    name = "xla_ffi",
    hdrs = glob(["jaxlib/include/xla/**"]),
    includes = ["jaxlib/include"],
    visibility = ["@envpool2//envpool2/ffi:__pkg__"],
)

cc_library(
    name = "numpy_random",
    srcs = ["numpy/random/lib/libnpyrandom.a"],
    hdrs = glob(["numpy/_core/include/**/*.h"]),
    includes = ["numpy/_core/include"],
    visibility = ["@envpool2//envpool2/sim/mujoco:__pkg__"],
)

cc_library(
    name = "mujoco",
    srcs = glob(["mujoco/libmujoco.so.*"]),
    hdrs = glob(["mujoco/include/**"]),
    includes = ["mujoco/include"],
    visibility = ["@envpool2//envpool2/sim/mujoco:__pkg__"],
)
