# Each target sets up the virtual environment that it needs. ARGS goes to the program that it runs.

PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
DEMO_RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)
TYPED := .mypy_cache/layout

.PHONY: help demo play test docs lint lint-web bench setup test-gpu test-install test-lowest test-rllib

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: $(VENV)/has-train ## Train a policy for two minutes, and measure it against the baselines
	$(BIN)/tenpennies train --minutes 2 $(if $(findstring --workers,$(ARGS)),,--workers auto) $(if $(findstring --out,$(ARGS)),,--out $(DEMO_RUN)) $(ARGS)

play: $(VENV)/has-web ## Play against the adviser in your browser
	$(BIN)/tenpennies serve --open $(ARGS)

test: $(VENV)/has-dev ## Run the tests, the examples and the manual's code
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

docs: $(VENV)/has-docs ## Build the manual as a site, in build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site $(ARGS)
	@cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html"

# mypy cannot follow package-dir, so links show it training/ and models/ under their installed names.
lint: $(VENV)/has-dev ## Check style, format and types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@mkdir -p $(TYPED)/tenpennies_env
	@ln -sf ../../../training ../../../models $(TYPED)/tenpennies_env
	MYPYPATH=$(TYPED) $(BIN)/mypy -p tenpennies_env -p tenpennies_env.training -p benchmarks -p examples

lint-web: ## Check the scripts and style sheets, with Node.js
	npm install --silent --no-audit --no-fund
	npm run --silent lint

bench: $(VENV)/has-bench ## Measure speed against other libraries and on all cores (ARGS=--quick for a brief run)
	$(BIN)/python -m benchmarks $(ARGS)

setup: $(VENV)/has-dev,bench ## Install all that test, docs, lint and bench need
	@touch $(VENV)/has-dev $(VENV)/has-bench $(VENV)/has-docs

test-gpu: $(VENV)/has-train ## Train on this machine's GPU, check it against the CPU, and time both
	$(BIN)/python -m benchmarks.device $(ARGS)

test-install: $(VENV)/has-dev ## Install from a wheel and from git, and use each outside the checkout
	$(BIN)/pytest -m install tests/project/test_install.py $(ARGS)

test-lowest: ## Run the tests on the lowest versions that pyproject.toml allows
	$(MAKE) VENV=.venv-lowest CONSTRAINTS=constraints-lowest.txt .venv-lowest/has-test
	.venv-lowest/bin/pytest --numprocesses auto -m "not install and not other_trainer" $(ARGS)

# RLlib pins an older Gymnasium, so it has an environment of its own.
test-rllib: ## Run the RLlib example briefly, or with ARGS
	$(MAKE) VENV=.venv-rllib .venv-rllib/has-train PIP_FLAGS='$(PIP_FLAGS) "ray[rllib]"'
	RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_AUTO_CONNECT=0 .venv-rllib/bin/python examples/rllib_ppo.py $(or $(ARGS),--minutes 0.1 --games 20)

# The file has-EXTRA records that the package is installed with that extra.
$(VENV)/has-%: pyproject.toml $(CONSTRAINTS) | $(BIN)/pip
	$(BIN)/python -m pip install --prefer-binary --constraint $(CONSTRAINTS) --editable ".[$*]" $(PIP_FLAGS)
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	    echo "Python 3.11 or later is needed, but $(PYTHON) gives: $$($(PYTHON) --version 2>&1)"; \
	    echo "Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; \
	    exit 1; } >&2
	$(PYTHON) -m venv $(VENV)
