# make               build build/bin/sonotile, build/lib/libsonotile.so and the package in build/python
# make demo          plan a sonication of a synthetic head, from its CT to a report
# make release       build a wheel and a tarball for glibc 2.28 in dist; needs micromamba or conda
# make test          run every test that needs no GPU
# make test-gpu      run those that do; fails if there is no GPU
# make test-asan     the solver's unit and end-to-end tests, under AddressSanitizer and UBSan
# make test-tsan     ferry's and the solver's threaded exchanges, under ThreadSanitizer
# make test-release  build the release, and run it under glibc 2.28
# make fuzz          fuzz the command line and the input's rules for FUZZ_SECONDS
# make lint          clang-format, clang-tidy, ruff and mypy
#
# Each installs what it lacks first (scripts/setup.sh).
#   SETUP=no      install nothing, and use the tools on PATH
#   PRESET=asan   build in build-asan with AddressSanitizer and UBSan; likewise tsan
#   UNITY=ON      compile each library as one file: half the work, but all of it after any change
#   JOBS=4        compilers and tests to run at once

PRESET ?= release
SETUP ?= yes
UNITY ?= OFF
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
BUILD = $(if $(filter release,$(PRESET)),build,build-$(PRESET))

ifeq ($(SETUP),no)
setup :=
else
setup = scripts/setup.sh $(1) $(BUILD)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Python compiles what it imports from .venv, and must be allowed to keep that.
unexport PYTHONDONTWRITEBYTECODE
endif

# CMake is told each time, so that building the solver alone needs none of the tests' packages.
configure = cmake --preset $(PRESET) -B $(BUILD) -DBUILD_TESTING=$(1) \
  -DCMAKE_UNITY_BUILD=$(UNITY) --log-level=WARNING
compile = cmake --build $(BUILD) --parallel $(JOBS)
ctest = ctest --test-dir $(BUILD)$(1) --output-on-failure --no-tests=error
pytest = SONOTILE_TEST_BINARY=$(BUILD)/bin/sonotile python3 -m pytest --numprocesses $(JOBS) --dist worksteal
sanitized_tests := $(patsubst %,tests/python/test_%.py,bad_input cases check checkpoints command_line \
  instability ordinary_files output_file random_problems xdmf)
sanitized_tests += $(addprefix tests/python/test_steady_state.py::, \
  test_a_pulse_heats_by_the_energy_that_it_neither_keeps_nor_passes_on \
  'test_tones_come_out_right_from_a_window_of_broken_periods[cpu-47]' \
  'test_every_result_survives_a_split_and_legs_of_one_step[emulated-1]')
sanitized_tests += tests/python/test_heat_files.py::test_a_random_problem_follows_the_reference
sanitized_tests += tests/python/test_elastic_files.py::test_a_random_problem_agrees_with_the_reference
threaded_tests := $(addprefix tests/python/, \
  test_long_runs.py::test_a_run_gives_the_same_bits_every_time_and_with_any_threads \
  test_checkpoints.py::test_a_split_run_in_legs_gives_the_same_bits \
  test_checkpoints.py::test_a_signal_saves_and_stops)

.PHONY: all demo build-tests test test-gpu test-asan test-tsan release test-release fuzz lint clean
.NOTPARALLEL:

all:
	$(call setup,build)
	$(call configure,OFF)
	$(compile)

demo: all
	mkdir -p $(BUILD)/demo
	python3 examples/demo/synthetic_head.py $(BUILD)/demo/head.nii.gz
	cp examples/demo/plan.toml $(BUILD)/demo
	$(BUILD)/bin/sonotile plan $(BUILD)/demo/plan.toml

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

# These build only what they run, to keep CI short.
test-asan: PRESET = asan
# A report must not pass for a refusal, whose status is 1.
# The leak checker crashes if it tracks the thread-local storage of the emulator's libraries.
test-asan: export ASAN_OPTIONS = exitcode=99:intercept_tls_get_addr=0
test-asan: export LSAN_OPTIONS = suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0
test-asan: export UBSAN_OPTIONS = exitcode=99
test-asan:
	$(call setup,test)
	$(call configure,ON)
	$(compile) --target sonotile ferry_host_driver tests/all
	$(call ctest,/tests) --parallel $(JOBS) --label-exclude gpu \
	  --exclude-regex '^(Emulator|Programs|Tiling)'
	env -u SONOTILE_SHARED_DIR SONOTILE_TEST_SEEDS=16 $(pytest) -m 'not memory' \
	  -k 'not emulated or 3d_edited or split_run or every_result' $(sanitized_tests)

test-tsan: PRESET = tsan
test-tsan:
	$(call setup,test)
	$(call configure,ON)
	$(compile) --target sonotile ferry_tests ferry_host_driver ferry_test_host_kernels
	$(ctest) --tests-regex '^ferry\.alone$$'
	$(pytest) -k 'not emulated' $(threaded_tests)

release:
	scripts/release.sh $(JOBS)

test-release: release
	$(call setup,test)
	SONOTILE_TEST_RELEASE=dist SONOTILE_TEST_WHEEL="$$(echo dist/*.whl)" python3 -m pytest \
	  tests/python/test_release.py tests/python/test_installation.py -k 'release or pip_gives'

fuzz: PRESET = fuzz
fuzz:
	$(call setup,fuzz)
	$(call configure,ON)
	$(compile) --target fuzz_input
	mkdir -p $(BUILD)/corpus
	cd $(BUILD) && bin/fuzz_input -max_total_time=$(FUZZ_SECONDS) corpus $(CURDIR)/tests/fuzz/seeds

# clang-tidy reads each file alone, which also finds the includes that a unity build lets slip.
lint: override UNITY = OFF
lint: BUILD = build-lint
lint:
	$(call setup,lint)
	$(call configure,ON)
	scripts/lint.sh $(BUILD) $(JOBS)

clean:
	rm -rf $(BUILD)
