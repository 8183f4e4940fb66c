PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
TORCH ?= torch>=2.13

.PHONY: demo test lint

demo: .venv/.core
	$(BIN)/ibc-build demo

test: .venv/.dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet '$(TORCH)'
	$(BIN)/python -m pip install --quiet --editable '.[dask,dev,encoder,stanza]'
	touch $@ .venv/.core
