# shellcheck disable=SC2154  # bats sets stderr.

load common
load streams/helpers

# annotated FILTER [OPTION]...: what jq finds in the annotated example.
annotated() {
	pir-flatten "$EXAMPLE" | pir-annotate "${@:2}" | jq -c "$1"
}

@test "it adds operand types, known values and inferred shapes" {
	assert_equal "$(annotated 'select(.op == "pool2d") | [.operands, .out[0].inferred]')" \
		'[[{"dtype":"float32","shape":[-1,8,-1,-1]},{"dtype":"int64","shape":[2],"value":[1,1]}],{"dtype":"float32","shape":[-1,8,1,1]}]'
}

@test "without options it does not change the model, and it preserves unknown keys" {
	pir-flatten "$EXAMPLE" | assemble plain.onnx
	edited '.mine = 7' | pir-annotate >ops
	assemble annotated.onnx ops
	cmp plain.onnx annotated.onnx
	assert_equal "$(jq .mine ops | sort -u)" 7
	pir-annotate ops | cmp - ops
}

@test "--input fixes and names dimensions" {
	assert_equal "$(annotated 'select(.op == "conv2d") | .out[0].inferred.shape' --input x=n,3,48,31)" '["n",8,24,16]'
	annotated . --input x=batch,-1,48,-1 | assemble m.onnx
	assert_equal "$(ports m.onnx)" "x[batch,3,48,x_dim3] -> fetch_name_0[batch,4]"
}

@test "two dimensions share a name only if they are declared equal" {
	assemble m.onnx "$LOOP"
	assert_equal "$(ports m.onnx)" "x[x_dim0,x_dim1] y[y_dim0,y_dim1] go[] -> out[out_dim0,out_dim1]"
	pir-annotate -i x=n,4 -i y=n,4 "$LOOP" | assemble m.onnx
	assert_equal "$(ports m.onnx)" "x[n,4] y[n,4] go[] -> out[n,4]"
}

@test "None, null, ? and -1 each declare an independent dimension, in --input and in both streams" {
	pir-flatten "$EXAMPLE" >ops
	pir-annotate -i x=marker00,3,marker00,marker00 ops >named.ops
	for marker in None none NULL '?' -1; do
		pir-annotate -i "x=$marker,3,$marker,$marker" ops | cmp - <(pir-annotate ops)
		sed "s/marker00/$marker/g" named.ops | pir2onnx-nodes | cmp - <(pir2onnx-nodes ops)
	done
	pir-annotate -i x=Name,3,Name,Name ops | pir2onnx-nodes | LC_ALL=C sed s/Name/None/g | onnx-assemble -o m.onnx
	assert_contains "$(ports m.onnx)" "x[x_dim0,3,x_dim2,x_dim3] ->"
}

@test "static shapes propagate into bodies, so no Shape node remains" {
	assert_contains "$(pir2onnx-nodes "$LOOP" | onnx-dump)" "Shape("
	pir-annotate -i x=2,4 -i y=1,4 "$LOOP" >ops
	assert_equal "$(jq -c 'select(.op == "shape64") | .out[0].inferred.value' ops)" "[2,4]"
	assert_equal "$(jq -c 'select(.args) | .args[0].inferred.shape' ops)" "[2,4]"
	assert_lacks "$(pir2onnx-nodes ops | onnx-dump)" "Shape("
}

@test "a shape that contradicts the model names the op" {
	assert_fails 1 "line 5: add in /Sum/: the shapes given with --input contradict" pir-annotate -i x=2,4 -i y=3,4 "$LOOP"
	pir-flatten "$EXAMPLE" >ops
	assert_fails 1 "conv2d" pir-annotate -i x=1,4,8,8 ops
	assert_contains "$stderr" "the shapes given with --input contradict"
	assert_fails 1 "has the shape [-1,3,-1,-1] in the model, which [1,3] contradicts" pir-annotate -i x=1,3 ops
	assert_fails 1 "no input 'image'; it has: x" pir-annotate -i image=1,3,8,8 ops
}

@test "--input replaces a static dimension with a number or a name" {
	pir-flatten "$EXAMPLE" | pir-annotate -i x=1,3,32,100 >static.ops
	pir-annotate -i x=-1,3,48,width static.ops | assemble m.onnx
	assert_equal "$(ports m.onnx)" "x[1,3,48,width] -> fetch_name_0[1,4]"
}

@test "after a static dimension is replaced, a custom op doesn't get the dimensions that Paddle recorded" {
	edited 'if .op == "data" then .attrs.shape = [1, 3, 32, 100]
		elif .op == "conv2d" then .out[0].shape = [1, 8, 16, 50] else . end' >static.ops
	for expected in '32,100 [1,8,16,50]' '48,192 [-1,-1,-1,-1]'; do
		pir-annotate -i "x=1,3,${expected% *}" static.ops >ops
		assert_equal "$(jq -c 'select(.op == "conv2d").out[0].shape' ops)" "${expected#* }"
	done
	pir-cut --after conv2d ops | pir2onnx-nodes --custom-op conv2d=plugin:Conv | onnx-dump >text
	assert_contains "$(grep '^output' text)" "float32[value_9_dim0,value_9_dim1,value_9_dim2,value_9_dim3]"
}

@test "an unsupported op is preserved, so that pir-cut can remove it" {
	edited 'if .op == "softmax" then .op = "mystery" else . end' | pir-annotate -i x=1,3,8,8 |
		pir-cut --before mystery | assemble m.onnx
	assert_equal "$(ports m.onnx)" "x[1,3,8,8] -> value_21[1,4]"
}

@test "an invalid shape is a usage error" {
	assert_fails 2 "NAME=SIZE" pir-annotate --input 1,3 "$LOOP"
	assert_fails 2 "not '1x3'" pir-annotate --input x=1x3 "$LOOP"
	assert_fails 2 "2147483647" pir-annotate --input x=2147483648,3 "$LOOP"
	assert_fails 2 "letters, digits" pir-annotate --input "x=a b,3" "$LOOP"
}
