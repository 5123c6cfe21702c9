PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
PEERS := build/peers

.PHONY: run test quick lint validate accept benchmarks

run: $(READY)
	@$(BIN)/biasvar run

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadgroup

quick: $(READY)
	$(BIN)/pytest --numprocesses auto --quick -q -rfE

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check workflow

validate: $(READY)
	$(BIN)/python tools/validate_figures.py

accept: $(READY)
	$(BIN)/python tools/validate_figures.py --accept

# Numba needs an older NumPy than the locked one, so the peers have their own environment.
benchmarks: $(READY)
	$(BIN)/python -m venv $(PEERS)
	grep -v '^numpy==' requirements.lock > $(PEERS)/requirements.txt
	$(PEERS)/bin/pip install --quiet -r $(PEERS)/requirements.txt -r benchmarks/requirements.txt --editable .
	$(PEERS)/bin/python benchmarks/run.py $(ONLY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' || { \
	  echo "biasvar needs Python 3.15 or later, and $(PYTHON) is not that." \
	    "Name another, as in: make PYTHON=python3.15" >&2; exit 1; }
	@$(BIN)/python -c 'import sys, pip; sys.exit(sys.version_info < (3, 15))' 2>/dev/null \
	  || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
