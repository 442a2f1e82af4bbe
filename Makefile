# Each target does its own set-up, in .venv and build/.
PYTHON ?= python3
BIN := .venv/bin
export ENVPOOL2_WERROR ?= 1
# Python compiles only the modules that are used, and keeps them: the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE
PIP_INSTALL := -m pip install --quiet --no-compile
PYTEST := -m pytest -q -n auto --maxprocesses 8 --dist worksteal
# With ccache, the wheel of test-installed reuses the objects of the build in place.
CACHED_CXX := CXX="$(if $(findstring ccache,$(CXX)),,$(shell command -v ccache)) $(CXX)"
# -S hides the venv's packages, so that pip may install them while this runs.
BUILD := $(CACHED_CXX) PYTHONPATH=build/tools $(BIN)/python -S setup.py --quiet build_ext --inplace
# Asked for by name, a family whose sources cannot be fetched is an error, and is not left out.
ALL_FAMILIES := ENVPOOL2_FAMILIES="$${ENVPOOL2_FAMILIES:-all}"
# What a release shipped is kept as it was.
CXX_FILES = $(filter-out tests/abi/v1/% tests/docs/released/%, \
    $(shell find envpool2 tests benchmarks examples third_party -name '*.cc' -o -name '*.h'))

.PHONY: demo test test-with-torch opengl build lint format docs wheel benchmark test-oldest \
    test-installed test-clang test-arm test-native test-tsan test-asan downloads clean

demo: build/tools/installed .venv/examples.installed
	ENVPOOL2_FAMILIES=classic_control $(BUILD)
	$(BIN)/python examples/ppo.py

TEST_SETUP := opengl lint build build/old-gym/installed build/metaworld/installed
test: $(TEST_SETUP)
	$(BIN)/python $(PYTEST) --without-torch

# The same tests, and those that need PyTorch, whose download can be several gigabytes.
test-with-torch: $(TEST_SETUP) .venv/torch.installed
	$(BIN)/python $(PYTEST)

opengl:
	@$(PYTHON) tools/check_opengl.py

# Compiles what has changed, next to the Python sources.
build: build/tools/installed
	$(ALL_FAMILIES) $(BUILD)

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

docs: .venv/docs.installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build --strict

