.PHONY: demo-fabric

# Debian's ibsim and OpenSM are unpacked into .lab, and nothing is installed.
demo-fabric: $(READY)
	$(BIN)/python -m tests.fabric.demo
