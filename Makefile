PYTHON ?= python3
BIN := .venv/bin
# The name changes with the pins, the project and this folder's path, so any such change installs again.
READY := .venv/.ready-$(firstword $(shell pwd -P | cat - requirements.txt pyproject.toml | cksum))
SAY_WHY = import sys; sys.excepthook = lambda kind, error, trace: print(error, file=sys.stderr)

.PHONY: run test lint bench requirements environment

run: environment
	$(BIN)/python -m ddmo app $(ARGS)

test: environment
	$(BIN)/python -m pytest -m "not slow" --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -c "import sys; from importlinter.cli import lint_imports; sys.exit(lint_imports())"

bench: environment
	$(BIN)/python -m benchmarks.automl $(ARGS)

# Pins that still fit stay as they are; ARGS=--upgrade moves them.
requirements: $(BIN)/python
	@test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt $(ARGS)

environment: $(READY)
	@$(BIN)/python -c "$(SAY_WHY); from ddmo.engine.checks import check_openmp; check_openmp()"

$(READY): $(BIN)/python
	@echo "Installing into .venv; the first time, this takes a few minutes."
	@rm -f .venv/.ready-*
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(BIN)/python -m ensurepip >/dev/null
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --requirement requirements.txt --editable .
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11))" 2>/dev/null || \
		{ echo "ddmo needs Python 3.11 or newer; install it, or name it as in 'make run PYTHON=python3.12'." >&2; exit 1; }
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || \
		{ echo "This Python cannot make environments; install that part with 'sudo apt-get install python3-venv'." >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
