"""A folder for each family of envs, with the tests that it alone needs and these modules.

cases.py    REFERENCE_IDS, the ids that its reference has, and `parity_cases(task_id)`
samples.py  TASKS, a few ids for the tests that are too slow to run on all, and PICTURED, the
            ids in the README's gallery with the steps before their frames. It may have
            MULTI_AGENT_TASKS, the same as TASKS for ids with several agents, and
            `conforms_quickly(task_id)`, false for ids whose conformance runs only with -m long
compat.py   COMPARISON, if the family has EnvPool ids that need more than the default one
"""

import importlib
import importlib.util

from envpool2._registry.families import built_in_families

BUILT = {family.folder.name: family for family in built_in_families() if family.is_built()}


def module_of(family, name):
    return importlib.import_module(f"{__name__}.{family}.{name}")


def has_module(family, name):
    return importlib.util.find_spec(f"{__name__}.{family}.{name}") is not None
