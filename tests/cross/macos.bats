# Nothing here can run the macOS programs, so these tests check only that they are well formed.

load ../common

# for_each_program ARCHITECTURE COMMAND...: runs the command with each program as its last argument.
for_each_program() {
	for source in "$ROOT"/bin/*.c; do
		"${@:2}" "$CROSS/macos-$1/programs/$(basename "$source" .c)"
	done
}

# assert_headers_contain PART FILE
assert_headers_contain() {
	assert_contains "$(llvm-objdump-22 --macho --private-headers "$2" | tr -s ' \n' ' ')" "$1"
}

assert_only_libsystem() {
	assert_equal "$(llvm-otool-22 -L "$1" | awk 'NR > 1 { print $1 }')" /usr/lib/libSystem.B.dylib
}

@test "each program is a position-independent executable for its architecture" {
	for_each_program arm64 assert_headers_contain 'MH_MAGIC_64 ARM64 ALL 0x00 EXECUTE'
	for_each_program x86_64 assert_headers_contain 'MH_MAGIC_64 X86_64 ALL 0x00 EXECUTE'
	for architecture in arm64 x86_64; do
		for_each_program $architecture assert_headers_contain ' PIE '
		for_each_program $architecture assert_headers_contain 'cmd LC_MAIN'
	done
}

@test "each program needs macOS 11, and no library but libSystem" {
	for architecture in arm64 x86_64; do
		for_each_program $architecture assert_headers_contain 'minos 11.0'
		for_each_program $architecture assert_only_libsystem
	done
}

@test "the arm64 programs have the code signature that macOS requires" {
	for_each_program arm64 assert_headers_contain 'cmd LC_CODE_SIGNATURE'
}

@test "transcendental functions are not imported from the system" {
	for architecture in arm64 x86_64; do
		run -0 llvm-nm-22 --undefined-only "$CROSS/macos-$architecture/programs/pir2onnx"
		assert_contains "$output" _malloc
		run -1 grep -E '^_+(a?(sin|cos|tan)h?|atan2|sincos|erfc?|exp(2|10|m1)?|log(2|10|1p)?|pow)f?(_stret)?$' <<<"$output"
	done
}
