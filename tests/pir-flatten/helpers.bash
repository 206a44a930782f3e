# shellcheck disable=SC2154  # common.bash sets ROOT and EXAMPLE; bats sets stderr.

# make_program OPS: a program whose ops are the jq expression OPS, which can use the functions of paddle.jq.
make_program() {
	jq -nc -L "$ROOT/tests/pir-flatten" "include \"paddle\"; program([$1])"
}

# flatten_ops OPS: the op stream lines of those ops, without the header and end lines.
flatten_ops() {
	make_program "$1" | pir-flatten | sed '1d;$d'
}

# make_tensor_record SIZE: a tensor record of SIZE float32 zeros, for SIZE below 128.
make_tensor_record() {
	head -c 16 /dev/zero
	printf '\x04\0\0\0\x08\x05\x10%b' "\\x$(printf %x "$1")"
	head -c $((4 * $1)) /dev/zero
}

# copy_example DIRECTORY
copy_example() {
	mkdir -p "$1"
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" "$1"
}

# strip_locations [FILE]: an op stream without the lines that contain file locations.
strip_locations() {
	jq -c 'select(.weight_file or .tensor or .side_file | not)' "$@"
}

# assert_refused MESSAGE ARGUMENT...: pir-flatten fails, and its stream ends with the failure.
assert_refused() {
	assert_fails 1 "$1" pir-flatten "${@:2}" && assert_contains "${lines[-1]}" '{"failed":'
}

# assert_side_file_ignored NOTICE ARGUMENT...: pir-flatten prints the notice, and writes a complete stream without metadata.
assert_side_file_ignored() {
	assert_fails 0 "$1" pir-flatten "${@:2}" && assert_contains "$stderr" 'left out' &&
		assert_lacks "$output" '"metadata"' && assert_equal "${lines[-1]}" '{"end":true}'
}
