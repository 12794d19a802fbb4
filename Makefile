# make            build build/bin/sonotile
# make demo       simulate a focused beam through a skull, and draw it
# make test       run every test that needs no GPU
# make test-gpu   run those that do; fails if there is no GPU
# make test-asan  the solver's end-to-end tests on the CPU, under AddressSanitizer and UBSan
# make test-tsan  ferry's threaded exchanges, under ThreadSanitizer
# make fuzz       fuzz the command line and the input's rules for FUZZ_SECONDS
# make lint       clang-format, clang-tidy, ruff and mypy
#
# Each installs what it lacks first (scripts/setup.sh).
#   SETUP=no      install nothing, and use the tools on PATH
#   PRESET=asan   build in build-asan with AddressSanitizer and UBSan; likewise tsan
#   JOBS=4        compilers and tests to run at once

PRESET ?= release
SETUP ?= yes
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
BUILD = $(if $(filter release,$(PRESET)),build,build-$(PRESET))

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
sanitized_tests := $(patsubst %,tests/python/test_%.py,bad_input cases checkpoints command_line \
  instability ordinary_files output_file random_problems)

.PHONY: all demo build-tests test test-gpu test-asan test-tsan fuzz lint clean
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

# These build only what they run, to keep CI short.
test-asan: PRESET = asan
# A report must not pass for a refusal, whose status is 1.
test-asan: export ASAN_OPTIONS = exitcode=99
test-asan: export UBSAN_OPTIONS = exitcode=99
test-asan:
	$(call setup,test)
	$(call configure,ON)
	$(compile) --target sonotile
	env -u SONOTILE_SHARED_DIR SONOTILE_TEST_SEEDS=16 \
	  $(pytest) -m 'not memory' -k 'not emulated' $(sanitized_tests)

test-tsan: PRESET = tsan
test-tsan:
	$(call setup,test)
	$(call configure,ON)
	$(compile) --target ferry_tests ferry_host_driver ferry_test_host_kernels
	$(ctest) --tests-regex '^ferry\.alone$$'

fuzz: PRESET = fuzz
fuzz:
	$(call setup,fuzz)
	$(call configure,ON)
	$(compile) --target fuzz_input
	mkdir -p $(BUILD)/corpus
	cd $(BUILD) && bin/fuzz_input -max_total_time=$(FUZZ_SECONDS) corpus $(CURDIR)/tests/fuzz/seeds

lint:
	$(call setup,lint)
	$(call configure,ON)
	scripts/lint.sh $(BUILD) $(JOBS)

clean:
	rm -rf $(BUILD)
