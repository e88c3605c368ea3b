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

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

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
	FAULTS=$(FAULTS) $(BIN)/pytest --capture=no tests/operations/test_faults.py $(ARGS)

benchmark: install
	$(SYNC) --group benchmarks
	$(BIN)/python -m benchmarks $(ARGS)
