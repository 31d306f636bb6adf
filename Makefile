SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
CONTROLLER_GEN ?= .tools/controller-gen

# RACE=1 turns on the race detector, as CI does. It needs a C compiler.
RACE ?= 0
# CI and make lint run vet, which here would analyse every dependency once more.
GO_TEST = $(if $(filter 1,$(RACE)),CGO_ENABLED=1 go test -race,go test) -vet=off

# The end-to-end suites often wait, so four at a time keep two cores busy. Under the race detector two already do.
SUITES_AT_ONCE = $(if $(filter 1,$(RACE)),,-p 4)

# Narrow a run with, say, PKGS=./internal/pool/plan or TESTFLAGS=-ginkgo.focus=drift.
PKGS ?=
TESTFLAGS ?=
FLAGS :=
FROM :=

# Expanded in recipes only, so that a target installs no more than it uses.
programs = $$(go run ./hack/cmd/programs $(1))

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-20s %s\n", $$1, $$2}'

.PHONY: demo
demo: bin/demo ## Take sample Pools through their life on a real API server and a simulated vCenter
	@exec bin/demo

.PHONY: sandbox
sandbox: bin/sandbox ## Run an API server, a simulated vCenter and the operator until Ctrl-C (FROM=DIR loads a dump, ESTATE=1 a busy estate; FLAGS go to the operator)
	@SANDBOX_FROM="$${FROM:-}" SANDBOX_ESTATE="$${ESTATE:-}" exec bin/sandbox $(FLAGS)

# Builds any command of hack/cmd. Unlike `go run`, the binary gets make's signals itself.
bin/%: hack/cmd/% FORCE
	@echo "==> Building $@ (the first build takes a few minutes)"
	@hack/with-progress go build -o $@ ./$<

.PHONY: FORCE
FORCE:

.PHONY: build
build: ## Build the operator and the kubectl plugin into bin/
	go build -ldflags "-X main.version=$(VERSION)" -o bin/ . $(addprefix ./,$(wildcard cmd/*))

.PHONY: test
test: ## Run the unit and end-to-end tests (RACE=1 adds the race detector)
	@echo "==> Building and running the tests (the first build takes a few minutes)"
	@hack/with-progress env $(GO_TEST) $(SUITES_AT_ONCE) -timeout 30m \
		$(or $(PKGS),$$(go list ./... | grep -v -e /test/integration -e /test/cluster)) $(TESTFLAGS) | { grep --line-buffered -v 'no test files' || true; }

.PHONY: test-integrations
test-integrations: ## Test against Argo CD, Helm, OpenTofu, PostgreSQL, S3 and Chromium (needs micromamba)
	@bin=$(call programs,integrations); \
		PATH="$$bin:$$PATH" hack/with-progress go test -vet=off -p 1 -count 1 -timeout 30m $(or $(PKGS),./test/integration/...) $(TESTFLAGS)

# golangci-lint's cache holds each finding with the path it was found at. Shared between checkouts, it hands one
# the findings of another, whose //nolint comments it cannot read once that checkout has changed or gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: lint
lint: ## Run golangci-lint on all code, tests included
	@if command -v micromamba >/dev/null; then bin=$(call programs,lint); \
	else bin=$(CURDIR)/.tools; GOBIN=$$bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2; fi; \
		hack/with-progress "$$bin/golangci-lint" run $(or $(PKGS),./...); \
		$(if $(PKGS),,cd hack/image; ../with-progress "$$bin/golangci-lint" run)

.PHONY: generate
generate: generate-api ## Rebuild every generated file

MARKED = $(foreach dir,$(wildcard apis controllers webhooks internal/operator),paths=./$(dir)/...)

# Generators that read the CRDs or RBAC list this as their prerequisite.
.PHONY: generate-api
generate-api: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object paths=./apis/...
	$(CONTROLLER_GEN) crd rbac:roleName=poolwright webhook $(MARKED) \
		output:crd:dir=config/crd output:rbac:dir=config/rbac output:webhook:dir=config/webhook
	go run ./hack/cmd/ratchet config/crd/resource.*.yaml
	@# kubectl explain wraps text itself, so the line breaks of the Go comments are folded away.
	@sed -i.orig 's/description: |-$$/description: >-/' config/crd/resource.*.yaml && rm config/crd/*.orig

.tools/controller-gen: hack/tools/go.mod hack/tools/go.sum
	go build -C hack/tools -o $(CURDIR)/$@ sigs.k8s.io/controller-tools/cmd/controller-gen

.PHONY: verify
verify: ## Fail if a generated file is out of date or go.mod is not tidy
	@hack/unchanged-by $(MAKE) --no-print-directory generate
	go mod tidy -diff
	go mod tidy -C hack/tools -diff

include $(wildcard hack/make/*.mk)
