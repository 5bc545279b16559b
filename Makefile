PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed

.PHONY: demo test lint lint-python lint-client benchmark format

demo: $(INSTALLED)
	$(BIN)/backstory demo

test: lint
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal

lint: lint-python lint-client

lint-python: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/run.py

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q indexer server
	$(BIN)/python -c "open('$@', 'w').close()"

-include vscode-client/client.mk
-include tests/wine/wine.mk
-include tests/real/real.mk
