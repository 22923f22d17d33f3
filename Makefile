PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
EXAMPLE := reports/example

.PHONY: demo test lint matrix docs example screenshot bench

demo: $(READY)
	$(BIN)/pytest --provider=reference -q

test: $(READY)
	$(BIN)/pytest tests -n 2 -q -rs

matrix: $(READY)
	$(BIN)/protoprobe matrix

docs: $(READY)
	{ sed '/^| rule /,$$d' docs/rules.md; $(BIN)/protoprobe list rules --markdown; } > docs/rules.new
	mv docs/rules.new docs/rules.md

example: $(READY)
	$(BIN)/protoprobe report $(addprefix $(EXAMPLE)/,llamacpp-b6191 llamacpp-b9222 ollama-0.24.0) --out=$(EXAMPLE)

screenshot: example
	chromium --headless $(if $(filter 0,$(shell id -u)),--no-sandbox) --disable-background-networking \
		--hide-scrollbars --window-size=1280,860 --screenshot=$(EXAMPLE)/report.png $(EXAMPLE)/report.html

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
