# Benchmarks. `mk/setup bench` installs what they need; `make bench BENCH=--help` lists the parts and the options.

BENCH =

.PHONY: bench

bench: all $(BUILD)/stopwatch
	@$(TEST_ENV) STOPWATCH=$(abspath $(BUILD))/stopwatch tests/python -m bench $(BENCH)

$(BUILD)/stopwatch: $(BUILD)/bench/stopwatch.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)
