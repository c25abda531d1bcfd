PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-all lint bench

demo: $(VENV)/.ready
	$(BIN)/depbump example

test: $(VENV)/.ready
	$(BIN)/python -m pytest -q -n auto

test-all: $(VENV)/.ready
	$(BIN)/python -m pytest -q -n auto -m ""

lint: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict depbump managers reports

bench: $(VENV)/.ready
	$(BIN)/python -m bench $(ARGS)

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
