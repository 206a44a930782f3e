# Builds small op streams, and runs stages with resource limits.
# shellcheck disable=SC2016  # The $ variables belong to jq.

# run_with_limits MEGABYTES COMMAND...: limits CPU time and, without sanitizers or Wine, address space.
run_with_limits() (
	ulimit -t 20
	[[ ${SANITIZED:-} || ${WINE:-} ]] || ulimit -v $(($1 << 10))
	"${@:2}"
)

# make_op_stream OPS: an op stream. Value 1 is an input, and value 2 the output, which the jq expression OPS must define.
make_op_stream() {
	jq -nc 'def op($name; $in; $id; $attrs): {op: $name, in: $in, out: [{id: $id, dtype: "float32"}], attrs: $attrs};
		def full($id; $shape; $value): op("full"; []; $id; {shape: $shape, value: $value, dtype: "float32"});
		{stream: "pir-ops", version: 1}, op("data"; []; 1; {name: "x", shape: [1, 4], dtype: "float32"}), ('"$1"'),
		op("fetch"; [2]; 99; {name: "y", col: 0}), {end: true}'
}

# make_node_header: the first record of a node stream.
make_node_header() {
	make_op_stream 'op("relu"; [1]; 2; {})' | pir2onnx-nodes >complete
	head -c "$((1 + $(od -An -tu1 -N1 complete)))" complete
}

# assert_converts_small OPS: every stage runs in 100 MB, and the model is smaller than 10,000 bytes.
assert_converts_small() {
	make_op_stream "$1" | run_with_limits 100 pir-annotate | run_with_limits 100 pir2onnx-nodes | run_with_limits 100 onnx-simplify |
		run_with_limits 100 onnx-half | run_with_limits 100 onnx-assemble -o m.onnx
	(($(stat -c %s m.onnx) < 10000))
}

# assert_lowering_refused MESSAGE OPS
assert_lowering_refused() {
	make_op_stream "$2" >ops
	assert_fails 1 "$1" run_with_limits 100 pir2onnx-nodes ops
}
