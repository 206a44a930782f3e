#!/usr/bin/env bats
# The rules for what stays float32 are tested in test_half.py.

load common

setup() {
	enter_scratch
	pir-flatten "$EXAMPLE" | pir2onnx-nodes | onnx-simplify >nodes
}

@test "weights become float16 and stay references, and inputs and outputs stay float32" {
	onnx-half nodes >half
	run -0 onnx-dump half
	assert_contains "$output" "input x float32["
	assert_contains "$output" "initializer conv2d_0.w_0 float16[8,3,3,3]  # file=1 offset="
	assert_equal "${lines[-1]}" "output fetch_name_0 float32[x_dim0,4]"
	assert_equal "$(grep -c ' = Cast(' <<<"$output")" 2
}

@test "--half-io needs no Cast" {
	onnx-half --half-io <nodes >half
	run -0 onnx-dump half
	assert_contains "$output" "input x float16["
	assert_equal "${lines[-1]}" "output fetch_name_0 float16[x_dim0,4]"
	assert_lacks "$output" Cast
}

@test "--keep-float32 takes an op or a substring of a scope" {
	for name in Conv Stem; do
		assert_contains "$(onnx-half --keep-float32 "$name" nodes | onnx-dump)" "conv2d_0.w_0 float32["
	done
	assert_contains "$(onnx-half --keep-float32 Softmax nodes | onnx-dump)" "conv2d_0.w_0 float16["
}

@test "a name that matches nothing is an error" {
	assert_fails 1 "no ONNX op or scope matches 'Tail'" onnx-half --keep-float32 Conv --keep-float32 Tail nodes
	assert_fails 1 "no ONNX op or scope matches ''" onnx-half --keep-float32 '' nodes
}

@test "a second pass changes no weight" {
	onnx-half nodes >once
	diff <(onnx-dump once | grep ^initializer) <(onnx-half once | onnx-dump | grep ^initializer)
}

@test "a truncated stream is an error" {
	head -c -9 nodes >truncated
	assert_fails 1 "onnx-half: " onnx-half truncated
}

@test "pir2onnx --half writes a valid model" {
	pir2onnx --half "$EXAMPLE" half.onnx
	assert_valid_onnx half.onnx
	assert_contains "$(onnx-dump half.onnx)" "conv2d_0.w_0 float16["
}
