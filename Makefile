.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help demo demo-shell test tools lint format test-unit test-integration test-e2e test-upgrade test-slow chaos \
	fuzz test-model bench images push generate requirements

BIN := .venv/bin
# One more than two cores, since many tests wait for a timeout.
WORKERS ?= 3
# The tests start the commands hundreds of times.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := $(BIN)/pytest
# One file stays on one worker, so its tests can share a server. The files keep their order:
# xdist would leave those with the fewest tests to the end, and they are the slowest.
PARALLEL := -n $(WORKERS) --dist loadfile --no-loadscope-reorder
SCRIPTS := .ci/run hack/alongside hack/common.sh hack/images hack/requirements hack/with-cluster \
	hack/tools/install hack/cluster/boot hack/cluster/kind hack/cluster/node

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-18s %s\n", $$1, $$2}' Makefile

demo: ## Run one task on a real cluster and print its report (MODEL=scripted is quicker)
	@hack/tools/install python programs node
	@$(BIN)/python -m hack.demo

demo-shell: ## Install the chart on that cluster and open a shell beside it, for docs/tutorial.md
	@hack/tools/install python programs node
	@$(BIN)/python -m hack.demo --shell

test: lint ## Lint, then run the unit, integration and end-to-end tests
	hack/alongside '$(PYTEST) $(PARALLEL)' 'hack/with-cluster --or-skip $(PYTEST) tests/e2e --timeout=900'

tools: ## Install the pinned tools in .venv and .tools
	@hack/tools/install python programs node testing

lint: tools ## Check style, types, imports, the chart, the scripts and the workflows
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.tools/bin/helm lint charts/research-operator
	.tools/bin/shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)
	.tools/bin/actionlint -shellcheck .tools/bin/shellcheck .github/workflows/*.yaml

format: tools ## Fix what ruff can
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

test-unit: tools ## Run the tests that need no server (ARGS= goes to pytest)
	$(PYTEST) tests/unit $(ARGS)

test-integration: tools ## Run the tests on real PostgreSQL and a real API server (ARGS=)
	$(PYTEST) $(PARALLEL) tests/integration $(ARGS)

test-e2e: tools ## Run the tests through Helm and real pods (ARGS=)
	hack/with-cluster $(PYTEST) -o testpaths=tests/e2e --timeout=900 $(ARGS)

test-upgrade: tools ## Install the last release, and upgrade it while its tasks are at work (ARGS=)
	RELEASED_COMMIT=$$(cat "$$(printf '%s\n' tests/fixtures/*/commit | sort -V | tail -n 1)") \
		hack/with-cluster $(PYTEST) tests/e2e -m upgrade --timeout=900 $(ARGS)

test-slow: tools ## Run the tests that are too long for `make test` (ARGS=)
	@hack/tools/install mcp
	$(PYTEST) $(PARALLEL) -m slow $(ARGS)

chaos: tools ## Run the long fault tests (ARGS=)
	$(PYTEST) tests/integration -m chaos --timeout=7200 $(ARGS)
	hack/with-cluster --or-skip $(PYTEST) tests/e2e -m chaos --timeout=3600 $(ARGS)

fuzz: tools ## Fuzz the parsers for crashes and for time that outgrows the input (FUZZ_EXAMPLES=, ARGS=)
	$(PYTEST) -n $(WORKERS) tests/fuzz --timeout=3600 $(ARGS)

test-model: tools ## Run the tests that talk to the real small model (ARGS=)
	$(BIN)/python -m hack.demo.with_model $(PYTEST) -m model --timeout=3600 $(ARGS)

bench: tools ## Run the benchmarks beside a cluster (ARGS=)
	@$(BIN)/python -c 'from hack.demo import manual; manual.prepare()'
	hack/with-cluster $(BIN)/python -m benchmarks $(ARGS)

images: ## Build both images (BASE_IMAGE=, PLATFORM=)
	@hack/tools/install node
	@hack/images build

push: images ## Push them to REGISTRY= and print the Helm values to use (TAG=)
	@hack/images push

generate: ## Regenerate the CRDs and the field reference from the models
	@hack/tools/install python
	$(BIN)/python hack/generate.py

requirements: ## Recompile the pins (ARGS=--upgrade)
	@hack/tools/install python
	hack/requirements $(ARGS)
