"""MkDocs hooks that make the site from pages that are written to be read as plain Markdown.

The site has the layout of the repository, so the pages' links work as they are. A source file or
a folder that a page links to gets a page that shows it. The navigation is that of docs/index.md.
"""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
_CONTENTS = "docs/index.md"
_LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+(?=[)#])")
_SERVED_AS_THEY_ARE = (".md", ".gif", ".jpg", ".png", ".svg")

# Each entry maps a title to a page, or to a list of entries. A page alone has its own title.
Navigation = list[str | dict[str, Any]]


def navigation(root: Path = ROOT) -> Navigation:
    """A page that the contents do not list joins the section with most of its neighbours."""
    sections: dict[str, Navigation] = {}
    section_of: dict[Path, str] = {}
    for part in re.split(r"^## ", (root / _CONTENTS).read_text(), flags=re.MULTILINE)[1:]:
        section = part.partition("\n")[0]
        for title, link in re.findall(r"^- \[(.+?)\]\((.+?)\)", part, re.MULTILINE):
            page = _resolved(_CONTENTS, link)
            sections.setdefault(section, []).append({title: page})
            section_of[Path(page)] = section
    pages = {path.relative_to(root) for path in root.glob("docs/**/*.md")}
    for path in sorted(pages - {Path(_CONTENTS), *section_of}):
        near = Counter(name for other, name in section_of.items() if other.parent == path.parent)
        sections.setdefault(max(near, key=near.__getitem__, default="More"), []).append(str(path))
    home: Navigation = [{"Home": "README.md"}, _CONTENTS]
    return home + [{name: entries} for name, entries in sections.items()]


def on_config(config: MkDocsConfig) -> None:
    config.nav = navigation()


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    waiting = ["README.md", *(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
    found: dict[str, File] = {}
    while waiting:
        path = waiting.pop()
        # MkDocs itself reports a link to something that does not exist.
        if path not in found and (ROOT / path).exists():
            found[path] = _file(path, config)
            if path.endswith(".md"):
                links = _LINK.findall((ROOT / path).read_text())
                waiting += [_resolved(path, link) for link in links]
    return Files([*of_theme, *found.values()])


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    def to_page(link: re.Match[str]) -> str:
        is_file = (ROOT / _resolved(page.file.src_uri, link[0])).exists()
        return _page_of(link[0]) if is_file else link[0]

    return _LINK.sub(to_page, markdown)


def _resolved(page: str, link: str) -> str:
    return os.path.normpath(Path(page).parent / link)


def _page_of(path: str) -> str:
    return path if path.endswith(_SERVED_AS_THEY_ARE) else f"{path.rstrip('/')}.md"


def _file(path: str, config: MkDocsConfig) -> File:
    # Navigation is complete by construction, so MkDocs need not list what it leaves out.
    file = File(
        _page_of(path),
        str(ROOT),
        config.site_dir,
        config.use_directory_urls,
        inclusion=InclusionLevel.NOT_IN_NAV,
    )
    if file.src_uri != path:
        file.content_string = _listing(path)
    return file


def _listing(path: str) -> str:
    source = ROOT / path
    if source.is_dir():
        text = "\n".join(sorted(each.name for each in source.glob("[!_.]*")))
    else:
        text = source.read_text()
    language = {".py": "python", ".cc": "cpp", ".h": "cpp"}.get(source.suffix, "text")
    return f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n\n````{language}\n{text}\n````\n"
