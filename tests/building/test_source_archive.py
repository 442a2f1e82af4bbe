"""The fetcher of third-party sources, against an index in a local folder."""

import base64
import functools
import hashlib
import http.server
import io
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tarfile
import threading

import pytest
import uv
from support import ROOT

from tools.source_archive import source_folder
from tools.unified_diff import PatchError, apply_patch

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
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV"))]:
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
    with pytest.raises(
        SystemExit, match=r"(?s)toy-lib 1\.0: .*/index: it lists no such.*set ENVPOOL2_TOY_ARCHIVE"
    ):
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


@pytest.fixture
def private_index(project):
    """The URL of the project's index, on a server that wants the password "p@ss" of "me"."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}":
                super().do_GET()
            else:
                self.send_error(401)

    handler = functools.partial(Handler, directory=project.index)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def with_password(url, password="p%40ss"):
    return url.replace("://", f"://me:{password}@")


def test_uses_the_credentials_in_a_url_and_never_prints_them(project, private_index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", with_password(private_index, "wrong-secret"))
    with pytest.raises(SystemExit, match=f"{private_index}: .*refuses access") as failure:
        project.fetch()
    assert "wrong-secret" not in str(failure.value)
    monkeypatch.setenv("PIP_INDEX_URL", with_password(private_index))
    assert (project.fetch() / "src/a.cc").exists()


def test_an_index_that_is_down_does_not_hide_another(project, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        assert (project.fetch() / "src/a.cc").exists()


# A build backend that fetches, in the process that the installer starts, and then gives up.
BACKEND = """
import sys
sys.path += {paths!r}
def get_requires_for_build_wheel(config_settings=None):
    from tools.source_archive import source_folder
    source_folder("toy")
    raise SystemExit("fetched, and that is all")
"""
NAMED_INDEX = '[[index]]\nname = "our-own"\nurl = "{url}"\ndefault = true\n'
CREDENTIALS = {"UV_INDEX_OUR_OWN_USERNAME": "me", "UV_INDEX_OUR_OWN_PASSWORD": "p@ss"}


@pytest.mark.parametrize(
    ("command", "variables", "files"),
    [
        ("pip --index-url {login}", {}, {}),
        ("pip --no-index -f ../index/toy-lib", {}, {}),
        (
            "pip",
            {"PIP_CONFIG_FILE": "{cwd}/pip.conf"},
            {"pip.conf": "[global]\nfind-links={links}"},
        ),
        ("pip", {"PIP_INDEX_URL": "{login}", "PIP_QUIET": "1"}, {}),
        ("uv --default-index {login}", {}, {}),
        ("uv --index=our-own={url}", CREDENTIALS, {}),
        ("uv", {"UV_DEFAULT_INDEX": "{login}"}, {}),
        ("uv", {"UV_FIND_LINKS": "{links}"}, {}),
        ("uv", CREDENTIALS, {"uv.toml": NAMED_INDEX}),
        ("uv", {}, {"pyproject.toml": '[tool.uv.pip]\nfind-links = ["../index/toy-lib"]'}),
        ("uv", {}, {"config/uv/uv.toml": 'index-url = "{login}"'}),
    ],
)
def test_a_build_follows_its_installer(project, private_index, command, variables, files):
    shutil.copytree(ROOT / "tools", project.root / "tools")
    (project.root / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    # The build's requirements come from this environment, so that the test needs no other index.
    site = sysconfig.get_path("purelib")
    (project.root / "backend.py").write_text(BACKEND.format(paths=[site]))
    cwd = project.root / "elsewhere"
    (cwd / "config/uv").mkdir(parents=True)
    words = {
        "url": private_index,
        "login": with_password(private_index),
        "links": project.archive.parent,
        "cwd": cwd,
    }
    for name, text in files.items():
        (cwd / name).write_text(text.format(**words))
    name, *options = command.format(**words).split()
    installer = {
        "pip": [sys.executable, "-m", "pip", "install"],
        "uv": [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--no-cache"],
    }[name]
    done = subprocess.run(
        [*installer, "--no-deps", "--target=target", *options, str(project.root)],
        cwd=cwd,
        env=os.environ
        # Where a build that missed the setting would look, and fail.
        | {"PIP_INDEX_URL": cwd.as_uri(), "XDG_CONFIG_HOME": str(cwd / "config")}
        | ({"PYTHONPATH": site} if name == "uv" else {})
        | {variable: value.format(**words) for variable, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "fetched, and that is all" in done.stdout, done.stdout
    assert (project.root / "build/third_party/toy/src/a.cc").exists()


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
