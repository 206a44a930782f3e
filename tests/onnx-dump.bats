#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets stderr_lines.
# Models of other producers are tested in test_dump.py.

load common

setup() {
	enter_scratch
	pir-flatten "$EXAMPLE" | pir2onnx-nodes >nodes
}

@test "a stream shows its inputs, weights, nodes and outputs" {
	run -0 onnx-dump nodes
	assert_equal "${lines[0]}" "opset 17"
	assert_contains "$output" "input x float32[x_dim0,3,x_dim2,x_dim3]"
	assert_contains "$output" "initializer conv2d_0.w_0 float32[8,3,3,3]  # file=1 offset="
	grep -E '^(Conv_[0-9]+) = Conv\(Pad_[0-9]+, conv2d_0.w_0\) .*strides=\[2,2\].*  # /Stem/Conv2D/\1$' <<<"$output"
	assert_equal "${lines[-1]}" "output fetch_name_0 float32[x_dim0,4]"
}

@test "a stream and its model show the same graph" {
	# Only the model has the elements of small weights.
	dump_graph() {
		onnx-dump | grep -Ev '^(ir_version|producer|pir2onnx:|initializer)' | sed -E 's/(_[0-9])=\[[^]]*\]/\1/g'
	}
	onnx-assemble nodes | dump_graph >from-model
	dump_graph <nodes | diff - from-model
}

@test "a truncated stream is printed up to the truncation, with exit status 1" {
	head -c -20 nodes >part
	assert_fails 1 "part: ends too early" onnx-dump part
	assert_contains "$output" " = Softmax("
}

@test "the error for a file of another type names that type" {
	assert_fails 1 "is a Paddle weight file" onnx-dump "$EXAMPLE_WEIGHTS"
}

@test "an earlier stage's failure is shown once" {
	assert_fails 1 "pir-flatten: missing.json" sh -c 'pir-flatten missing.json | pir2onnx-nodes | onnx-dump'
	assert_equal "${#stderr_lines[@]}:$output" 1:
}

@test "a full disk is reported" {
	assert_fails 1 "No space left" sh -c 'onnx-dump nodes >/dev/full'
}
