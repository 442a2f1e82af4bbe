"""What the package's layout promises, beyond the contracts of import-linter."""

import graphlib
import json

import grimp
import pytest
from support import run_script


def test_no_module_imports_itself_through_others():
    """import-linter misses a cycle that runs through a package's own __init__.py."""
    graph = grimp.build_graph("envpool2", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "envpool2._xla.functions" in imports["envpool2._host.vector_env"]  # A lazy import.
    graphlib.TopologicalSorter(imports).prepare()  # Raises CycleError, which lists the cycle.


@pytest.mark.parametrize("has_module", [False, True])
def test_a_new_family_has_envpool_ids_only_with_a_compat_module(tmp_path, has_module):
    folder = tmp_path / "newcomer"
    folder.mkdir()
    (folder / "__init__.py").write_text(
        "from pathlib import Path\n"
        "from envpool2._spec.family import Family\n"
        "FAMILY = Family(Path(__file__).parent)"
    )
    (folder / "tasks.json").write_text(json.dumps({"Newcomer-v0": {}}))
    if has_module:
        (folder / "compat.py").write_text(
            "from envpool2._spec.translation import Translation as TRANSLATION"
        )
    run_script(
        f"""
        import envpool2.compat, envpool2.envs
        envpool2.envs.__path__.append({str(tmp_path)!r})
        envpool2._registry.families.built_in_families.cache_clear()
        assert "Newcomer-v0" in envpool2.list_all_envs()
        assert ("Newcomer-v0" in envpool2.compat.list_all_envs()) is {has_module}
        """
    )
