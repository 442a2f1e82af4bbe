"""The hooks that make the site. `make docs` builds the site itself."""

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
