# The tests against real agents and a real llama.cpp server, on Linux. The root Makefile includes this file.

# `make test-agents VERSIONS=latest` tries the agents' newest releases, installed beside the pinned ones.
VERSIONS ?= pinned
AGENTS_FOLDER := .tools/agents-$(VERSIONS)
AGENTS := $(AGENTS_FOLDER)/installed
AIDER := $(AGENTS_FOLDER)/aider/bin/aider
AGENTS_NODE := .tools/node/bin/node
AGENTS_NPM := PATH="$(abspath $(dir $(AGENTS_NODE))):$$PATH" npm --prefix $(AGENTS_FOLDER) --loglevel error
LLAMA_SERVER := .tools/llama.cpp/bin/llama-server
TINY_MODEL := .tools/tiny-model/model.gguf

# Only loopback exists for them, so no agent can reach its vendor.
CONFINED_PYTEST := BACKSTORY_TEST_AGENTS=$(abspath $(AGENTS_FOLDER)) unshare --map-root-user --net \
	sh -c 'ip link set lo up && exec "$$@"' confined $(BIN)/python -m pytest --no-model

.PHONY: real-programs test-agents test-models

real-programs: $(INSTALLED) $(AGENTS) $(AIDER) $(LLAMA_SERVER) $(TINY_MODEL)

test-agents: $(INSTALLED) $(AGENTS) $(AIDER)
	$(CONFINED_PYTEST) $(or $(TESTS),--numprocesses auto --dist worksteal tests/real/agents)

test-models: $(INSTALLED) $(AGENTS) $(LLAMA_SERVER) $(TINY_MODEL)
	$(CONFINED_PYTEST) $(or $(TESTS),tests/real/models)

$(AGENTS): tests/real/package.json tests/real/package-lock.json tests/real/.npmrc | $(AGENTS_NODE)
	mkdir -p $(@D)
	cp $^ $(@D)
ifeq ($(VERSIONS),latest)
	$(AGENTS_NPM) install $$($(AGENTS_NODE) --print 'Object.keys(require("./$<").dependencies).map((name) => `$${name}@latest`).join(" ")')
else
# `ci` would refuse the lock file for lacking some optional packages of other systems.
	$(AGENTS_NPM) install --no-save
endif
	$(AGENTS_NPM) rebuild --ignore-scripts=false @anthropic-ai/claude-code cline opencode-ai
	touch $@

$(AIDER): tests/real/aider.txt
	$(PYTHON) -m venv $(@D)/..
	$(@D)/python -m pip install --quiet $(if $(filter latest,$(VERSIONS)),--upgrade aider-chat,--requirement $<)
	touch $@

ifeq ($(VERSIONS),latest)
.PHONY: $(AGENTS) $(AIDER)
endif

$(AGENTS_NODE): PACKAGE := nodejs=24
$(LLAMA_SERVER): PACKAGE := 'llama.cpp=9222=cpu*'
$(AGENTS_NODE) $(LLAMA_SERVER):
	$(FROM_CONDA_FORGE)

$(TINY_MODEL): tests/real/models/tiny_model.py | $(INSTALLED)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $(@D)/packages gguf==0.19.0 ml-dtypes safetensors
	PYTHONPATH=$(@D)/packages $(BIN)/python $< $@
