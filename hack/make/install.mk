# IMG=registry.example.com/poolwright:v1 pushes the image in place of writing dist/image.
IMG ?=
PLATFORMS ?= linux/amd64,linux/arm64

.PHONY: image
image: ## Build the multi-arch image into dist/image, or push it with IMG=registry/name:tag
	@go build -C hack/image -o $(CURDIR)/.tools/image .
	@hack/with-progress .tools/image -version '$(VERSION)' -platforms '$(PLATFORMS)' -push '$(IMG)'

generate: generate-chart

.PHONY: generate-chart
generate-chart: generate-api
	go run ./hack/chart

# The image builder is a module of its own, which ./... does not reach.
test-integrations: $(if $(PKGS),,test-image)
verify: verify-image

.PHONY: test-image
test-image: ## Build the image, push it to a local registry and run the binary from it
	@hack/with-progress go test -C hack/image -count 1 -timeout 30m .

.PHONY: verify-image
verify-image:
	go mod tidy -C hack/image -diff

test-integrations: .tools/promtool

.tools/promtool:
	@hack/get-promtool $(CURDIR)/.tools

.PHONY: demo-argocd
demo-argocd: bin/demo-argocd ## Sync Pools from Git with the real Argo CD (needs micromamba)
	@bin=$(call programs,integrations); PATH="$$bin:$$PATH" exec bin/demo-argocd
