load common
load streams/helpers

examples_directory=$ROOT/examples

@test "grep-model.sh prints op counts and pooling layers" {
	run "$examples_directory/grep-model.sh" "$EXAMPLE"
	assert_contains "$output" "Convolutions: 1"
	assert_contains "$output" '{"scope":"/Head/AdaptiveAvgPool2D/","type":"avg"}'
	assert_contains "$output" "7 parameter"
}

@test "swap-activation.sh replaces hardswish with relu" {
	"$examples_directory/swap-activation.sh" "$EXAMPLE" m.onnx
	assert_valid_onnx m.onnx
	assert_contains "$(onnx-dump m.onnx)" "Relu("
	assert_lacks "$(onnx-dump m.onnx)" "HardSwish("
}

@test "log_softmax.py replaces Softmax with LogSoftmax" {
	pir-flatten "$EXAMPLE" | pir2onnx-nodes | "$PYTHON" "$examples_directory/log_softmax.py" | onnx-assemble >m.onnx
	assert_valid_onnx m.onnx
	assert_contains "$(onnx-dump m.onnx)" "LogSoftmax("
}

@test "draw-layers.sh draws shapes and escapes layer names" {
	sed 's|/Stem/Conv2D/|/a\\"] b\\\\|' "$EXAMPLE" >m.json
	"$examples_directory/draw-layers.sh" m.json m.svg
	assert_equal "$(grep -c 'class="node"' m.svg)" 10
	assert_contains "$(cat m.svg)" '>/a&quot;] b\<'
	assert_contains "$(cat m.svg)" "1 x 8 x 1 x 1"
}

@test "for-npu.sh writes static shapes at opset 11 without NMS" {
	"$PYTHON" "$ROOT/tests/streams/export_detector.py" detector 2>export.log
	"$examples_directory/for-npu.sh" detector m.onnx image=1,3,8,8
	[[ $(ports m.onnx) =~ ^image\[1,3,8,8\]\ -\>\ value_[0-9]+\[1,16,4\]\ value_[0-9]+\[1,2,16\]$ ]]
	assert_lacks "$(onnx-dump m.onnx)" "NonMaxSuppression("
	assert_lacks "$(onnx-dump m.onnx)" "Shape("
	"$PYTHON" -c 'import onnx; assert onnx.load("m.onnx").opset_import[0].version == 11'
}

@test "convert-folder.sh converts every model in a directory" {
	mkdir models
	cp -r "$examples_directory/tiny" "models/it's one"
	cp -r "$examples_directory/tiny" models/two
	"$examples_directory/convert-folder.sh" models
	assert_valid_onnx models/two/inference.onnx
	cmp "models/it's one/inference.onnx" models/two/inference.onnx
}
