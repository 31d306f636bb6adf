# Each narrows the run, as in `make bench SIZES=1000 LATENCIES=20ms PHASES=update,drift TOOLS=poolwright,floor`.
SIZES ?=
LATENCIES ?=
PHASES ?=
TOOLS ?=
# Those four are about the comparison of the tools, so a run that gives one leaves out the parts with VMs.
PARTS ?= $(if $(SIZES)$(LATENCIES)$(PHASES)$(TOOLS),compare placement)
REPEATS ?= 3
BENCHFLAGS ?=
RESULTS ?= dist/bench/results.json

.PHONY: bench
bench: bin/bench ## Measure the operator against a bare client, and OpenTofu if VSPHERE_PROVIDER is set
	@exec bin/bench -sizes '$(SIZES)' -latencies '$(LATENCIES)' -phases '$(PHASES)' -tools '$(TOOLS)' \
		-parts '$(PARTS)' -repeats '$(REPEATS)' $(BENCHFLAGS)

.PHONY: bench-docs
bench-docs: bin/bench ## Put the figures of the last `make bench` into docs/performance.md
	@bin/bench -publish '$(RESULTS)'
