.PHONY: screenshot

screenshot: $(READY)
	$(BIN)/python -m tests.reports.screenshot
