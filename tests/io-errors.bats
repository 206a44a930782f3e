# How every filter handles an output error or an invalid edited stream.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load pir-flatten/helpers
load fuzz/helpers

COMMANDS=('pir-flatten model' 'pir-annotate ops' 'pir-cut ops' 'pir2onnx-nodes ops' 'onnx-simplify nodes'
	'onnx-half nodes' 'onnx-assemble nodes' 'onnx-dump nodes' 'pir-inventory model' 'pir2onnx model -')

setup() {
	enter_scratch
	copy_example model
	pir-flatten model | tee ops | pir2onnx-nodes >nodes
}

@test "a full disk is reported once" {
	for command in "${COMMANDS[@]}"; do
		assert_fails 1 'standard output: No space left' sh -c "$command >/dev/full"
		assert_equal "${#stderr_lines[@]}" 1
	done
}

@test "a closed pipe ends the program without a message" {
	mkfifo fifo
	for command in "${COMMANDS[@]}"; do
		run -141 sh -c "exec 5<>fifo 6>fifo 5<&-; $command >&6"
		assert_equal "$output" ""
	done
}

@test "output is never appended to an input file" {
	echo 'label_list: [cat]' >model/inference.yml
	before=$(cat ops nodes model/* | cksum)
	for command in "${COMMANDS[@]}"; do
		read -r _ input _ <<<"$command"
		files=("$input")
		[[ -f $input ]] || files=(model/inference.{json,pdiparams,yml})
		for file in "${files[@]}"; do
			assert_fails 1 'choose another output' sh -c "$command >>$file"
		done
	done
	assert_fails 1 'standard input: is both' sh -c 'pir-annotate <ops >>ops'
	assert_equal "$(cat ops nodes model/* | cksum)" "$before"
	pir-flatten model >model/ops.json
}

@test "a wrong operand count and a cycle are refused with their line" {
	assert_lowering_refused "line 3: can't convert add (1 time): operand 'y' is missing" 'op("add"; [1]; 2; {})'
	assert_lowering_refused "line 3: can't convert relu (1 time): it has 2 operands" 'op("relu"; [1, 1]; 2; {})'
	assert_lowering_refused 'line 3: relu uses value 3, which no earlier' 'op("relu"; [3]; 2; {}), op("relu"; [2]; 3; {})'
}
