"""What writes the site and the benchmark page. `make docs` builds the site itself."""

import dataclasses
import shutil

import pytest
from support import ROOT

from benchmarks import page
from tools import docs_site


def test_a_page_that_the_contents_do_not_list_joins_its_neighbours(tmp_path):
    for name in ("guide/a", "guide/b", "guide/c", "guide/new", "odd/new"):
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"docs/{name}.md").touch()
    contents = "## Start\n- [A](guide/a.md): first\n## Guides\n- [B](guide/b.md)\n- [C](guide/c.md)"
    (tmp_path / "docs/index.md").write_text(contents)
    assert docs_site.navigation(tmp_path)[2:] == [
        {"Start": [{"A": "docs/guide/a.md"}]},
        {"Guides": [{"B": "docs/guide/b.md"}, {"C": "docs/guide/c.md"}, "docs/guide/new.md"]},
        {"More": ["docs/odd/new.md"]},
    ]


@pytest.mark.parametrize("name", page.PAGES)
def test_the_published_figures_are_the_kept_ones(name):
    """If this fails, run `python -m benchmarks.page`."""
    text = (ROOT / name).read_text()
    assert page.filled(text, page.kept_figures()) == text != page.filled(text, [])


def test_new_figures_replace_their_cases_or_their_suites(tmp_path):
    for name in (page.KEPT, *page.PAGES):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    title, values = "CartPole-v1, 4,096 envs, scan", {"envpool2": 7e6, "EnvPool": 2e6}
    fresh = page.Figure("classic_control", title, "steps/s", values, {"EnvPool": 3.5}, "3", "Mine")

    def published(figures, whole_suites):
        page.publish(figures, whole_suites, tmp_path)
        return [(tmp_path / name).read_text() for name in page.PAGES]

    benchmarks, readme = published([fresh], ())
    assert f"| {title} | *envpool2*: 7 M steps/s | 3.5 times *EnvPool* | 3 |" in benchmarks
    assert benchmarks.count(f"| {title} |") == benchmarks.count("Mine") == 1
    assert "| 7 M | 3.5 |" in readme and "Acrobot-v1, 4,096 envs" in benchmarks

    unplaced = dataclasses.replace(fresh, suite="novel", title="A new case")
    benchmarks, _ = published([fresh, unplaced], ["classic_control"])
    assert "Acrobot-v1, 4,096 envs" not in benchmarks and "Taxi-v4, 4,096 envs" in benchmarks
    assert "| A new case |" in benchmarks.partition("### `novel`")[2]
