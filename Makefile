PYTHON ?= python3
BIN := .venv/bin

# The tests start thousands of Pythons. With this set, each would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: league test slow-test lint benchmarks

league: .venv/installed
	$(BIN)/harness tournament configs/league.yaml

test: .venv/tools-installed
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow"

slow-test: .venv/tools-installed
	$(BIN)/pytest --numprocesses auto --dist worksteal -m slow

lint: .venv/tools-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.11 check --error-on-warnings

benchmarks: .venv/tools-installed
	$(BIN)/python -m benchmarks $(if $(TWOGTP),--twogtp "$(TWOGTP)")

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q harness bots -x kits
	touch $@

.venv/tools-installed: .venv/installed
	$(BIN)/pip install --quiet --no-compile --editable ".[test,lint]"
	touch $@
