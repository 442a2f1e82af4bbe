from pathlib import Path

import pytest
from support import compile_library

import envpool2


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    source = Path(__file__).with_name("garden.cc")
    library = compile_library(tmp_path_factory.mktemp("plugin") / "garden.so", source)
    envpool2.load_plugin(library)
    return library
