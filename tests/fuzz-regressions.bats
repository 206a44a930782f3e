# Regression tests for programs, found by fuzzing, that crashed a stage or gave an invalid model.
# shellcheck disable=SC2016  # The $ variables belong to jq.

load common
load fuzz/helpers

# assert_converts OPS [OPTION]...
assert_converts() {
	make_op_stream "$1" | pir2onnx-nodes "${@:2}" | onnx-simplify | onnx-assemble -o m.onnx
	assert_valid_onnx m.onnx
}

# make_stream_with_parameter DIGIT OPS: a stream in which value 3 is an int32 parameter that holds the digit.
make_stream_with_parameter() {
	{
		head -c 16 /dev/zero
		printf '\x04\0\0\0\x08\x02\x10\x01%b\0\0\0' "\\x0$1"
	} >weights
	make_op_stream 'op("parameter"; []; 3; {name: "w", persistable: true}) * {out: [{id: 3, dtype: "int32", shape: [1]}]}, ('"$2)" |
		jq -c --arg path "$PWD/weights" --arg time "$(stat -c %.9Y weights | tr -d .)" '(select(.end) |
			{weight_file: 1, path: $path, size: 28, modified_ns: $time}, {tensor: "w", file: 1, offset: 0}), .'
}

@test "multinomial with zero samples gives an empty tensor" {
	assert_converts 'full(3; []; 0) * {attrs: {dtype: "int32"}}, op("multinomial"; [1, 3]; 2; {replacement: false})'
	assert_contains "$(onnx-dump m.onnx)" 'output y int64[1,0]'
}

@test "complex numbers are not cast" {
	assert_lowering_refused "can't cast complex numbers" 'op("cast"; [1]; 2; {dtype: "complex64"})'
}

@test "gaussian_inplace refuses a dtype that is not a float" {
	assert_lowering_refused 'the dtype must be a float, not bool' 'op("cast"; [1]; 3; {dtype: "bool"}),
		op("gaussian_inplace"; [3]; 2; {mean: 0, std: 1, seed: 0})'
}

# bats test_tags=posix:names
@test "names and metadata must be UTF-8" {
	make_op_stream 'op("relu"; [1]; 2; {}) + {scope: "/层/"}' >ops
	for edit in 's/"x"/"\xed\xb0\x80"/' 's/"y"/"\xc0\xaf"/' 's/层/\xf7\xbf\xbf\xbf/'; do
		sed "$edit" ops >edited
		assert_fails 1 'is not UTF-8' bash -c 'pir2onnx-nodes edited | onnx-assemble -o m.onnx'
	done
	pir2onnx-nodes ops >nodes
	assert_fails 1 "'\\xff' is not UTF-8" onnx-assemble --metadata $'key=\xff' -o m.onnx nodes
	onnx-assemble --metadata "键=$(printf '值%.0s' {1..1000})" -o m.onnx nodes
	assert_valid_onnx m.onnx
}

@test "a parameter needs an element type" {
	assert_lowering_refused "parameter 'w' can't have type undefined" \
		'op("parameter"; []; 2; {name: "w", persistable: true}) | .out[0].dtype = "undefined"'
}

@test "pir-cut --from on a list makes an input of each element" {
	make_op_stream 'op("relu"; [1]; 3; {}), {op: "builtin.combine", in: [3], out: [{id: 4, list: []}]},
		op("concat"; [4]; 2; {axis: 0})' | pir-cut --from 4 | pir2onnx-nodes | onnx-assemble -o m.onnx
	assert_contains "$(onnx-dump m.onnx)" 'input value_3 float32[1,4]'
}

@test "a branch that returns bfloat16 needs opset 16" {
	make_op_stream 'op("data"; []; 3; {name: "c", shape: [], dtype: "bool"}), op("if"; [3]; 2; {}), (4, 5 | {block: "begin"},
		op(if . == 4 then "relu" else "sin" end; [1]; .; {}), op("cast"; [.]; . + 2; {dtype: "bfloat16"}),
		{op: "cf.yield", in: [. + 2]}, {block: "end"})' >ops
	assert_fails 1 'the lowest that works is opset 16' pir2onnx-nodes --opset 13 ops
	pir2onnx-nodes --opset 16 ops | onnx-assemble -o m.onnx
	assert_valid_onnx m.onnx
}

@test "control flow and structural ops have no in-place form" {
	for name in while if fetch builtin.split; do
		assert_lowering_refused "$name has no in-place form" "op(\"${name}_\"; [1]; 2; {})"
	done
}

@test "onnx-half reads a parameter that is a shape" {
	make_stream_with_parameter 4 'op("reshape"; [1, 3]; 2; {})' | pir2onnx-nodes | onnx-half | onnx-assemble -o m.onnx
	assert_valid_onnx m.onnx
	assert_contains "$(onnx-dump m.onnx)" '=[4])'
}

@test "topk whose k is a parameter with value 0 gives an empty tensor" {
	make_stream_with_parameter 0 'op("topk"; [1, 3]; 4; {axis: 1, largest: true, sorted: true}) | .out += [{id: 2, dtype: "int64"}]' |
		pir2onnx-nodes | onnx-simplify | onnx-assemble -o m.onnx
	assert_valid_onnx m.onnx
	assert_contains "$(onnx-dump m.onnx)" 'output y int64[1,0]'
}
