# The tests under Wine, with Windows' Python. The root Makefile includes this file.

.PHONY: test-windows test-windows-core

test-windows: $(INSTALLED)
	tests/wine/install $(BIN)/python
	tests/wine/python -m pytest --no-model -rfEs $(or $(TESTS),--numprocesses auto --dist worksteal)

# What depends on the system: files, locks, paths and processes. All the tests would take CI past its time limit.
test-windows-core: TESTS = --numprocesses auto --dist worksteal \
	tests/connecting/test_edits.py tests/handoff/test_hook.py tests/handoff/test_resume.py tests/library/test_formats.py \
	tests/library/test_transcripts.py tests/models/test_commands_as_models.py tests/server/test_life_cycle.py \
	tests/sources/test_conformance.py tests/sources/test_status.py tests/test_config.py tests/test_scope.py \
	tests/test_shares.py tests/trust/test_open_files.py
test-windows-core: test-windows
