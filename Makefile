PYTHON ?= python3
BIN := .venv/bin
CXX_FILES = $(shell find src tests benchmarks -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu')

.PHONY: demo test pytest thorough oldest-cuda sanitize fuzz random lint format benchmark benchmark-cpu benchmark-steps benchmark-libraries benchmark-models benchmark-sanitizer benchmark-profiler benchmark-checks benchmark-compiler benchmark-python setup system-packages

demo: setup
	$(BIN)/cufc run -O2 examples/heat.cuf

# mypy uses one core, so the tests start beside it.
test:
	@$(MAKE) --no-print-directory -j2 lint pytest

# Some tests run make, which must not inherit this one's jobs.
pytest: setup
	@scripts/install-system-packages $(PYTHON) cmake ninja-build gdb libopenmpi-dev openmpi-bin libmpich-dev mpich libfftw3-dev
	MAKEFLAGS= $(BIN)/pytest -n auto --dist worksteal

thorough: setup
	$(BIN)/pytest -n auto --dist worksteal -m thorough

sanitize: setup
	$(BIN)/pytest -n auto -m sanitizers

oldest-cuda: system-packages
	$(PYTHON) -m venv build/oldest-cuda
	build/oldest-cuda/bin/pip install --quiet --editable . pytest-xdist 'cuda-toolkit==13.0.*' 'nvidia-nvjitlink==13.0.*'
	build/oldest-cuda/bin/pytest -n auto tests/test_programs.py tests/test_device_link.py -m '' -k 'not O3 and not sanitizer'

FUZZ_MINUTES ?= 20
FUZZ_TARGETS ?= preprocessor parser cufmod mod

fuzz: setup
	$(BIN)/pip install --quiet atheris
	for target in $(FUZZ_TARGETS); do \
	  PYTHONPATH=tests $(BIN)/python -m fuzz $$target $(FUZZ_MINUTES) build/fuzz || exit; done
	@! find build/fuzz/*/faults -type f | grep .

RANDOM_OPTIONS ?= --count 100000

random: setup
	PYTHONPATH=tests $(BIN)/python -m generators $(RANDOM_OPTIONS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run -Werror $(CXX_FILES)
	$(BIN)/mypy

format: setup
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_FILES)

benchmark: setup
	$(BIN)/python benchmarks/gpu.py

benchmark-cpu: setup
	@scripts/install-system-packages $(PYTHON) pocl-opencl-icd ocl-icd-opencl-dev
	$(BIN)/python benchmarks/cpu.py

DEVICE ?= gpu

benchmark-steps: setup
	$(BIN)/python benchmarks/steps.py $(DEVICE)

benchmark-libraries: setup
	@scripts/install-system-packages $(PYTHON) libfftw3-dev
	[ $(DEVICE) = cpu ] || $(BIN)/pip install --quiet --editable '.[libraries]'
	$(BIN)/python benchmarks/libraries.py $(DEVICE)

benchmark-models: setup
	@[ $(DEVICE) = cpu ] || scripts/install-system-packages $(PYTHON) gcc-offload-nvptx
	$(BIN)/python benchmarks/models.py $(DEVICE)

benchmark-sanitizer: setup
	$(BIN)/python benchmarks/sanitizer.py

benchmark-profiler: setup
	$(BIN)/python benchmarks/profiler.py

benchmark-checks: setup
	$(BIN)/python benchmarks/checks.py $(DEVICE)

benchmark-compiler: setup
	$(BIN)/python benchmarks/compiler.py

benchmark-python: setup
	$(BIN)/pip install --quiet cupy-cuda13x torch
	$(BIN)/python benchmarks/python.py

setup: .venv/installed

.venv/installed: pyproject.toml | system-packages
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

system-packages:
	@scripts/install-system-packages $(PYTHON)
