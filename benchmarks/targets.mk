# Benchmarks and the soak test. See docs/performance.md. Flags go in ARGS: make bench ARGS=--short
.PHONY: bench soak

# function-go-templating is measured if it is at $(GO_TEMPLATING). It opens port 8080 on every
# interface and has no flag against that, so then all runs in a network namespace with only loopback.
BENCH_PEER = $(wildcard $(GO_TEMPLATING))
BENCH_ISOLATED = unshare --net $(if $(filter 0,$(shell id -u)),,--map-root-user) \
	sh -c 'ip link set lo up && exec "$$0" "$$@"'

bench: $(VENV) $(YTT)
	$(if $(BENCH_PEER),$(BENCH_ISOLATED)) $(BIN)/python -m benchmarks.bench --ytt $(YTT) \
		$(if $(BENCH_PEER),--go-templating $(BENCH_PEER)) $(ARGS)

soak: $(VENV)
	$(BIN)/python -m benchmarks.soak $(ARGS)
