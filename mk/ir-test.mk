# The programs through which tests/test_ir.py reaches the graph verifier and targets other than the default.

IR_TEST_PROGRAMS = apply-target corrupt-graph

$(IR_TEST_PROGRAMS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/tests/%.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

test-python: $(IR_TEST_PROGRAMS:%=$(BUILD)/%)
test-python: export TEST_PROGRAM_DIRECTORY = $(abspath $(BUILD))

-include $(IR_TEST_PROGRAMS:%=$(BUILD)/tests/%.d)
