# Control characters in a model's names are escaped in every text output.

load common

# DEL, NEL, CSI, ARABIC LETTER MARK, LINE SEPARATOR, RIGHT-TO-LEFT OVERRIDE and RIGHT-TO-LEFT ISOLATE.
CONTROLS=($'\x7f' $'\xc2\x85' $'\xc2\x9b' $'\xd8\x9c' $'\xe2\x80\xa8' $'\xe2\x80\xae' $'\xe2\x81\xa7')
NAME=marker$(printf %s "${CONTROLS[@]}")é—，

setup() {
	enter_scratch
	mkdir model
	sed "s/fetch_name_0/$NAME/; s/Stem/$NAME/g" "$EXAMPLE" >model/inference.json
	cp "$EXAMPLE_WEIGHTS" model
	pir-flatten model | jq -c . | sed 's/\\u007f/\x7f/g' >raw.ops
}

# assert_escaped TEXT: it has the printable characters of the name, and none of the control characters.
assert_escaped() {
	assert_contains "$1" marker
	assert_contains "$1" é—，
	for control in "${CONTROLS[@]}"; do
		assert_lacks "$1" "$control"
	done
}

@test "reports, streams and messages contain no control characters" {
	assert_contains "$(<raw.ops)" "$NAME"
	for command in 'pir-flatten model' 'pir-annotate raw.ops' 'pir-cut raw.ops' 'pir-inventory --scopes model' \
		'pir-inventory --json model' 'pir2onnx-nodes raw.ops | onnx-dump' 'pir2onnx model - | onnx-dump' \
		'pir2onnx --verbose model m.onnx' 'pir-cut --rename missing=y raw.ops'; do
		run sh -c "$command"
		assert_escaped "$output"
	done
}

@test "escaping does not change a JSON value" {
	assert_equal "$(pir-cut raw.ops | jq -r 'select(.op == "fetch").attrs.name')" "$NAME"
	assert_equal "$(pir-inventory --json model | jq -r '.models[0].outputs[0].name')" "$NAME"
}

@test "--print-pipeline escapes a path on a terminal" {
	run -0 script -qec "pir2onnx -n '$NAME' m.onnx" /dev/null </dev/null
	assert_escaped "$output"
}
