#!/usr/bin/env bats
# The rewrite patterns are tested in test_simplify.py and cases/fusion.py.

load common

setup() {
	enter_scratch
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" .
	pir-flatten inference.json | pir2onnx-nodes >nodes
}

@test "the example's batch norm is fused, and its inputs, outputs and convolution name are preserved" {
	onnx-simplify nodes >simplified
	assert_contains "$(onnx-dump nodes)" "BatchNormalization("
	assert_lacks "$(onnx-dump simplified)" "BatchNormalization("
	assert_contains "$(onnx-dump simplified)" "# /Stem/Conv2D/Conv_"
	dump_interface() {
		onnx-dump "$1" | grep -E '^(opset|metadata|input|output) '
	}
	assert_equal "$(dump_interface simplified)" "$(dump_interface nodes)"
	onnx-assemble simplified -o m.onnx
	assert_valid_onnx m.onnx
}

@test "pir2onnx runs onnx-simplify unless --no-simplify is given" {
	pir2onnx inference.json - | cmp - <(onnx-simplify <nodes | onnx-assemble)
	pir2onnx --no-simplify inference.json - | cmp - <(onnx-assemble nodes)
}

@test "a second run changes nothing" {
	onnx-simplify nodes >simplified
	onnx-simplify simplified | cmp - simplified
}

@test "a weight file that has changed is an error" {
	printf x >>inference.pdiparams
	assert_fails 1 inference.pdiparams sh -c 'onnx-simplify nodes >simplified'
	assert_fails 1 inference.pdiparams onnx-assemble simplified -o m.onnx
	[[ ! -e m.onnx ]]
}

@test "a truncated stream or a file of another type is an error" {
	head -c -5 nodes >truncated
	assert_fails 1 "onnx-simplify: truncated" sh -c 'onnx-simplify truncated >simplified'
	assert_fails 1 "onnx-simplify: inference.json" sh -c 'onnx-simplify inference.json >simplified'
}

@test "a second input file is a usage error" {
	assert_fails 2 "onnx-simplify" onnx-simplify nodes nodes
}

@test "--trace names each rewrite and its node, and changes no output" {
	onnx-simplify --trace nodes >traced 2>trace
	grep -E '^onnx-simplify: fuse_affine_into_producer: BatchNormalization /Stem/BatchNorm2D/' trace
	onnx-simplify nodes | cmp - traced
}
