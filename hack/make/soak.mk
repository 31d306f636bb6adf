# Each run takes the next seed, so the default start is one that no earlier soak has had.
SEED ?= $(shell date +%s)
RUNS ?= 30
STEPS ?= 400
# Each job has an API server of its own.
JOBS ?= 3

.PHONY: soak
soak: ## Run the model test at length, JOBS seeds at a time (SEED, RUNS and STEPS repeat a failure)
	@mkdir -p .tools
	@hack/with-progress env $(GO_TEST) -c -o .tools/crash.test ./test/crash
	@hack/with-progress hack/soak $(CURDIR)/.tools/crash.test $(SEED) $(RUNS) $(STEPS) $(JOBS) $(TESTFLAGS)
