# Fuzzing, with libFuzzer under the sanitizers; see tests/fuzz/run.

FUZZ_SECONDS = 60
FUZZ_TARGETS = program weights ops nodes onnx manifest
FUZZ_HELPERS = common mutate_json mutate_protobuf
FUZZERS = $(FUZZ_TARGETS:%=$(BUILD)/fuzz/%)
FUZZ_ENV = $(TEST_ENV) FUZZERS=$(abspath $(BUILD))/sanitized/fuzz
MUTATIONS = 10000
EDITS = 50000

.PHONY: fuzz test-fuzz test-mutations test-edits fuzzers fuzz-seeds link-fuzzers
.PHONY: $(FUZZ_TARGETS:%=fuzz-%) $(FUZZ_TARGETS:%=test-fuzz-%)

# Runs each target for FUZZ_SECONDS, starting from the corpus of earlier runs.
fuzz: $(FUZZ_TARGETS:%=fuzz-%)
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzers fuzz-seeds
	@$(FUZZ_ENV) tests/fuzz/run $(FUZZ_SECONDS) $*

# A fixed number of runs from the seeds alone.
test-fuzz: $(FUZZ_TARGETS:%=test-fuzz-%)
$(FUZZ_TARGETS:%=test-fuzz-%): test-fuzz-%: fuzzers fuzz-seeds
	@$(FUZZ_ENV) tests/fuzz/run short $*

test-mutations: all
	$(TEST_ENV) tests/python -m fuzz.mutations -j $(JOBS) $(MUTATIONS)

test-edits: fuzz-seeds
	$(TEST_ENV) tests/python -m fuzz.edits -j $(JOBS) $(EDITS)

fuzz-seeds: all
	$(TEST_ENV) tests/run-cases -j $(JOBS) --export-only
	$(TEST_ENV) tests/python -m fuzz.seeds

fuzzers:
	$(MAKE) $(SANITIZED_BUILD) link-fuzzers

link-fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/tests/fuzz/%.o $(FUZZ_HELPERS:%=$(BUILD)/tests/fuzz/%.o) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

# Only the library has coverage instrumentation.
$(BUILD)/tests/fuzz/%.o: ALL_CFLAGS += -fno-sanitize=fuzzer-no-link

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
