"""setup.py on a small project: a stand-in for the core, and families of a few lines of C++."""

import ctypes
import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import types
from pathlib import Path

import pytest
from support import ROOT

from tools import index_settings, libraries, native_build

# Python.h alone compiles in a fraction of the time that pybind11 takes.
CORE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_core"};
PyMODINIT_FUNC PyInit__core() {
  PyObject* module = PyModule_Create(&definition);
  PyObject* names = PyModule_GetDict(module);
  PyRun_String(R"(
import ctypes, types
def load_family(path):
    ids = ctypes.CDLL(path).ids
    ids.restype = ctypes.c_char_p
    facts = lambda: {"game": "pong"}
    return [types.SimpleNamespace(id=each, attributes=facts) for each in ids().decode().split()]
)", Py_file_input, names, names);
  return module;
}
"""
EXPORT = 'extern "C" __attribute__((visibility("default")))'
PATCH = '--- a/src/id.h\n+++ b/src/id.h\n@@ -1 +1 @@\n-#define ID "Toy-v0"\n+#define ID "Toy-v1"\n'


class Project:
    def __init__(self, root):
        self.root = root
        for name in ("setup.py", "envpool2/_spec/machine.py"):
            self.write(name, (ROOT / name).read_text())
        shutil.copytree(ROOT / "tools", root / "tools")
        self.write("setup.cfg", "[options]\npackages = find:\n")
        for name in ("envpool2", "envpool2/envs", "site/pybind11", "site/jaxlib", "site/vendor"):
            self.write(f"{name}/__init__.py")
        self.write("envpool2/bindings/module.cc", CORE)
        self.write("envpool2/_subprocess/empty.cc")

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def add_family(self, name, ids, *, prelude="", facts=None):
        self.write(f"envpool2/envs/{name}/__init__.py")
        source = f"{prelude}\n{EXPORT} const char* ids() {{ return {ids}; }}\n"
        self.write(f"envpool2/envs/{name}/tasks/all.cc", source)
        if facts is not None:
            self.write(f"envpool2/envs/{name}/build.toml", facts)

    def run(self, *arguments, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ENVPOOL2_")}
        return subprocess.run(
            [sys.executable, "setup.py", "--quiet", *(arguments or ("build_ext", "--inplace"))],
            cwd=self.root,
            env=inherited | {"PYTHONPATH": "site"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def build(self, *arguments, **variables):
        """The steps that ran, with their paths counted from envs/."""
        done = self.run(*arguments, **variables)
        assert done.returncode == 0, done.stdout
        steps = re.findall(r"^\[\d+/\d+\] (.*)", done.stdout, re.MULTILINE)
        return {step.replace("envpool2/envs/", "") for step in steps}

    def ids(self, family):
        return list(json.loads((self.root / f"envpool2/envs/{family}/tasks.json").read_text()))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a checkout")


def test_a_new_family_is_one_folder_and_a_second_build_does_nothing(project):
    project.add_family("toy", '"Toy-v0 Toy-v1"')
    project.write("envpool2/envs/toy/benchmark/bare.cc", "#error not part of the library")
    project.build()
    manifest = json.loads((project.root / "envpool2/envs/toy/tasks.json").read_text())
    assert manifest == {"Toy-v0": {"game": "pong"}, "Toy-v1": {"game": "pong"}}
    assert project.build() == set()

    commands = json.loads((project.root / "build/compile_commands.json").read_text())
    (command,) = (each for each in commands if each["file"] == "envpool2/envs/toy/tasks/all.cc")
    subprocess.run([*command["arguments"], "-fsyntax-only"], cwd=command["directory"], check=True)
    assert not any(str(project.root) in word for each in commands for word in each["arguments"])


def test_a_new_patch_rebuilds_what_includes_the_archive(project):
    archive = project.root / "toy.tar.gz"
    with tarfile.open(archive, "w:gz") as members:
        member, text = tarfile.TarInfo("toy-1/src/id.h"), b'#define ID "Toy-v0"\n'
        member.size = len(text)
        members.addfile(member, io.BytesIO(text))
    project.write(
        "third_party/toy/pin.toml",
        'package = "toy"\nversion = "1"\npaths = ["src"]\ninclude = "src"\n'
        f'sha256 = "{hashlib.sha256(archive.read_bytes()).hexdigest()}"\n',
    )
    project.add_family("toy", "ID", prelude="#include <id.h>", facts='archives = ["toy"]')
    project.write("envpool2/envs/toy/unrelated.cc")
    project.build(ENVPOOL2_TOY_ARCHIVE=str(archive))
    project.write("third_party/toy/1.patch", PATCH)
    assert project.build(ENVPOOL2_TOY_ARCHIVE=str(archive)) == {
        "compiling toy/tasks/all.cc",
        "linking toy/libbaseline.so",
        "listing toy/tasks.json",
    }
    assert project.ids("toy") == ["Toy-v1"]


def test_a_family_without_its_sources_is_left_out_unless_it_was_asked_for(project):
    pin = 'package = "toy"\nversion = "1"\npaths = ["src"]\nsha256 = "00"\n'
    project.write("third_party/toy/pin.toml", pin)
    project.add_family("toy", '"Toy-v0"', facts='archives = ["toy"]')
    project.add_family("plain", '"Plain-v0"')
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}

    done = project.run(**offline)
    assert done.returncode == 0, done.stdout
    assert "leaving out the toy family. envpool2 could not get the source" in done.stdout
    assert "building the core, plain, on" in done.stdout
    assert project.ids("plain") == ["Plain-v0"]

    asked = project.run(**offline, ENVPOOL2_FAMILIES="all")
    assert asked.returncode != 0 and "could not get the source" in asked.stdout


@pytest.mark.parametrize(
    ("argument", "named", "expected"),
    [
        (".", "", False),
        (".", "atari", True),
        (".[render, atari]", "", True),
        ("../a clone[all]", "", True),
        ("envpool2[atari] @ git+file:///clone", "", True),
        (".[mujoco]", "", False),
        ("gymnasium[atari]", "", False),
    ],
)
def test_a_family_is_asked_for_by_name_or_by_its_extra(monkeypatch, argument, named, expected):
    installer = types.SimpleNamespace(arguments=["install", argument])
    monkeypatch.setattr(index_settings, "_installer", lambda: installer)
    monkeypatch.setenv("ENVPOOL2_FAMILIES", named)
    assert libraries.was_asked_for(ROOT / "envpool2/envs/atari") == expected


def test_a_new_header_or_archive_in_a_package_rebuilds_its_users(project):
    def install(*, header, archive):
        if header:
            project.write("site/vendor/include/id.h", f'#define ID "{header}"\n')
        project.write("site/vendor/id.cc", f'const char* Id() {{ return "{archive}"; }}')
        command = "c++ -fPIC -c id.cc && ar rcs libid.a id.o"
        subprocess.run(command, shell=True, cwd=project.root / "site/vendor", check=True)

    project.write("envpool2/sim/shared/__init__.py")
    project.write("envpool2/sim/shared/build.toml", 'headers = ["vendor/include"]')
    project.write(
        "envpool2/sim/shared/deep/id.cc", "#include <id.h>\nconst char* Shared() { return ID; }"
    )
    uses = 'simulators = ["shared"]\n'
    project.add_family("one", "Shared()", prelude="const char* Shared();", facts=uses)
    project.add_family(
        "two", "Id()", prelude="const char* Id();", facts=uses + 'libraries = ["vendor/libid.*"]'
    )
    install(header="One-v0", archive="Two-v0")
    project.build()
    assert len(list(project.root.glob("build/**/deep/*.o"))) == 1

    install(header=None, archive="Two-v1")
    assert project.build() == {"linking two/libbaseline.so", "listing two/tasks.json"}
    install(header="One-v1", archive="Two-v1")
    project.build()
    assert (project.ids("one"), project.ids("two")) == (["One-v1"], ["Two-v1"])


def test_flags_and_instruction_sets_follow_the_facts_and_the_environment(project):
    wide = f"{EXPORT} int wide() {{\n#ifdef __AVX2__\nreturn 1;\n#endif\nreturn 0; }}"
    facts = 'flags = [\'-DNAME="Toy"\']\ninstruction_sets = ["avx2"]'
    project.add_family("toy", "NAME VERSION", prelude=wide, facts=facts)
    project.build(CXXFLAGS="""'-DVERSION="-v$1"'""")
    assert project.ids("toy") == ["Toy-v$1"]
    folder = project.root / "envpool2/envs/toy"
    assert ctypes.CDLL(folder / "libbaseline.so").wide() == 0
    if platform.machine() == "x86_64":
        assert ctypes.CDLL(folder / "libavx2.so").wide() == 1

    project.write("envpool2/envs/toy/build.toml", facts.splitlines()[0])
    project.build(CXXFLAGS="""'-DVERSION="-v2"'""")
    assert project.ids("toy") == ["Toy-v2"]
    assert [path.name for path in folder.glob("*.so")] == ["libbaseline.so"]


def test_a_sanitized_library_can_be_asked_for_its_tasks(project):
    project.add_family("toy", '"Toy-v0"')
    project.build(CXXFLAGS="-fsanitize=undefined,address", LDFLAGS="-fsanitize=undefined,address")
    assert project.ids("toy") == ["Toy-v0"]


def test_a_program_is_linked_and_other_sources_are_only_checked(project, monkeypatch, capfd):
    project.write("program/main.cc", "int main() { return 7; }")
    project.write("other/uses.cc", '#include "header.h"')
    project.write("other/header.h")
    monkeypatch.chdir(project.root)
    program, other = (
        libraries.Library(Path(name, "out"), libraries.objects_in([Path(name)], []), [], (), True)
        for name in ("program", "other")
    )
    native_build.build_only([program], Path("build"), checked=[other])
    assert subprocess.run(program.output).returncode == 7
    assert not other.output.exists()

    project.write("other/header.h", "#error a later mistake")
    with pytest.raises(SystemExit):
        native_build.build_only([program], Path("build"), checked=[other])
    assert "a later mistake" in capfd.readouterr().out


def test_a_wheel_holds_neither_benchmarks_nor_the_families_of_an_earlier_build(project):
    project.add_family("one", '"One-v0"')
    project.add_family("two", '"Two-v0"')
    project.write("envpool2/envs/one/benchmark.py")
    project.build("build", "--build-lib=wheel")
    project.build("build", "--build-lib=wheel", ENVPOOL2_FAMILIES="one,python")
    envs = project.root / "wheel/envpool2/envs"
    assert {str(path.relative_to(envs)) for path in envs.glob("*/*")} == {
        "one/__init__.py",
        "one/libbaseline.so",
        "one/tasks.json",
        "two/__init__.py",
    }


@pytest.mark.parametrize(
    ("ids", "facts", "variables", "message"),
    [
        ('"A"', "", {"ENVPOOL2_FAMILIES": "tyo"}, "names 'tyo'; the families are toy"),
        ('"A"', "", {"CXX": "no-such-compiler"}, "no-such-compiler was not found"),
        ('"A"', "", {"ENVPOOL2_XLA_HEADERS": "site"}, "site, which has no xla/ffi/api/ffi.h"),
        ('"A"', "flag = []", {}, "build.toml has the key 'flag'"),
        ('"A"', 'flags = "-g"', {}, "flags must be a list of strings"),
        ('"A"', 'instruction_sets = ["sse"]', {}, "names 'sse'; the choices are avx2"),
        ('"A"', 'libraries = ["vendor/lib.a"]', {}, "the build needs vendor/lib.a"),
        ('"A A"', "", {}, "registers the id 'A' twice"),
    ],
)
def test_a_mistake_is_named(project, ids, facts, variables, message):
    project.add_family("toy", ids, facts=facts)
    done = project.run(**variables)
    assert done.returncode != 0
    assert message in done.stdout
