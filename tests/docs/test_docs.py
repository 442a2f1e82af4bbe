"""The code blocks of the README and the docs. Those of one page run in order, in one process.

released/pages/ holds the Python blocks of the first release's pages, which must keep running.
"""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from support import RELEASED, ROOT, TESTS, compile_library

from tools.requirements import EXTRAS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def compile_as_the_guide_says(folder):
    (command,) = blocks(ROOT / "docs/guide/custom-envs.md", "sh")
    shutil.copy(ROOT / "examples/corridor.cc", folder)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, check=True)


def compile_the_released_corridor(folder):
    compile_library(folder / "corridor.so", TESTS / "abi/v1/corridor.cc")


def script(source, compile_corridor, name):
    needs_torch = re.search(r"^(from|import) (torch|tianshou|stable_baselines3)", source, re.M)
    marks = [pytest.mark.torch] if needs_torch else []
    return pytest.param(source, compile_corridor, id=name, marks=marks)


def scripts():
    """Today's pages, and the released ones that are not the start of one of today's."""
    today = {page: "\n".join(blocks(page, "python")) for page in PAGES if blocks(page, "python")}
    for page, source in today.items():
        yield script(source, compile_as_the_guide_says, page.name)
    for page in sorted(RELEASED.glob("pages/*.py")):
        if not any(source.startswith(page.read_text()) for source in today.values()):
            yield script(page.read_text(), compile_the_released_corridor, f"released-{page.stem}")


class Runner:
    """The tests' end of program_runner.py."""

    def __init__(self):
        self._process = None

    def run(self, source, folder):
        """The program's exit status and output."""
        self._process = self._process or subprocess.Popen(
            [sys.executable, TESTS / "docs/program_runner.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        (folder / "page.py").write_text(source)
        try:
            print(folder / "page.py", file=self._process.stdin, flush=True)
            status = int(self._process.stdout.readline())
        except BaseException:  # After a timeout, the next program must not wait for this one.
            self.close()
            raise
        return status, (folder / "output.txt").read_text()

    def close(self):
        process, self._process = self._process, None
        if process:
            with process:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def runner():
    with contextlib.closing(Runner()) as runner:
        yield runner


def test_the_runner_reports_a_failure_and_keeps_programs_apart(runner, tmp_path):
    status, output = runner.run("import jax\njax.mark = 1\nassert False, 'it ran'", tmp_path)
    assert status == 1 and "AssertionError: it ran" in output
    at_exit = "import atexit, jax\natexit.register(print, hasattr(jax, 'mark'))"
    assert runner.run(at_exit, tmp_path) == (0, "False\n")


@pytest.mark.parametrize(("source", "compile_corridor"), list(scripts()))
def test_python_blocks_run(source, compile_corridor, runner, tmp_path):
    if "corridor.so" in source:
        compile_corridor(tmp_path)
    status, output = runner.run(source, tmp_path)
    assert status == 0, output


def commands_of(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


@each_page
def test_shell_blocks_run_or_name_what_exists(page, tmp_path):
    """Installs, builds and long runs have their own tests and targets."""
    for words in commands_of(page):
        if words[0] == "envpool2":
            quick = ["--seconds=0.005", "--steps=2"]
            subprocess.run([sys.executable, "-m", *words, *quick], cwd=tmp_path, check=True)
        elif words[0] == "make":
            subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
        for word in words:
            if word.startswith(("examples/", "tests/")):
                assert (ROOT / word).exists(), word
            if word.startswith(("benchmarks.", "envpool2.envs.")):
                assert (ROOT / f"{word.replace('.', os.sep)}.py").exists(), word
            if extras := re.match(r"(?:\.|envpool2)\[(.*)\]", word):
                assert set(extras[1].split(",")) <= set(EXTRAS), word


def anchors_of(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)$", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(ROOT.glob("third_party/*/*.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_contents_list_every_page():
    contents = ROOT / "docs/index.md"
    listed = re.findall(r"\]\(([^)#]+)", contents.read_text())
    unlisted = set(ROOT.glob("docs/**/*.md")) - {contents.parent / path for path in listed}
    assert unlisted == {contents}


def test_the_reference_has_every_variable_that_the_package_reads():
    paths = [*ROOT.glob("envpool2/**/*.py"), *ROOT.glob("tools/*.py")]
    sources = "".join(path.read_text() for path in paths)
    names = set(re.findall(r"\bENVPOOL2_[A-Z_]*[A-Z]\b", sources))
    page = (ROOT / "docs/reference/environment-variables.md").read_text()
    assert names and [name for name in names if f"`{name}`" not in page] == []
