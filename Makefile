PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint matrix docs bench

demo: $(READY)
	$(BIN)/pytest --provider=reference -q

test: $(READY)
	$(BIN)/pytest tests -n 2 -q -rs

matrix: $(READY)
	$(BIN)/protoprobe matrix

docs: $(READY)
	{ sed '/^| rule /,$$d' docs/rules.md; $(BIN)/protoprobe list rules --markdown; } > docs/rules.new
	mv docs/rules.new docs/rules.md

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
