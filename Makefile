export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)

.PHONY: tools
tools: ## Install the pinned tools in .venv and .tools
	@hack/tools/install python programs node testing
