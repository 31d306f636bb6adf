# Each run takes the next seed, so the default start is one that no earlier soak has had.
SEED ?= $(shell date +%s)
RUNS ?= 30
STEPS ?= 400

.PHONY: soak
soak: ## Run the model test at length (SEED, RUNS and STEPS repeat a failure)
	@hack/with-progress env $(GO_TEST) ./test/crash -count 1 -timeout 0 -v -ginkgo.timeout 24h -ginkgo.focus 'the model' \
		-model.seed $(SEED) -model.runs $(RUNS) -model.steps $(STEPS) $(TESTFLAGS)
