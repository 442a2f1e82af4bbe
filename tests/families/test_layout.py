"""A family is one folder of the package, one of the tests, a page and a row of the README."""

import re

import pytest
from support import ROOT, TESTS

import families

NAMES = sorted(marker.parent.name for marker in ROOT.glob("envpool2/envs/*/__init__.py"))


@pytest.mark.parametrize("family", NAMES)
def test_a_family_has_its_tests_and_its_page(family):
    for name in ("__init__.py", "cases.py", "samples.py"):
        assert (TESTS / "families" / family / name).is_file()
    assert (ROOT / f"docs/envs/{family}.md").is_file()


def test_the_readme_has_a_row_for_each_family():
    row = r"^\| \[[^]]+\]\(docs/envs/(\w+)\.md\) \|"
    assert sorted(re.findall(row, (ROOT / "README.md").read_text(), re.MULTILINE)) == NAMES


def test_no_tests_and_no_page_outlive_their_family():
    assert sorted(each.parent.name for each in TESTS.glob("families/*/__init__.py")) == NAMES
    assert sorted(page.stem for page in ROOT.glob("docs/envs/*.md")) == NAMES


@pytest.mark.parametrize("family", families.BUILT)
def test_a_familys_samples_are_its_own_tasks(family):
    samples = families.module_of(family, "samples")
    built = families.BUILT[family]
    for chosen, ids in [
        (samples.TASKS, built.task_ids()),
        (getattr(samples, "MULTI_AGENT_TASKS", []), built.multi_agent_ids()),
    ]:
        assert bool(chosen) == bool(ids)
        assert set(chosen) <= set(ids)
    assert set(samples.PICTURED) <= set(built.all_ids())
