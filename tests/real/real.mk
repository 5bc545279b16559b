# The tests against real agents and a real llama.cpp server, on Linux. The root Makefile includes this file.

AGENTS := .tools/agents/installed
LLAMA_SERVER := .tools/llama.cpp/bin/llama-server
TINY_MODEL := .tools/tiny-model/model.gguf

.PHONY: test-models

# Only loopback exists for them, so no agent can reach its vendor.
test-models: $(INSTALLED) $(AGENTS) $(LLAMA_SERVER) $(TINY_MODEL)
	unshare --map-root-user --net sh -c 'ip link set lo up && exec $(BIN)/python -m pytest --no-model $(or $(TESTS),tests/real)'

$(AGENTS): tests/real/package.json tests/real/package-lock.json tests/real/.npmrc
	mkdir -p $(@D)
	cp $^ $(@D)
	npm --prefix $(@D) ci --loglevel error
	npm --prefix $(@D) rebuild --ignore-scripts=false --loglevel error @anthropic-ai/claude-code
	touch $@

$(LLAMA_SERVER):
	@command -v micromamba >/dev/null || { echo "micromamba is not on the PATH. It installs llama.cpp from conda-forge." >&2; exit 1; }
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$(abspath $(@D)/..)" 'llama.cpp=9222=cpu*'

$(TINY_MODEL): tests/real/tiny_model.py | $(INSTALLED)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $(@D)/packages gguf==0.19.0 ml-dtypes safetensors
	PYTHONPATH=$(@D)/packages $(BIN)/python $< $@
