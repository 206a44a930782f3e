# The program through which tests/test_inference.py sees the shape rules and the evaluator.

$(BUILD)/show-inference: $(BUILD)/tests/show-inference.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

test-python: $(BUILD)/show-inference
test-python: export SHOW_INFERENCE = $(abspath $(BUILD))/show-inference

-include $(BUILD)/tests/show-inference.d
