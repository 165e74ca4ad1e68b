PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test quick lint format docs

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e .
	$(BIN)/python -m compileall -q src
	touch $@

# The example has a fault, so the right exit status is 1.
demo: $(READY)
	$(BIN)/ibdoctor diagnose examples/slow-link.txt; test $$? -eq 1

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

quick: $(READY)
	$(BIN)/pytest -n 2 -m "not lab"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)
	$(BIN)/python -c 'from ibdoctor.reports.explanations import reference_page as page; print(page(), end="")' > docs/findings.md
	COLUMNS=80 $(BIN)/argparse-manpage --module ibdoctor.cli.main --function build_parser --project-name ibdoctor \
		--manual-title "ibdoctor manual" --description "tells why InfiniBand is broken or slow" --output docs/ibdoctor.1

-include make/*.mk
