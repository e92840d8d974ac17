PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reports datasets

demo: .venv/ready
	$(BIN)/epicausal estimate --treatment policy --outcome cases --out out/example --report

test: .venv/ready
	$(BIN)/pytest -q -n 2

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reports: .venv/ready
	$(BIN)/python benchmarks/make_reports.py

datasets: .venv/ready
	$(BIN)/python -c "from epicausal.api.catalogue import write_cards; write_cards('datasets')"

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev,cluster]"
	touch $@
