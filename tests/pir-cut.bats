load common
load streams/helpers

# cut_example FILE OPTION...: converts a cut of the example, with fixed shapes.
cut_example() {
	pir-flatten "$EXAMPLE" | pir-annotate -i x=2,3,8,8 | pir-cut "${@:2}" | assemble "$1"
}

@test "with no options the stream passes unchanged" {
	pir-cut "$LOOP" | cmp - "$LOOP"
}

@test "outputs are chosen by op, value and scope" {
	cut_example m.onnx --before softmax
	assert_equal "$(ports m.onnx)" "x[2,3,8,8] -> value_21[2,4]"
	cut_example m.onnx --after conv2d --output 19
	assert_equal "$(ports m.onnx)" "x[2,3,8,8] -> value_9[2,8,4,4] value_19[2,8]"
	cut_example after.onnx --after /Stem/
	cut_example before.onnx --before /Head/
	assert_equal "$(ports after.onnx)" "x[2,3,8,8] -> value_16[2,8,4,4]"
	cmp after.onnx before.onnx
}

@test "unused ops and their weights are removed" {
	pir-flatten "$EXAMPLE" | pir-cut --before batch_norm >ops
	assert_equal "$(jq -r '.op // .tensor // empty' ops | xargs)" "parameter data conv2d assign fetch conv2d_0.w_0"
	assert_equal "$(pir-cut --after add "$LOOP" | jq -r 'select(.op == "data").attrs.name' | xargs)" "x y"
}

@test "the two parts of a cut compute the same result as the original" {
	cut_example whole.onnx --add-output hardswish
	cut_example head.onnx --from /Stem/ --rename value_16=features --rename fetch_name_0=classes
	assert_equal "$(ports whole.onnx)" "x[2,3,8,8] -> fetch_name_0[2,4] value_16[2,8,4,4]"
	assert_equal "$(ports head.onnx)" "features[2,8,4,4] -> classes[2,4]"
	"$PYTHON" - <<-'END'
		import numpy as np
		from onnxruntime import InferenceSession
		x = np.random.default_rng(0).standard_normal((2, 3, 8, 8), np.float32)
		classes, features = InferenceSession("whole.onnx").run(None, {"x": x})
		np.testing.assert_allclose(InferenceSession("head.onnx").run(None, {"features": features})[0], classes, 1e-6)
	END
}

@test "a value is copied before a later op overwrites it" {
	pir-cut --add-output 5 "$LOOP" | assemble m.onnx
	"$PYTHON" - <<-'END'
		import numpy as np
		from onnxruntime import InferenceSession
		x = np.float32([[-1, 2]])
		clamped, raw = InferenceSession("m.onnx").run(None, {"x": x, "y": x, "go": np.array(True)})
		assert (clamped.tolist(), raw.tolist()) == ([[0, 1]], [[-5, 1]])
	END
}

@test "an op name that matches several ops needs an index" {
	pir-flatten "$EXAMPLE" >ops
	assert_fails 1 "one of 7 parameter ops: write parameter#1 to parameter#7" pir-cut --after parameter ops
	pir-cut --after 'parameter#-1' --after 'parameter#1' ops | assemble m.onnx
	assert_equal "$(ports m.onnx)" " -> value_7[8,3,3,3] value_1[4]"
}

@test "names can be swapped, but not duplicated" {
	pir-cut -r x=y -r y=x "$LOOP" >ops
	assert_equal "$(jq -r 'select(.op == "data").attrs.name' ops | xargs)" "y x go"
	assert_fails 1 "would be named 'y'" pir-cut -r x=y "$LOOP"
	assert_fails 1 "the names are: x, y, go, out" pir-cut -r z=y "$LOOP"
	assert_fails 2 "OLD=NEW" pir-cut -r x "$LOOP"
}

@test "an invalid selector is reported with the cause" {
	assert_fails 1 "matches 'nms'" pir-cut --before nms "$LOOP"
	assert_fails 1 "line 6: while: 'subtract' is in the body" pir-cut --after subtract "$LOOP"
	assert_fails 1 "so the cut model would be empty" pir-cut --before x "$LOOP"
}

@test "a --from that no output depends on is an error" {
	pir-flatten "$EXAMPLE" >ops
	assert_fails 1 "--from softmax: no output" pir-cut --from softmax --after conv2d ops
	assert_fails 1 "--from conv2d: no output" pir-cut --from conv2d --from hardswish ops
	assert_fails 1 "--from x: no output" pir-cut --from x --from conv2d ops
	pir-cut --from conv2d --from conv2d --from x --add-output x ops | assemble m.onnx
	assert_equal "$(onnx-dump m.onnx | awk '$1 == "input" { print $2 }' | xargs)" "x value_9"
}

@test "--from accepts the name of an output" {
	cut_example m.onnx --from fetch_name_0
	assert_equal "$(ports m.onnx)" "value_22[2,4] -> fetch_name_0[2,4]"
}

@test "the result of a fetch can be selected" {
	pir-flatten "$EXAMPLE" | pir-cut --after fetch | assemble m.onnx
	assert_contains "$(ports m.onnx)" '-> value_23['
}
