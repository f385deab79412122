PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint tested-versions.txt --editable
# Bytecode is written on first use and not at install. Without it, each process would compile torch.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-triton lint docs benchmark gpu-check parity

run: .venv/.run
	$(BIN)/reasoning-bench run --task maxdiff $(ARGS)

test: .venv/.test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# Needs no GPU. Triton is large, so it goes into a folder that only this target reads.
TRITON_TESTS = PYTHONPATH=$(CURDIR)/.venv/triton $(BIN)/python -m pytest $(ARGS)
test-triton: .venv/.test .venv/.triton
	TRITON_INTERPRET=1 $(TRITON_TESTS) tests/triton_kernels/test_interpreted.py
	$(TRITON_TESTS) tests/triton_kernels/test_compiled.py

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# A warning, such as that of a broken link, is an error.
docs: .venv/.test
	$(BIN)/sphinx-build --conf-dir docs --fail-on-warning --fresh-env --quiet $(ARGS) . build/docs

benchmark: .venv/.run
	PYTHONPATH=. $(BIN)/python benchmarks/launches.py
	PYTHONPATH=. $(BIN)/python benchmarks/step.py $(ARGS)

# Installs nothing, so it works without a network: it uses .venv if there is one, or else $(PYTHON).
GPU_PYTHON = PYTHONPATH=$(CURDIR)$${PYTHONPATH:+:$$PYTHONPATH} $(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON))
gpu-check:
	$(GPU_PYTHON) benchmarks/gpu_check.py $(ARGS)

# Holds the CLRS tasks and traces against dm-clrs, which needs JAX and TensorFlow and so gets a venv of its own.
parity: .venv-clrs/.ready
	.venv-clrs/bin/python scripts/parity/draw_theirs.py build/parity
	.venv-clrs/bin/python scripts/parity/compare.py build/parity
	.venv-clrs/bin/python scripts/parity/traces.py

.venv-clrs/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-clrs
	.venv-clrs/bin/python -m pip install --quiet --no-compile --constraint tested-versions.txt --editable ".[clrs]" dm-clrs==2.0.3
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml tested-versions.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.test: pyproject.toml tested-versions.txt | $(BIN)/python
	$(INSTALL) ".[dev,ray]"
	touch $@ .venv/.run

.venv/.triton: tested-versions.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --no-deps --upgrade --constraint tested-versions.txt --target .venv/triton triton
	touch $@