# A manylinux wheel in dist/, for this Python. MuJoCo's library comes from its own wheel. Last, the
# tutorial runs on the wheel, in a new venv and with no compiler on the PATH.
wheel: build/tools/installed .venv/wheel.installed
	rm -rf build/lib.* build/wheel dist/*.whl
	$(ALL_FAMILIES) $(CACHED_CXX) PYTHONPATH=build/tools $(BIN)/python -S -m pip wheel --verbose \
	    --no-deps --no-build-isolation --wheel-dir build/wheel .
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --exclude 'libmujoco.so.*' \
	    --wheel-dir dist build/wheel/*.whl
	$(BIN)/python -m venv build/wheel/venv
	build/wheel/venv/bin/python $(PIP_INSTALL) --only-binary :all: "$$(echo dist/*.whl)[render]"
	sed -n '/^```python/,/^```$$/{/^```/!p}' docs/tutorial.md > build/wheel/tutorial.py
	cd build/wheel && PATH=venv/bin PYTHONPATH= venv/bin/python tutorial.py

benchmark: build .venv/dev.installed
	$(BIN)/python -m benchmarks.run --publish $(FLAGS)

# The same build, on the oldest JAX and Gymnasium that are supported.
test-oldest: build .venv/dev.installed build/oldest/installed
	PYTHONPATH=$(CURDIR)/build/oldest $(BIN)/python $(PYTEST) tests/xla tests/host/test_facade.py

# A wheel built from the source distribution, on the newest JAX.
test-installed: export ENVPOOL2_FAMILIES ?= classic_control
test-installed: build/newest/installed
	rm -rf build/dist
	$(CACHED_CXX) build/newest/bin/python -P -m build --quiet --outdir build/dist
	build/newest/bin/python -m pip uninstall --quiet --yes envpool2
	build/newest/bin/python $(PIP_INSTALL) build/dist/*.whl
	build/newest/bin/python -P $(PYTEST) -m 'not gpu' tests/installed tests/xla

build/newest/installed: pyproject.toml
	rm -rf $(@D)
	$$($(PYTHON) tools/newer_python.py) -m venv $(@D)
	$(@D)/bin/python tools/requirements.py newest > $(@D)/requirements.txt
	$(@D)/bin/python $(PIP_INSTALL) -r $(@D)/requirements.txt
	touch $@

# Outside CI. They need Debian's libgtest-dev, and clang, or g++-aarch64-linux-gnu and qemu-user.
OTHER_COMPILER := $(CACHED_CXX) PYTHONPATH=build/tools $(BIN)/python -m tools.other_compiler
test-clang: build/tools/installed .venv/atari.installed
	$(OTHER_COMPILER) clang++

test-arm: build/tools/installed .venv/atari.installed
	$(OTHER_COMPILER) aarch64-linux-gnu-g++ qemu-aarch64 -L /usr/aarch64-linux-gnu

# Needs Bazel, which micromamba can install, and GoogleTest (Debian: libgtest-dev).
test-native: test-tsan test-asan

BAZEL ?= JAVA_HOME=$(CURDIR)/build/bazel/lib/jvm build/bazel/bin/bazel
BAZEL_BINARY := $(filter build/bazel/%,$(BAZEL))

# $(call sanitize,config,families,tests) runs the native tests, and then Python's tests on a copy of
# the package in which the core and those families are Bazel's sanitized libraries.
define sanitize
	$(BAZEL) test --config=$1 //tests/native/... //envpool2/bindings/... //envpool2/_subprocess/... \
	    $(addprefix //envpool2/envs:,$2); status=$$?; $(BAZEL) shutdown; exit $$status
	rm -rf build/$1 && mkdir build/$1
	find envpool2 -name '*.py' -o -path 'envpool2/include/*.h' | xargs cp --parents -t build/$1
	cp --parents $(2:%=envpool2/envs/%/tasks.json) build/$1
	cp build/bazel-bin/envpool2/bindings/_core.so build/$1/envpool2
	cd build/bazel-bin && cp --parents envpool2/_subprocess/libbaseline.so \
	    $(2:%=envpool2/envs/%/lib*.so) $(CURDIR)/build/$1
	LD_PRELOAD="$$(c++ -print-file-name=lib$1.so) $$(c++ -print-file-name=libstdc++.so)" \
	    ASAN_OPTIONS=detect_leaks=0 OPENBLAS_NUM_THREADS=1 \
	    TSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/native/tsan_suppressions.txt \
	    PYTHONPATH=$(CURDIR)/build/$1 $(BIN)/python -P $(PYTEST) --capture=sys \
	    -m 'not gpu and not long' tests/native $3
endef

# Those whose envs share more than constants: an engine, models, or workspaces.
TSAN_FAMILIES ?= box2d classic_control dmc metaworld mujoco
test-tsan: $(BAZEL_BINARY) build .venv/dev.installed
	$(call sanitize,tsan,$(TSAN_FAMILIES))

ASAN_FAMILIES ?= $(patsubst envpool2/envs/%/__init__.py,%,$(wildcard envpool2/envs/*/__init__.py))
ASAN_TESTS ?= tests/faults/test_state_loader.py tests/subprocess/test_python_envs.py \
    tests/xla/test_calls.py tests/xla/test_xla_faults.py tests/xla/test_cuda_stand_in.py
test-asan: $(BAZEL_BINARY) build .venv/dev.installed
	$(call sanitize,asan,$(ASAN_FAMILIES),$(ASAN_TESTS))

# All that the test targets fetch. `make -j2 build downloads` overlaps it with compiling.
downloads: build/tools/installed
	$(MAKE) -j1 .venv/dev.installed .venv/torch.installed build/old-gym/installed \
	    build/oldest/installed build/metaworld/installed build/newest/installed $(BAZEL_BINARY)

build/bazel/bin/bazel: .bazelversion
	rm -rf build/bazel
	micromamba create --yes --quiet --prefix $(CURDIR)/build/bazel -c conda-forge bazel=$$(cat $<)
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -c 'import os, site; open(site.getsitepackages()[0] + "/envpool2.pth", "w").write(os.getcwd())'

# The package's dependencies and those of one group or extra, without building the package.
.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(BIN)/python $(PIP_INSTALL) -r $@.txt
	$(if $(filter dev test,$*),$(BIN)/python $(PIP_INSTALL) --no-deps \
	    $$($(BIN)/python tools/requirements.py no-deps))
	touch $@

# Packages that are kept apart from the venv, which has other versions of them.
build/%/installed: pyproject.toml | $(BIN)/python
	rm -rf $(@D) && mkdir -p $(@D)
	$(BIN)/python tools/requirements.py $* > $@.txt
	$(BIN)/python $(PIP_INSTALL) $(if $(filter tools,$*),,--no-deps) --target $(@D) -r $@.txt
	touch $@

clean:
	rm -rf build .venv *.egg-info
	find envpool2 \( -name '*.so' -o -name tasks.json \) -delete
