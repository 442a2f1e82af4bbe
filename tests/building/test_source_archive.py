"""The fetcher of third-party sources, against an index in a local folder."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))
from tools.source_archive import source_folder  # noqa: E402
from tools.unified_diff import PatchError, apply_patch  # noqa: E402

PATCH = """Why the patch exists.

--- a/src/a.cc
+++ b/src/a.cc
@@ -1,2 +1,2 @@
 one
-two
+{}
"""


class Project:
    def __init__(self, root):
        self.root = root
        self.index = root / "index"
        self.archive = self.index / "toy-lib" / "toy_lib-1.0.tar.gz"
        self.pins = root / "third_party" / "toy"
        self.archive.parent.mkdir(parents=True)
        self.pins.mkdir(parents=True)
        files = {
            "setup.py": f"open({str(root / 'build_ran')!r}, 'w')",
            "src/a.cc": "one\ntwo\n",
            "src/b.cc": "three\n",
            "src_other/c.cc": "",
        }
        with tarfile.open(self.archive, "w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(f"toy_lib-1.0/{name}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        link = f'<!DOCTYPE html><a href="{self.archive.name}">{self.archive.name}</a>'
        self.archive.with_name("index.html").write_text(link)
        self.pin(hashlib.sha256(self.archive.read_bytes()).hexdigest())

    def pin(self, sha256):
        (self.pins / "pin.toml").write_text(
            f'package = "toy-lib"\nversion = "1.0"\nsha256 = "{sha256}"\npaths = ["src"]\n'
        )

    def fetch(self, build="build"):
        return source_folder("toy", self.root / build, self.pins.parent)


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", project.index.as_uri())
    monkeypatch.setenv("ENVPOOL2_ARCHIVE_CACHE", str(tmp_path / "cache"))
    return project


def test_fetches_the_wanted_files_without_building_and_caches_them(project):
    folder = project.fetch()
    assert sorted(path.name for path in folder.rglob("*")) == ["a.cc", "b.cc", "src"]
    assert not (project.root / "build_ran").exists()
    shutil.rmtree(project.index)
    assert (project.fetch("another") / "src/b.cc").read_text() == "three\n"


def test_honours_find_links_and_replaces_a_damaged_cache(project, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(project.archive.parent))
    cached = project.root / "cache" / "toy-lib-1.0.tar.gz"
    cached.parent.mkdir()
    cached.write_text("torn")
    project.fetch()
    assert cached.read_bytes() == project.archive.read_bytes()


def test_a_failure_names_the_variable_and_the_variable_works(project, monkeypatch):
    local = shutil.move(project.archive, project.root)
    shutil.rmtree(project.archive.parent)
    with pytest.raises(SystemExit, match=r"(?s)toy-lib 1\.0: pip said.*set ENVPOOL2_TOY_ARCHIVE"):
        project.fetch()
    monkeypatch.setenv("ENVPOOL2_TOY_ARCHIVE", "missing.tar.gz")
    with pytest.raises(SystemExit, match=r"missing\.tar\.gz.* is not a file"):
        project.fetch()
    monkeypatch.setenv("ENVPOOL2_TOY_ARCHIVE", local)
    assert (project.fetch() / "src/a.cc").exists()


@pytest.mark.parametrize("local", [False, True])
def test_refuses_another_checksum(project, monkeypatch, local):
    if local:
        monkeypatch.setenv("ENVPOOL2_TOY_ARCHIVE", str(project.archive))
    project.pin("0" * 64)
    with pytest.raises(SystemExit, match="has the SHA-256"):
        project.fetch()
    assert not (project.root / "cache").exists()


def test_a_new_patch_rewrites_only_the_files_it_changes(project, monkeypatch):
    monkeypatch.setenv("ENVPOOL2_TOY_ARCHIVE", str(project.archive))
    (project.pins / "1.patch").write_text(PATCH.format("2"))
    folder = project.fetch()
    os.utime(folder / "src/b.cc", (5, 5))
    (project.pins / "1.patch").write_text(PATCH.format("II"))
    assert (project.fetch() / "src/a.cc").read_text() == "one\nII\n"
    assert (folder / "src/b.cc").stat().st_mtime == 5
    (project.pins / "2.patch").write_text(PATCH.format("2"))
    with pytest.raises(SystemExit, match=r"2\.patch does not apply: src/a\.cc differs"):
        project.fetch()


def test_runs_as_a_script_inside_an_isolated_build(project):
    shutil.copytree(ROOT / "tools", project.root / "tools")
    (project.root / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    (project.root / "backend.py").write_text(
        "import importlib.util, subprocess, sys\n"
        "def get_requires_for_build_wheel(config_settings=None):\n"
        "    assert importlib.util.find_spec('pytest') is None\n"
        "    script = [sys.executable, 'tools/source_archive.py', 'toy']\n"
        "    subprocess.run(script, stdout=open('printed', 'w'), check=True)\n"
        "    raise SystemExit('fetched, and that is all')\n"
    )
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "."]
    result = subprocess.run(pip, cwd=project.root, capture_output=True, text=True)
    assert "fetched, and that is all" in result.stdout + result.stderr
    assert Path((project.root / "printed").read_text().strip(), "src/a.cc").exists()


def test_patches_add_delete_and_keep_line_endings():
    files = {"gone": b"x\n", "dos": b"a\r\n-- b\r\nc"}
    apply_patch(
        b"--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+made\n"
        b"--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
        b"--- a/dos\t2020\n+++ b/dos\t2021\n@@ -2,2 +2,2 @@\n--- b\r\n+++ b\r\n"
        b" c\n\\ No newline at end of file\n",
        files,
    )
    assert files == {"new": b"made\n", "dos": b"a\r\n++ b\r\nc"}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [("prose\n", "changes no file"), (PATCH[:-4], "ends inside"), (PATCH, "there is no src/a.cc")],
)
def test_a_broken_patch_is_refused(patch, cause):
    files = {} if "there is no" in cause else {"src/a.cc": b"one\ntwo\n"}
    with pytest.raises(PatchError, match=cause):
        apply_patch(patch.encode(), files)
