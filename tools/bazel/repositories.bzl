"""Hands Bazel what the Python build knows and has fetched, so that each fact stands once."""

# Other people's files, visible to the one layer that asked for them.
_LIBRARY = """
cc_library(
    name = "{name}",
    srcs = {linked},
    includes = {includes},
    textual_hdrs = glob([folder + "/**" for folder in {includes}]),
    visibility = ["@envpool2//envpool2/{layer}:__pkg__"],
)
"""

def _link_each(context, folder, paths):
    links = []
    for number, path in enumerate(paths):
        links.append("files/{}/{}/{}".format(folder, number, path.split("/")[-1]))
        context.symlink(path, links[-1])
    return links

def _inputs(context):
    root = context.path(Label("@envpool2//:WORKSPACE")).dirname
    result = context.execute(
        [".venv/bin/python", "-m", "tools.bazel_inputs"],
        environment = {"PYTHONPATH": "build/tools"},
        working_directory = str(root),
    )
    if result.return_code != 0:
        fail("run `make build/tools/installed` first:\n" + result.stderr)
    inputs = json.decode(result.stdout)
    context.file("BUILD.bazel", "".join([
        _LIBRARY.format(
            name = name,
            layer = name.split("/")[0],
            includes = _link_each(context, name + "/include", files["include_folders"]),
            linked = _link_each(context, name + "/lib", files["linked_files"]),
        )
        for name, files in inputs["files"].items()
    ]))
    context.file("facts.bzl", "FAMILIES = {families}\nSIMULATORS = {simulators}\n".format(**inputs))

# `local` runs it again whenever Bazel's server starts.
inputs = repository_rule(_inputs, local = True)
