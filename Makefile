# Each target does its own set-up, in .venv and build/.
PYTHON ?= python3
BIN := .venv/bin
export ENVPOOL2_WERROR ?= 1
PIP := $(BIN)/python -m pip install --quiet
PYTEST := -m pytest -q -n auto --maxprocesses 8 --dist worksteal
BUILD := PATH="build/tools/bin:$$PATH" PYTHONPATH=build/tools \
    $(BIN)/python setup.py --quiet build_ext --inplace
CXX_FILES = $(shell find envpool2 tests benchmarks examples third_party -name '*.cc' -o -name '*.h')

.PHONY: demo test build lint format benchmark test-oldest test-installed test-native clean

demo: build/tools/installed .venv/examples.installed
	ENVPOOL2_FAMILIES=classic_control $(BUILD)
	$(BIN)/python examples/ppo.py

test: lint build build/old-gym/installed
	$(BIN)/python $(PYTEST)

# Compiles what has changed, next to the Python sources.
build: build/tools/installed
	$(BUILD)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: .venv/dev.installed
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CXX_FILES)

benchmark: build .venv/dev.installed
	$(BIN)/python -m benchmarks.run $(FLAGS)

# The same build, on the oldest JAX and Gymnasium that are supported.
test-oldest: build .venv/dev.installed build/oldest/installed
	PYTHONPATH=$(CURDIR)/build/oldest $(BIN)/python $(PYTEST) tests/xla tests/host/test_facade.py

# A wheel built from the source distribution, on the newest JAX.
test-installed: export ENVPOOL2_FAMILIES ?= classic_control
test-installed:
	rm -rf build/dist build/installed
	$$($(PYTHON) tools/newer_python.py) -m venv build/installed
	build/installed/bin/pip install --quiet build pytest pytest-timeout pytest-xdist flatbuffers
	build/installed/bin/python -P -m build --quiet --outdir build/dist
	build/installed/bin/pip install --quiet build/dist/*.whl
	build/installed/bin/python -P $(PYTEST) -m 'not gpu' tests/installed tests/xla

# Needs micromamba, and GoogleTest from the system (Debian: libgtest-dev).
BAZEL := JAVA_HOME=$(CURDIR)/build/bazel/lib/jvm build/bazel/bin/bazel
SANITIZED := build/sanitized
test-native: build/bazel/bin/bazel build/tools/installed .venv/dev.installed
	$(BAZEL) test --config=tsan //tests/native/...
	$(BAZEL) test --config=asan //...
	rm -rf $(SANITIZED) && mkdir $(SANITIZED)
	find envpool2 -name '*.py' | xargs cp --parents -t $(SANITIZED)
	cp build/bazel-bin/envpool2/bindings/_core.so $(SANITIZED)/envpool2
	cd build/bazel-bin && cp --parents envpool2/envs/*/libbaseline.so $(CURDIR)/$(SANITIZED)
	$(BAZEL) shutdown
	LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=$(CURDIR)/$(SANITIZED) \
	    $(BIN)/python -P $(PYTEST) --capture=sys tests/faults/test_state_loader.py

build/bazel/bin/bazel: .bazelversion
	rm -rf build/bazel
	micromamba create --yes --quiet --prefix $(CURDIR)/build/bazel -c conda-forge bazel=$$(cat $<)
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -c 'import os, site; open(site.getsitepackages()[0] + "/envpool2.pth", "w").write(os.getcwd())'

# The package's dependencies and those of one extra, without building the package.
.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(PIP) -r $@.txt
	touch $@

# Packages that are kept apart from the venv, which has other versions of them.
build/%/installed: pyproject.toml | $(BIN)/python
	rm -rf $(@D) && mkdir -p $(@D)
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(PIP) --no-deps --target $(@D) -r $@.txt
	touch $@

clean:
	rm -rf build .venv *.egg-info
	find envpool2 \( -name '*.so' -o -name tasks.json \) -delete
