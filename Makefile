PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test test-slow lint notebooks docs benchmark

lab: .venv/installed
	$(BIN)/sublens lab $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto $(ARGS)

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto -m slow $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/installed
	$(BIN)/python notebooks/refresh.py

docs: .venv/installed
	$(BIN)/python docs/generate.py

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
