# IMG=registry.example.com/poolwright:v1 pushes the image in place of writing dist/image.
IMG ?=
PLATFORMS ?= linux/amd64,linux/arm64

.PHONY: image
image: .tools/image ## Build the multi-arch image into dist/image, or push it with IMG=registry/name:tag
	@hack/with-progress .tools/image -version '$(VERSION)' -platforms '$(PLATFORMS)' -push '$(IMG)'

.tools/image: FORCE
	@go build -C hack/image -o $(CURDIR)/$@ .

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

test-integrations: $(if $(PKGS),,test-old-kubernetes)

.PHONY: test-old-kubernetes
test-old-kubernetes: ## Run the admission, Kubeform and install suites on Kubernetes 1.30 (needs micromamba)
	@bin=$(call programs,integrations); old=$(call programs,old-control-plane); \
		PATH="$$bin:$$PATH" KUBEBUILDER_ASSETS="$$old" hack/with-progress go test -vet=off -p 1 -count 1 -timeout 30m \
		$(or $(PKGS),./test/admission ./test/kubeform ./test/integration/install) $(TESTFLAGS)

# RELEASE=dist/release takes the chart, install.yaml and the plugin from there, in place of this clone.
RELEASE ?=

.PHONY: test-cluster
test-cluster: ## Install, use and remove IMAGE in the cluster of KUBECONFIG, with the simulator on HOST_ADDRESS (needs micromamba)
	@bin=$(call programs,release); \
		PATH="$$PATH:$$bin" POOLWRIGHT_TEST_CLUSTER=1 RELEASE='$(abspath $(RELEASE))' \
		go test -vet=off -count 1 -timeout 60m -v ./test/cluster -ginkgo.v $(TESTFLAGS)

test-integrations: .tools/promtool

.tools/promtool:
	@hack/get-promtool $(CURDIR)/.tools

.PHONY: demo-argocd
demo-argocd: bin/demo-argocd ## Sync Pools from Git with the real Argo CD (needs micromamba)
	@bin=$(call programs,integrations); PATH="$$bin:$$PATH" exec bin/demo-argocd
