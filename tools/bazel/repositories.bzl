"""Hands Bazel what the Python build has fetched, so that each pin stands once."""

def _run_python(context, *arguments):
    result = context.execute([context.workspace_root.get_child(".venv/bin/python")] + list(arguments))
    if result.return_code != 0:
        fail("run `make build/tools/installed` first:\n" + result.stderr)
    return result.stdout.strip().splitlines()[-1]

def _python_packages(context):
    tools = context.workspace_root.get_child("build/tools")
    context.watch(tools.get_child("installed.txt"))
    for package in ["pybind11", "jaxlib", "numpy", "mujoco"]:
        context.symlink(tools.get_child(package), package)
    headers = _run_python(context, "-c", "import sysconfig; print(sysconfig.get_path('include'))")
    context.symlink(headers, "python")
    context.symlink(Label(":python_packages.BUILD"), "BUILD.bazel")

python_packages = repository_rule(_python_packages)

def _source_archive(context):
    build_file = context.path(context.attr.build_file)
    context.watch_tree(build_file.dirname)
    script = context.path(Label("//tools:source_archive.py"))
    build = context.workspace_root.get_child("build")
    context.symlink(_run_python(context, script, context.name, build), "sources")
    context.symlink(build_file, "BUILD.bazel")

# The patched sources that third_party/<name>/pin.toml describes, under sources/.
source_archive = repository_rule(_source_archive, attrs = {"build_file": attr.label()})
