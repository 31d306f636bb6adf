# Each narrows the run, as in `make bench SIZES=1000 LATENCIES=20ms PHASES=update,drift TOOLS=poolwright,floor`.
SIZES ?=
LATENCIES ?=
PHASES ?=
TOOLS ?=
BENCHFLAGS ?=
RESULTS ?= dist/bench/results.json

.PHONY: bench
bench: bin/bench ## Measure the operator against a bare client, and OpenTofu if VSPHERE_PROVIDER is set
	@exec bin/bench -sizes '$(SIZES)' -latencies '$(LATENCIES)' -phases '$(PHASES)' -tools '$(TOOLS)' $(BENCHFLAGS)

.PHONY: bench-docs
bench-docs: bin/bench ## Put the figures of the last `make bench` into docs/performance.md
	@bin/bench -publish '$(RESULTS)'
