verify: verify-released

.PHONY: verify-released
verify-released: ## Fail if the Go API, a CRD field, a reason, a flag, a metric or a command of the last release is broken
	@hack/with-progress go run ./hack/cmd/compat

.PHONY: released-names
released-names: ## List anew what the last release offers, after moving released.Commit
	@hack/with-progress go run ./hack/cmd/compat -write
