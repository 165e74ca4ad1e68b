.PHONY: wheel wheels bundle bench fuzz

wheel: $(READY)
	rm -f dist/ibdoctor-*.whl
	$(BIN)/python -m build --wheel --outdir dist .

# Everything that pip needs on a cluster with no internet.
wheels: $(READY)
	$(BIN)/pip wheel --quiet --wheel-dir dist/wheels .

bundle: wheel
	packaging/bundle.sh dist/ibdoctor-*.whl

# make bench ONLY="logs fabric"
bench: $(READY)
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m bench $(ONLY)

FUZZ_SECONDS ?= 60
fuzz: $(READY)
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m fuzz.growth
	$(BIN)/python -m fuzz.text -max_total_time=$(FUZZ_SECONDS) -timeout=10
	$(BIN)/python -m fuzz.packets -max_total_time=$(FUZZ_SECONDS) -timeout=10
