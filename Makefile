PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel-check lowest benchmark simulation tables

demo: .venv/.installed
	$(BIN)/regreport report examples/crops.csv "yield ~ nitrogen * soil + log(rain) + slope" -o report.html

test: .venv/.with-test
	$(BIN)/pytest -n auto

lint: .venv/.with-test .venv/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The main job, from a wheel in a new environment outside the checkout.
wheel-check:
	PYTHON=$(PYTHON) bash .ci/wheel-check

# The tests, on the lowest versions that pyproject.toml allows. Needs uv.
lowest:
	uv venv --clear --python $(PYTHON) build/lowest
	uv pip install --python build/lowest --resolution lowest-direct --editable ".[test]"
	build/lowest/bin/pytest -n auto

# ls-spa declares an older pandas than ours, but runs with it.
benchmark: .venv/.with-benchmark
	$(BIN)/pip install --quiet --no-deps ls-spa
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/growth.py
	for kind in families absorbed gaps; do $(BIN)/python benchmarks/$${kind}_speed.py; done

simulation: .venv/.with-test
	$(BIN)/python benchmarks/simulation.py

SEED ?= 0
tables: .venv/.with-test
	$(BIN)/python benchmarks/tables.py $(SEED)

.venv/.installed: pyproject.toml | .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.with-%: pyproject.toml | .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

.venv:
	$(PYTHON) -m venv .venv
