#!/usr/bin/env bats
# Guarantees of the builder that hold for every op, tested on minimal op streams.

load common

# print_op_stream LINE...: prints an op stream of those lines, whose output is value 3.
print_op_stream() {
	printf '%s\n' '{"stream":"pir-ops","version":1,"program_version":3}' "$@" \
		'{"op":"fetch","in":[3],"out":[{"id":99}],"attrs":{"name":"out","col":0}}' '{"end":true}'
}

# print_data_op ID NAME DTYPE DIMS
print_data_op() {
	printf '{"op":"data","out":[{"id":%d,"dtype":"%s","shape":[%s]}],"attrs":{"name":"%s","dtype":"%s","shape":[%s]}}' \
		"$1" "$3" "$4" "$2" "$3" "$4"
}

print_floor_divide_stream() {
	print_op_stream "$(print_data_op 1 x "$1" 4)" "$(print_data_op 2 y "$1" 4)" \
		'{"op":"floor_divide","in":[1,2],"out":[{"id":3}]}'
}

@test "floor division is correct at the minimum and maximum of an integer dtype" {
	for dtype in int8 int32 int64; do
		print_floor_divide_stream $dtype | pir2onnx-nodes | onnx-assemble >m.onnx
		"$PYTHON" - $dtype <<-'END'
			import sys, numpy, onnxruntime
			limits = numpy.iinfo(sys.argv[1])
			x, y = numpy.array([[limits.min, limits.max, -7, 6], [3, -3, 2, -2]], limits.dtype)
			[actual] = onnxruntime.InferenceSession("m.onnx").run(None, {"x": x, "y": y})
			numpy.testing.assert_array_equal(actual, x // y)
		END
	done
}

@test "node order follows operand order, independent of the C compiler" {
	print_floor_divide_stream float32 | pir2onnx-nodes --opset 10 | onnx-dump >dump
	assert_contains "$(grep -o '= [A-Za-z]*' dump | tr -d '=\n')" 'Less Less Or IsNaN Or Not'
}

@test "a dim assumed in one branch does not narrow the type of a graph input" {
	print_op_stream "$(print_data_op 1 x int64 -1)" "$(print_data_op 2 flag bool '')" \
		'{"op":"if","in":[2],"out":[{"id":3}]}' \
		'{"block":"begin","args":[]}' \
		'{"op":"slice","in":[1,1,1],"out":[{"id":4}],"attrs":{"axes":[0],"infer_flags":[-1],"decrease_axis":[]}}' \
		'{"op":"cf.yield","in":[4]}' '{"block":"end"}' \
		'{"block":"begin","args":[]}' '{"op":"cf.yield","in":[1]}' '{"block":"end"}' |
		pir2onnx-nodes | onnx-dump >dump
	assert_contains "$(cat dump)" 'input x int64[x_dim0]'
}
