"""What writes the figures into the benchmark page and the README, and names the machine."""

import dataclasses
import shutil

import pytest
from support import ROOT

from benchmarks import page, report, suites

RACE = page.Figure(
    suite="arms",
    title="Reach",
    unit="steps/s",
    values={"envpool2": 17_031.4, "Rival": 5000},
    ratios={"Rival": 3.4063},
    turns="7 of 0.25 s",
    machine="Mine",
)


def like_race(**changes):
    return dataclasses.replace(RACE, **changes)


def blocks(names, figures):
    """What a page with those blocks has in each."""
    text = "".join(f"<!-- figures: {name} -->\nold\n<!-- end -->" for name in names)
    parts = page.filled(text, figures).split("<!-- end -->")[:-1]
    return [part.partition("\n")[2].strip() for part in parts]


@pytest.mark.parametrize("name", page.PAGES)
def test_the_published_figures_are_the_kept_ones(name):
    """If this fails, run `python -m benchmarks.page`."""
    text = (ROOT / name).read_text()
    assert page.filled(text, page.kept_figures()) == text != page.filled(text, [])


def test_the_page_has_each_kept_figure_once_and_no_block_of_an_unknown_suite():
    text = (ROOT / page.PAGES[0]).read_text()
    titles = [each.title.replace("|", "&#124;") for each in page.kept_figures()]
    assert [title for title in titles if text.count(f"\n| {title} |") != 1] == []
    named = {line.split()[2] for line in text.splitlines() if line.startswith("<!-- figures")}
    assert named - set(suites.NAMES) == {"setup", "other"}


def test_one_machine_and_one_setting_of_turns_are_named_once_and_have_no_column():
    memory = like_race(title="Size", unit="MB", values={"envpool2": 3, "Rival": 784}, turns="3")
    setup, table = blocks(["setup", "arms"], [RACE, memory])
    assert setup == "- Machine: Mine.\n- Turns: 7 of 0.25 s for each contender."
    assert table.splitlines() == [
        "| Case | Measured | Beside it |",
        "|---|---|---|",
        "| Reach | 17,000 steps/s | 3.41 times *Rival* |",
        "| Size | 3.00 MB | *Rival*: 784 MB |",
    ]


def test_the_rows_of_another_machine_or_of_other_turns_say_so():
    figures = [
        like_race(title="Both", machine="Yours", turns="3 of 1 s"),
        like_race(title="Longer", turns="61 of 1 s"),
        RACE,
        like_race(suite="legs"),
    ]
    setup, arms, legs = blocks(["setup", "arms", "legs"], figures)
    assert setup.splitlines() == [
        "- Machine: Mine.",
        "- Turns: 7 of 0.25 s for each contender.",
        "- Machine 2, for the rows that name it: Yours.",
    ]
    last_cells = [row.split("|")[-2].strip() for row in arms.splitlines()]
    assert last_cells == [
        "Other setup",
        "---",
        "machine 2, turns: 3 of 1 s",
        "turns: 61 of 1 s",
        "",
    ]
    assert "Other setup" not in legs


def test_a_pattern_takes_cases_from_its_suite_and_a_suite_without_a_block_gets_a_heading():
    figures = [RACE, like_race(title="A/B team"), like_race(suite="legs", title="A/B team too")]
    names = ["arms", "arms /A/B|C/", "eyes", "other suites"]
    rest, chosen, empty, unplaced = blocks(names, figures)
    assert "Reach" in rest and "team" not in rest
    assert "| A/B team |" in chosen and "Reach" not in chosen and "too" not in chosen
    assert empty == "These have no figures yet."
    assert unplaced.startswith("## `legs`") and "too" in unplaced and "arms" not in unplaced


def test_a_lone_value_has_no_column_beside_it_and_a_bar_does_not_split_its_title():
    lone = like_race(title="Humanoid 9|8", unit="x", values={"simd": 7.649}, ratios={})
    (table,) = blocks(["arms"], [lone])
    assert table.splitlines()[::2] == [
        "| Case | Measured |",
        "| Humanoid 9&#124;8 | *simd*: 7.65 times |",
    ]


def test_values_have_three_significant_digits():
    values = [0.09124, 0.9996, 12.04, 99.96, 16_505.1, 999_600, 2.237e6, 149.4e6]
    shown = ["0.0912", "1.00", "12.0", "100", "16,500", "1.00 M", "2.24 M", "149 M"]
    assert [page.three_digits(value) for value in values] == shown


def test_new_figures_replace_their_cases_or_their_suites(tmp_path):
    for name in (page.KEPT, *page.PAGES):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    title, ratios = "CartPole-v1, 4,096 envs, scan", {"EnvPool": 3.5, "gymnax": 2}
    fresh = like_race(suite="classic_control", title=title, ratios=ratios)

    def published(whole_suites):
        page.publish([fresh], whole_suites, tmp_path)
        return [(tmp_path / name).read_text() for name in page.PAGES]

    benchmarks, readme = published(())
    beside = "3.50 times *EnvPool*, 2.00 times *gymnax*"
    assert f"| {title} | 17,000 steps/s | {beside} | machine " in benchmarks
    assert benchmarks.count(f"| {title} |") == benchmarks.count("Mine") == 1
    assert f"| 17,000 | {beside} |" in readme and "Measured on: Mine; and " in readme
    assert "Acrobot-v1, 4,096 envs" in benchmarks

    benchmarks, _ = published(["classic_control"])
    assert "Acrobot-v1, 4,096 envs" not in benchmarks and "Taxi-v4, 4,096 envs" in benchmarks


def test_a_processor_is_named_so_that_a_reader_can_tell_it():
    first = "cpu family\t: 23\nmodel\t\t: 1\nmodel name\t: AMD EPYC\ncpu MHz\t\t: 1996.248\n"
    virtual = f"{first}flags\t\t: sse2 hypervisor avx2\n\ncpu MHz\t\t: 800\n"
    assert report.processor(virtual, 2) == (
        "AMD EPYC (Zen 1, family 23, model 1, 2.0 GHz, AVX2), 2 virtual cores"
    )
    real = "cpu family : 6\nmodel : 85\nmodel name : Xeon\ncpu MHz : 800\nflags : avx2 avx512f\n"
    assert report.processor(real, 1, 3700) == "Xeon (family 6, model 85, 3.7 GHz, AVX-512), 1 core"
    assert report.processor("Features\t: fp asimd\n", 4).endswith(" (Neon), 4 cores")
