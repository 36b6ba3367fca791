# `make demo` and `make test` install what is missing, saying so first.
PYTHON ?= python3
BIN := .venv/bin
WHEEL = dist/ilpmine-$$($(BIN)/ilpmine --version | cut -d' ' -f2)-py3-none-any.whl
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test lint build wheel lowest benchmark prolog browser

demo: .venv/installed prolog
	$(BIN)/ilpmine demo --out ilpmine-demo

test: .venv/installed-dev prolog browser
	$(BIN)/python -m compileall -q ilpmine
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

build: .venv/installed-dev
	$(BIN)/python -m build --wheel --outdir dist

wheel: build prolog
	PYTHON=$(BIN)/python scripts/check-install.sh $(WHEEL)

# Run this on Python 3.11: the oldest releases have no wheels for the newest Pythons.
lowest: build prolog
	PYTHON=$(BIN)/python scripts/check-install.sh $(WHEEL) --lowest

benchmark: .venv/installed-dev prolog
	$(BIN)/python -m benchmarks
	$(BIN)/python -m benchmarks.growth

prolog:
	@scripts/install-program.sh swipl

browser: .venv/installed-dev
	@scripts/install-program.sh chromium

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ilpmine needs Python 3.11 or later. Run: make PYTHON=/path/to/python3.11 ...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/install-program.sh venv
	@echo "Creating a Python environment in .venv"
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing ilpmine and its Python packages into .venv"
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing ilpmine, its Python packages and the test tools into .venv"
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@ .venv/installed
