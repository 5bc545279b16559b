# The tests under Wine, with Windows' Python. The root Makefile includes this file.

.PHONY: test-windows

test-windows: $(INSTALLED)
	tests/wine/install $(BIN)/python
	tests/wine/python -m pytest --no-model -rfEs $(or $(TESTS),--numprocesses auto --dist worksteal)
