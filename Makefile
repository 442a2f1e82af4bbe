# Each target does its own set-up, in $(VENV) and build/.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export ENVPOOL2_WERROR ?= 1
PIP := $(BIN)/python -m pip install --quiet
CXX_FILES = $(shell find envpool2 tests benchmarks examples -name '*.cc' -o -name '*.h')

.PHONY: demo test build lint format test-oldest test-installed test-native benchmark clean

demo: build $(VENV)/examples.installed
	$(BIN)/python examples/ppo.py

test: build lint
	$(BIN)/python -m pytest -q

# Compiles what has changed, next to the Python sources.
build: build/tools/installed
	PYTHONPATH=build/tools $(BIN)/python setup.py --quiet build_ext --inplace

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: $(VENV)/dev.installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CXX_FILES)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -c 'import os, site; open(site.getsitepackages()[0] + "/envpool2.pth", "w").write(os.getcwd())'

# The package's dependencies and those of one extra, without building the package.
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(PIP) -r $@.txt
	touch $@

# Kept apart from the venv, whose jaxlib is another version.
build/tools/installed build/oldest/installed: build/%/installed: pyproject.toml | $(BIN)/python
	rm -rf $(@D) && mkdir -p $(@D)
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(PIP) --no-deps --target $(@D) -r $@.txt
	touch $@

clean:
	rm -rf build $(VENV) *.egg-info
	find envpool2 -name '*.so' -delete
