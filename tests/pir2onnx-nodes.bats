# shellcheck disable=SC2154  # bats sets stderr.
load common
load streams/helpers

@test "the three stages give a valid model with Paddle's names and named dimensions" {
	pir-flatten "$EXAMPLE" | pir2onnx-nodes | onnx-assemble >m.onnx
	assert_equal "$(ports m.onnx)" "x[x_dim0,3,x_dim2,x_dim3] -> fetch_name_0[x_dim0,4]"
}

@test "jq in the pipeline does not change the model" {
	pir-flatten "$EXAMPLE" | assemble plain.onnx
	pir-flatten "$EXAMPLE" | jq -cS . | assemble sorted.onnx
	cmp plain.onnx sorted.onnx
}

@test "the node stream refers to weights and does not contain them" {
	pir-flatten "$EXAMPLE" | pir2onnx-nodes >nodes
	"$PYTHON" -c 'import sys; assert open(sys.argv[1], "rb").read()[400:432] not in open("nodes", "rb").read()' \
		"$EXAMPLE_WEIGHTS"
}

@test "the opset determines which ONNX ops are used" {
	assert_contains "$(pir-flatten "$EXAMPLE" | pir2onnx-nodes | onnx-dump)" HardSwish
	assert_lacks "$(pir-flatten "$EXAMPLE" | pir2onnx-nodes --opset 13 | onnx-dump)" HardSwish
}

@test "a refusal lists every op with its count, a scope and the reason, and leaves no model" {
	edited 'if .op == "hardswish" or .op == "softmax" then .op = "mystery"
		elif .op == "conv2d" then .attrs.twist = 1 else . end' >ops
	assert_fails 1 "can't convert mystery (2 times, first in /Stem/Hardswish/): this op is not supported" \
		assemble m.onnx ops
	assert_contains "$stderr" "can't convert conv2d (1 time, in /Stem/Conv2D/): attribute 'twist' is not supported"
	assert_lacks "$stderr" onnx-assemble
	[ ! -e m.onnx ]
}

@test "a missing or invalid argument is refused" {
	edited 'if .op == "softmax" then del(.attrs.axis) else . end' >ops
	assert_fails 1 "attribute 'axis' is missing" pir2onnx-nodes ops
	edited 'if .op == "softmax" then .attrs.axis = 0.5 else . end' >ops
	assert_fails 1 "must contain integers" pir2onnx-nodes ops
	edited 'if .op == "add" then .in += [1] else . end' >ops
	assert_fails 1 "it has 3 operands, but takes 2 at most" pir2onnx-nodes ops
	edited 'if .op == "add" then .in = .in[:1] else . end' >ops
	assert_fails 1 "operand 'y' is missing" pir2onnx-nodes ops
}

@test "an unsupported op that no output depends on is ignored" {
	edited 'if .op == "fetch" then {op: "mystery", in: .in, out: [{id: 99}], attrs: {}}, . else . end' | assemble m.onnx
	assert_valid_onnx m.onnx
}

@test "an opset that is too low is an error without --raise-opset" {
	jq -c 'if .op == "fetch" then {op: "cast", in: [12], out: [{id: 20}], attrs: {dtype: "bfloat16"}}, .in = [20]
		else . end' "$LOOP" >ops
	assert_fails 1 "the lowest that works is opset 13" pir2onnx-nodes --opset 10 ops
	pir2onnx-nodes --opset 10 --raise-opset ops 2>notice | onnx-assemble >raised.onnx
	assert_contains "$(cat notice)" "gets opset 13"
	assemble requested.onnx --opset 13 ops
	cmp raised.onnx requested.onnx
}

@test "--custom-op writes a custom node with its attributes" {
	edited 'if .op == "hardswish" then .op = "custom_op.warp" | .attrs = {gain: 0.5, taps: [1, 2], mode: "fast"}
		else . end' | assemble m.onnx --custom-op custom_op.warp=com.example:Warp
	"$PYTHON" - <<-'END'
		import onnx
		model = onnx.load("m.onnx")
		onnx.checker.check_model(model, full_check=True)
		[node] = [node for node in model.graph.node if node.domain]
		assert (node.domain, node.op_type) == ("com.example", "Warp")
		attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
		assert attributes == {"gain": 0.5, "taps": [1, 2], "mode": b"fast"}
	END
}

@test "a program without outputs is refused" {
	jq -c 'select(.op != "fetch")' "$LOOP" >ops
	assert_fails 1 "no outputs" pir2onnx-nodes ops
}

@test "a stream that is truncated or empty produces no model" {
	head -n -1 "$LOOP" >ops
	assert_fails 1 "pir2onnx-nodes: " assemble m.onnx ops
	assert_fails 1 "empty" assemble m.onnx /dev/null
	[ ! -e m.onnx ]
}

@test "a usage error has exit status 2" {
	assert_fails 2 "from 10 to 28" pir2onnx-nodes --opset 9 "$LOOP"
	assert_fails 2 "random or argmax" pir2onnx-nodes --sampling often "$LOOP"
	assert_fails 2 "PADDLE_OP=DOMAIN:OP" pir2onnx-nodes --custom-op warp "$LOOP"
}

@test "no op has two definitions" {
	assert_equal "$(pir2onnx-nodes --list-ops | cut -f1 | uniq -d)" ""
}
