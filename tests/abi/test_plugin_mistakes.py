"""A plugin's mistake is an error that names it, never a crash or a wrong result."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from plugins import build
from support import started

import envpool2
from envpool2.testing import check_task

HERE = Path(__file__).parent


def loaded(name, tmp_path_factory):
    library = build(HERE / name, envpool2.get_include(), tmp_path_factory.mktemp("plugin"))
    envpool2.load_plugin(library)
    return library


@pytest.fixture(scope="session")
def careless(tmp_path_factory):
    return loaded("careless.c", tmp_path_factory)


@pytest.fixture(scope="session")
def misuse(tmp_path_factory):
    return loaded("misuse.cc", tmp_path_factory)


DECLARATIONS = {
    "rank 9": "observation has rank 9, expected 0 to 8",
    "negative rank": "has rank -1",
    "negative axis": "has an axis of length -2",
    "huge axis": "2 GB or more",
    "dtype": "unknown dtype 77",
    "null path": "null path among its observations",
    "null bounds": "has null bounds",
    "no bounds": "has 0 bounds",
    "too many bounds": "has 5 bounds",
    "crossed bounds": r"has the bounds 4e\+09 and 1e\+06",
    "nan bound": "has the bounds 0 and nan",
    "null observations": "null or negative list of observations",
    "negative count": "null or negative list of info fields",
    "twice": "declared twice",
    "leaf and branch": "'arm' is declared twice, or its path clashes",
    "tuple": "must count from #0",
    "empty action": "action has no elements",
    "int64 action": "must be discrete, float32 or float64",
    "fractional action": "is discrete, and has the bounds 0 and 0.5",
    "wide action": "beyond int32",
    "info dtype": "info field 'twice' has the unknown dtype",
    "no defaults": "no param_defaults",
    "negative state": "a state of -4 bytes",
    "null option": "invalid value for the option 'mistake'",
    "option type": "invalid value for the option 'mistake'",
    "silent refusal": "gave no cause",
    "endless message": "Careless-v0: x{1022}$",
    "no struct_size": "struct_size or item_size",
    "no item_size": "struct_size or item_size",
    "field outside": "'count' lies outside the snapshot",
    "access": "unknown access 9",
    "version": "state_version 65536",
    "no render": "no function render",
    "tile multiple": "tile_multiple 3, expected a power of two",
    "agents": "has 2 agents",
    "later release": "a feature of a later release: upgrade envpool2",
}


def test_wrong_declarations_are_refused_at_make(careless):
    for mistake, message in DECLARATIONS.items():
        with pytest.raises(ValueError, match=message):
            envpool2.make("Careless-v0", mistake=mistake)


def test_a_shorter_or_longer_extension_works(careless):
    check_task("Careless-v0")
    for mistake in ("", "earlier release", "later release, unused"):
        env = started("Careless-v0", 2, mistake=mistake)
        obs, info = env.set_fields({"count": [3, 4]})
        assert (obs.tolist(), info["twice"].tolist()) == ([[3], [4]], [6, 8])


@pytest.mark.parametrize("seed", [None, [None, 1, 2]], ids=str)
def test_a_task_without_chance_conforms_without_a_seed(careless, seed):
    check_task("Careless-v0", seed=seed)


def test_wrong_families_are_refused_at_loading(careless, tmp_path, monkeypatch):
    for mistake, message in {
        "null tasks": "has no list of tasks",
        "null task": "is null, or has no id",
        "null id": "is null, or has no id",
        "null advance": "Careless-v0 has no function advance",
    }.items():
        monkeypatch.setenv("CARELESS_MISTAKE", mistake)
        with pytest.raises(ImportError, match=message):
            envpool2.load_plugin(shutil.copy(careless, tmp_path / f"{mistake}.so"))


def test_a_wrong_report_of_a_failure_fails_envs_of_the_call_alone(careless):
    for mistake, message in {
        "slot too high": r"env 2 failed: lost \(the task named slot 1073741824, which is not in",
        "slot too low": "env 2 failed: lost .*-2147483648",
        "null message": "env 2 failed: the task gave no cause",
    }.items():
        env = started("Careless-v0", 4, mistake=mistake)
        with pytest.raises(RuntimeError, match=message):
            env.step([0], env_id=[2])
        assert env.get_fields(["count"], env_id=[0, 1, 3])["count"].tolist() == [0, 0, 0]
        assert env.reset()[0].shape == (4, 1)


def test_columns_refuses_a_spec_that_its_rules_do_not_fit(misuse):
    for mistake, message in {
        "small observation": "one float32 observation of kObserved = 2 elements",
        "float64": "one float32 observation",
        "discrete action": "fits its type Action, float32",
        "wide action": "one action of one element",
        "info": "no info",
        "no param": "for each of the 1 members of Params",
        "shaped reward": "no ShapesReward",
        "tile multiple": "no TileMultiple",
    }.items():
        with pytest.raises(ValueError, match=message):
            envpool2.make_spec("Drift-v0", mistake=mistake)


def test_an_adapter_that_derives_from_columns_may_write_more(misuse):
    assert envpool2.make("DriftWithHeight-v0", mistake="info").reset()[1]["height"] == 7


def test_an_exception_in_columns_fails_its_envs_and_the_pool_goes_on(misuse):
    env = started("Drift-v0", 11)
    with pytest.raises(RuntimeError, match=r"^env 3 failed: no start; a failed env needs a reset"):
        env.reset(env_id=[3], options={"throws": 1})
    assert env.step([[0.5]], env_id=[4])[0].tolist() == [[0.5, 0]]

    env = started("Drift-v0", 11, mistake="advance throws")
    with pytest.raises(RuntimeError, match="env 0 failed: no step"):
        env.step(np.zeros((11, 1)))
    assert not env.reset()[0].any()


def test_a_row_checks_the_type_and_the_index_of_a_field(misuse):
    for mistake, message in {
        "float action": r"Row::Field\(0\) is given the wrong type: the field holds 1 of int32",
        "int64 action": "holds 1 of int32",
        "double observation": "holds 2 of float32",
        "large struct": "holds 2 of float32",
        "index": r"Row::Field\(2\) is out of range: the row has 2 fields",
        "negative index": r"Row::Field\(-1\) is out of range",
    }.items():
        with pytest.raises(RuntimeError, match=message):
            started("Sloppy-v0", 1, mistake=mistake).step([1])


def test_a_field_that_observe_leaves_alone_is_zero(misuse):
    env = started("Sloppy-v0", 8)
    # The first step fills the memory that later steps are given again.
    assert (env.step([1] * 8)[4]["forgotten"] == -1).all()
    for _ in range(4):
        obs, reward, _, _, info = env.step([1] * 8)
        assert (obs[0].tolist(), reward[0], info["forgotten"].any()) == ([1, 2], 1, False)
        del info


def test_a_snapshot_whose_size_changes_is_an_error(misuse):
    for mistake in ("growing snapshot", "shrinking snapshot"):
        env = started("Sloppy-v0", 1, mistake=mistake)
        env.step([0])
        with pytest.raises(RuntimeError, match="the same sizes in every state"):
            env.get_state()
