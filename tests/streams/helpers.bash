# For the programs that read an op stream.
# shellcheck disable=SC2034  # The tests read LOOP.

# Counts x + y down in a loop, then clamps it in place. It is in version 1 of the format, which must always be read.
LOOP=$ROOT/tests/streams/loop.jsonl

# edited FILTER: the example's op stream, after a jq filter.
edited() {
	pir-flatten "$EXAMPLE" | jq -c "$1"
}

# assemble FILE [OPTION]...: the last two stages.
assemble() {
	pir2onnx-nodes "${@:2}" | onnx-assemble -o "$1"
}

# ports FILE: the inputs and outputs of a model that passes the full check, as "x[n,3] -> y[n]".
ports() {
	"$PYTHON" - "$1" <<-'END'
		import sys, onnx
		onnx.checker.check_model(sys.argv[1], full_check=True)
		graph = onnx.load(sys.argv[1]).graph
		dims = lambda port: ",".join(d.dim_param or str(d.dim_value) for d in port.type.tensor_type.shape.dim)
		print(" -> ".join(" ".join(f"{p.name}[{dims(p)}]" for p in side) for side in (graph.input, graph.output)))
	END
}
