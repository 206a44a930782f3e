# A node stream that has values from one checkpoint is never combined with another.

load common
load pir-flatten/helpers

MISMATCH_MESSAGE='is a different checkpoint'

# write_parameter FILE NAME: overwrites the last float of that parameter of the example with 3.
write_parameter() {
	local end

	end=$(pir-flatten "$EXAMPLE" | jq -s --arg name "$2" --argjson size "$(stat -c %s "$EXAMPLE_WEIGHTS")" '
		map(select(.tensor)) | (.[] | select(.tensor == $name).offset) as $start |
		map(.offset | select(. > $start)) + [$size] | min')
	printf '\0\0\x40\x40' | dd of="$1" bs=1 seek=$((end - 4)) conv=notrunc status=none
}

setup() {
	enter_scratch
	copy_example model
	copy_example retrained
	write_parameter retrained/inference.pdiparams batch_norm2d_0.w_0
	pir-flatten model | pir2onnx-nodes | tee plain | onnx-simplify >simplified
}

@test "a simplified stream is refused with retrained weights, also after later stages" {
	onnx-simplify simplified >simplified-twice
	onnx-half simplified >half
	for nodes in simplified simplified-twice half; do
		assert_fails 1 "retrained/inference.pdiparams: $MISMATCH_MESSAGE" \
			onnx-assemble --weights retrained/inference.pdiparams -o m.onnx "$nodes"
		assert_fails 1 "$MISMATCH_MESSAGE" onnx-assemble --weights retrained -o m.onnx "$nodes"
	done
	[ ! -e m.onnx ]
}

@test "onnx-half depends on the weights whose range it checked" {
	copy_example other
	write_parameter other/inference.pdiparams conv2d_0.w_0
	onnx-half plain >half
	assert_fails 1 "$MISMATCH_MESSAGE" onnx-assemble --weights other half
}

@test "pir2onnx-nodes depends on the weights whose int8 range it checked" {
	make_program 'parameter(1; "w"; [2])' >m.json
	make_tensor_record 2 | tee m.pdiparams >other.pdiparams
	printf '\0\0\0\x3f' | dd of=other.pdiparams bs=1 seek=28 conv=notrunc status=none
	pir-flatten m.json | jq -c '(select(.end) |
		{op: "full", out: [{id: 2, dtype: "float32"}], attrs: {shape: [1], value: 1, dtype: "float32"}},
		{op: "dequantize_linear", in: [1, 2], out: [{id: 3, dtype: "float32"}],
			attrs: {quant_axis: -1, bit_length: 8, qmin: -128, qmax: 127, round_type: 0, is_test: true, only_observer: false}},
		{op: "fetch", in: [3], out: [{id: 4, dtype: "float32"}], attrs: {name: "y", col: 0}}), .' | pir2onnx-nodes >nodes
	onnx-assemble --weights m.pdiparams -o m.onnx nodes
	assert_fails 1 "$MISMATCH_MESSAGE" onnx-assemble --weights other.pdiparams nodes
}

@test "a copied or moved file is accepted" {
	onnx-assemble simplified >expected.onnx
	cp -r model copy
	mv model moved
	onnx-assemble --weights copy simplified | cmp - expected.onnx
	onnx-assemble --weights moved simplified | cmp - expected.onnx
}

@test "weights that differ only in bytes that no stage read give the model of those weights" {
	onnx-assemble --weights retrained plain | cmp - <(pir2onnx --no-simplify retrained -)
	copy_example other
	write_parameter other/inference.pdiparams linear_0.w_0
	onnx-assemble --weights other simplified | cmp - <(pir2onnx other -)
}

@test "a file that is replaced with its size and modification time preserved is refused" {
	touch -r model/inference.pdiparams retrained/inference.pdiparams
	cp -p retrained/inference.pdiparams model
	assert_fails 1 "$MISMATCH_MESSAGE" onnx-assemble simplified
	assert_fails 1 "$MISMATCH_MESSAGE" sh -c 'onnx-half simplified >half'
}

@test "a change of permissions is not a change of checkpoint" {
	onnx-assemble simplified >expected.onnx
	chmod 600 model/inference.pdiparams
	onnx-assemble simplified | cmp - expected.onnx
}

@test "the checkpoint in an archive is verified" {
	tar -cf a.tar -C model inference.json inference.pdiparams
	tar -cf b.tar -C retrained inference.json inference.pdiparams
	(cd model && zip -q0 ../a.zip inference.*)
	(cd retrained && zip -q0 ../b.zip inference.*)
	for extension in tar zip; do
		pir-flatten "a.$extension" | pir2onnx-nodes | onnx-simplify >nodes
		cp "a.$extension" copy
		onnx-assemble --weights copy nodes | cmp - <(pir2onnx model -)
		assert_fails 1 "$MISMATCH_MESSAGE" onnx-assemble --weights "b.$extension" nodes
	done
}

@test "a parameter file that was folded entirely is verified" {
	mkdir split
	cp "$EXAMPLE" split
	pir-flatten model | jq -rs 'map(select(.tensor)) | sort_by(-.offset)[] | "\(.tensor) \(.offset)"' >offsets
	while read -r name offset; do
		tail -c +$((offset + 1)) model/inference.pdiparams >"split/$name"
		truncate -s "$offset" model/inference.pdiparams
	done <offsets
	pir-flatten split | pir2onnx-nodes | onnx-simplify >nodes
	cp -r split copy
	onnx-assemble --weights copy nodes | cmp - <(pir2onnx "$EXAMPLE" -)
	printf '\0\0\x40\x40' | dd of=copy/batch_norm2d_0.w_0 bs=1 seek=28 conv=notrunc status=none
	assert_fails 1 "copy/batch_norm2d_0.w_0: $MISMATCH_MESSAGE" onnx-assemble --weights copy nodes
}

@test "--weights does not use the side file of another model" {
	echo 'label_list: [cat]' >model/inference.yml
	copy_example other
	echo 'label_list: [up, down]' >other/inference.yml
	pir-flatten model | pir2onnx-nodes | onnx-assemble --weights other --tar | tar -xO inference.yml |
		cmp - model/inference.yml
}
