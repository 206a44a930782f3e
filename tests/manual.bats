load common

list_programs() {
	basename -s .c "$ROOT"/bin/*.c
}

@test "the op table in the manual matches --list-ops" {
	pir2onnx-nodes --list-ops | "$ROOT/mk/op-table" | diff - "$ROOT/share/man/pir2onnx-ops.7"
}

@test "every program has --version, and its man page lists each option in --help" {
	for program in $(list_programs); do
		assert_contains "$("$program" --version)" "$program "
		page=$(mandoc -Tmarkdown "$ROOT/share/man/$program.1" | tr -d '\\*')
		for option in $("$program" --help | grep -oE -- '--[a-z][a-z0-9_-]*' | grep -vxE -- '--help|--version'); do
			assert_contains "$page" "$option"
		done
	done
}

@test "every program exits with status 2 on an unknown option" {
	for program in $(list_programs); do
		assert_fails 2 "$program: unknown option '--frobnicate'" "$program" --frobnicate
	done
}

@test "bash completes options and their values" {
	# shellcheck source=share/bash-completion/pir2onnx.bash
	source "$ROOT/share/bash-completion/pir2onnx.bash"
	_pir2onnx pir-cut --be pir-cut
	assert_equal "${COMPREPLY[*]}" --before
	_pir2onnx pir2onnx a --sampling
	assert_equal "${COMPREPLY[*]}" argmax
	for program in $(list_programs) pir-verify; do
		complete -p "$program"
	done
}
