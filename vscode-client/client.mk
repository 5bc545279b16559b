# The VS Code client and the tests in real editors. The root Makefile includes this file.

CLIENT := vscode-client
NPM := npm --prefix $(CLIENT) --silent
NODE_MODULES := $(CLIENT)/node_modules/.package-lock.json
CODE_SERVER := .tools/code-server/bin/code-server
NEOVIM := .tools/nvim/bin/nvim
PLAYWRIGHT := cd $(CLIENT) && npx playwright test --config test

.PHONY: vsix vsix-platforms vsix-native check-wheels format-client test-editors screenshots

vsix: $(NODE_MODULES) $(INSTALLED)
	$(BIN)/python -c "import shutil; shutil.rmtree('$(CLIENT)/dist', ignore_errors=True)"
	$(BIN)/python -c "import shutil; shutil.copytree('docs/images', '$(CLIENT)/dist/images'); shutil.copy('LICENSE', '$(CLIENT)/dist')"
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir $(CLIENT)/dist .
	$(NPM) run bundle
	$(NPM) run package -- --out ../backstory.vsix

# They carry uv. `make vsix-platforms TARGETS=darwin-arm64` builds one.
vsix-platforms: vsix
	$(BIN)/python $(CLIENT)/platforms.py package $(TARGETS)

vsix-native: vsix
	$(BIN)/python $(CLIENT)/platforms.py package native

check-wheels: $(INSTALLED)
	$(BIN)/python $(CLIENT)/platforms.py check

lint-client: $(NODE_MODULES)
	$(NPM) run lint

format: format-client
format-client: $(NODE_MODULES)
	$(NPM) run format

test-editors: $(CODE_SERVER) $(NEOVIM) vsix-native
	$(PLAYWRIGHT) --project=tests

screenshots: $(CODE_SERVER) vsix
	$(PLAYWRIGHT) --project=screenshots

$(NODE_MODULES): $(CLIENT)/package-lock.json
	npm --prefix $(CLIENT) ci --loglevel error

$(CODE_SERVER): PACKAGE := code-server=4.114
$(NEOVIM): PACKAGE := nvim=0.12
$(CODE_SERVER) $(NEOVIM):
	$(FROM_CONDA_FORGE)
