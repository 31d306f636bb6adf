generate: generate-apidoc

.PHONY: generate-apidoc
generate-apidoc: generate-api
	go run ./hack/cmd/apidoc docs/api.md config/crd/resource.*.yaml
