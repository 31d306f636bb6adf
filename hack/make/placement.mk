.PHONY: bench-placement
bench-placement: ## Time one placement decision over 100 targets and 10,000 Pools, and nothing else
	go test ./internal/scheduler ./internal/scheduler/framework -p 1 -run '^$$' -bench Decision
