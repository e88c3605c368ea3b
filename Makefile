PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --frozen --inexact --compile-bytecode

.PHONY: install serve test check faults benchmark

install: .venv/installed

.venv/installed: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC) --python $(BIN)/python
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

serve: install
	$(BIN)/genepool serve $(ARGS)

# The TypeScript generator that a test runs. Without npm that test is skipped, except in CI.
NODE_MODULES := $(if $(shell command -v npm),tests/generated/node_modules)
tests/generated/node_modules: tests/generated/package-lock.json
	npm ci --prefix tests/generated --ignore-scripts --no-audit --no-fund
	touch $@

# More processes than cores, since many tests mostly wait for a service.
test: install $(NODE_MODULES)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

check: test lint

.PHONY: lint
lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# FAULTS is the number for each of the two ways to run.
FAULTS ?= 110
faults: install
	FAULTS=$(FAULTS) $(BIN)/pytest --capture=no tests/operations/test_faults.py \
		tests/operations/test_storage.py::test_a_real_disk_fills_and_is_freed $(ARGS)

benchmark: install
	$(SYNC) --group benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

# The tests on the lowest versions that pyproject.toml allows, and on the newest Python and versions.
NEWEST_PYTHON ?= python3.15
.PHONY: versions lowest newest
versions: lowest newest

lowest: install
	$(BIN)/uv venv --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip compile --quiet --python .venv/lowest --resolution lowest-direct pyproject.toml >.venv/lowest/pins.txt
	$(BIN)/uv pip install --python .venv/lowest --constraints .venv/lowest/pins.txt --editable . --group dev
	PATH="$$PATH:$(CURDIR)/$(BIN)" .venv/lowest/bin/pytest $(ARGS)

newest: install
	$(BIN)/uv venv --clear --python $(NEWEST_PYTHON) .venv/newest
	$(BIN)/uv pip install --python .venv/newest --editable . --group dev
	PATH="$$PATH:$(CURDIR)/$(BIN)" .venv/newest/bin/pytest $(ARGS)

# ENGINE is docker or buildah.
ENGINE ?= docker
.PHONY: image
image:
	.ci/image $(ENGINE) $(ARGS)
