PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo test lint notebooks

install: .venv/installed

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps fer==25.10.3  # A benchmark's peer, whose defaults need no PyTorch.
	touch $@

demo: install
	$(BIN)/python -m fer_tf.train --dataset demo

test: install
	$(BIN)/pytest

notebooks: install
	$(BIN)/jupyter notebook notebooks

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
