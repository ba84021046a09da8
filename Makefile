PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed
YTT_VERSION := 0.52.0
YTT := .tools/bin/ytt

.PHONY: demo test lint conformance

demo: $(VENV)
	$(BIN)/python example/demo.py

test: $(VENV)
	$(BIN)/pytest -q -n auto

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@

# Without the linker flag ytt calls itself "develop", and @ytt:version refuses to compare.
$(YTT):
	GOBIN=$(CURDIR)/$(@D) go install \
		-ldflags '-X carvel.dev/ytt/pkg/version.Version=$(YTT_VERSION)' \
		carvel.dev/ytt/cmd/ytt@v$(YTT_VERSION)

include $(wildcard */targets.mk tests/*/targets.mk)
