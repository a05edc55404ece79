PYTHON ?= python3
BIN := .venv/bin
PACKAGES := catalog fitting ingest sql warehouse

ifneq ($(wildcard ../shared/data),)
export AGNDB_DATA ?= $(abspath ../shared/data)
endif

# The strict editable install links each file, so it is repeated when the list of files changes.
FILES := $(sort $(shell find $(PACKAGES) -type f -not -path '*/__pycache__/*'))
INSTALLED := .venv/installed-$(firstword $(shell echo $(FILES) | cksum))
INSTALL := $(BIN)/pip install -qq --config-settings editable_mode=strict

.PHONY: install demo docs lint test check-wheel clean

install: $(INSTALLED)

.venv/dependencies: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --upgrade pip "setuptools>=77"
	$(INSTALL) --editable '.[dev]'
	touch $@

$(INSTALLED): .venv/dependencies
	rm -rf .venv/installed-* *.egg-info
	$(INSTALL) --no-deps --no-build-isolation --editable .
	touch $@

demo: install
	$(BIN)/agndb demo

docs: install
	$(BIN)/python tools/make_schema.py
	$(BIN)/python tools/make_commands.py
	$(BIN)/python tools/make_priors.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p agndb
	$(BIN)/lint-imports --no-logo
	$(BIN)/sqlfluff lint sql

test: lint
	AGNDB_OFFLINE=1 $(BIN)/pytest --numprocesses auto --dist loadfile

check-wheel: install
	tools/check_wheel.sh

clean:
	rm -rf .venv build *.egg-info
