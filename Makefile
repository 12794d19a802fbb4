# make            build build/bin/sonotile
# make demo       simulate a focused beam through a skull, and draw it
# make test       run every test that needs no GPU
# make test-gpu   run those that do; fails if there is no GPU
# make lint       clang-format, clang-tidy, ruff and mypy
#
# Each installs what it lacks first (scripts/setup.sh).
#   SETUP=no      install nothing, and use the tools on PATH
#   PRESET=asan   build in build-asan with AddressSanitizer and UBSan; likewise tsan
#   JOBS=4        compilers and tests to run at once

PRESET ?= release
SETUP ?= yes
JOBS ?= $(shell nproc)
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))

ifeq ($(SETUP),no)
setup :=
else
setup = scripts/setup.sh $(1) $(BUILD)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
endif

# CMake is told each time, so that building the solver alone needs none of the tests' packages.
configure = cmake --preset $(PRESET) -DBUILD_TESTING=$(1) --log-level=WARNING
compile = cmake --build $(BUILD) --parallel $(JOBS)
ctest = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
pytest = SONOTILE_TEST_BINARY=$(BUILD)/bin/sonotile python3 -m pytest --numprocesses $(JOBS)

.PHONY: all demo build-tests test test-gpu lint clean
.NOTPARALLEL:

all:
	$(call setup,build)
	$(call configure,OFF)
	$(compile)

demo: all
	$(call setup,demo)
	PYTHONPATH=tools python3 examples/demo/focus_through_skull.py $(BUILD)/bin/sonotile $(BUILD)/demo

build-tests:
	$(call setup,test)
	$(call configure,ON)
	$(compile)

test: build-tests
	$(ctest) --parallel $(JOBS) --label-exclude gpu
	$(pytest)

test-gpu: build-tests
	FERRY_REQUIRE_GPU=1 $(ctest) --label-regex gpu
	$(pytest) --gpu

lint:
	$(call setup,lint)
	$(call configure,ON)
	scripts/lint.sh $(BUILD) $(JOBS)

clean:
	rm -rf $(BUILD)
