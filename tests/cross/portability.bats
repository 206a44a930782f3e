# The cross-compiled programs write the bytes that the native ones write.

load ../common

TARGETS=(manylinux-x86_64/programs linux-x86_64/programs linux-aarch64/wrappers windows-x86_64/wrappers)

# assert_same_bytes ARGUMENT...: pir2onnx writes the same model on each target.
assert_same_bytes() {
	pir2onnx "$@" expected.onnx
	for target in "${TARGETS[@]}"; do
		echo "$target: $*"
		"$CROSS/$target/pir2onnx" "$@" - | cmp - expected.onnx
	done
	rm expected.onnx
}

setup() {
	enter_scratch
	cp -r "$ROOT/examples/tiny" 模型é
	echo 'label_list: [猫, dog]' >模型é/inference.yml
}

@test "every shared model" {
	run -0 --separate-stderr "$ROOT/tests/python" -c 'from regression.sources import get_groups, get_seeded_model
for name in get_groups()["models"]: print(get_seeded_model(name).path)'
	[ "${#lines[@]}" -gt 0 ]
	for model in "${lines[@]}"; do
		assert_same_bytes "$model"
	done
}

@test "float16, an old opset, and a tar with external data" {
	assert_same_bytes --half-io 模型é
	assert_same_bytes --opset 10 模型é
	assert_same_bytes --tar --external-data 模型é
}

@test "every archive format" {
	for archive in m.tar m.tar.gz m.tar.bz2 m.tar.xz m.tar.zst; do
		tar -caf $archive 模型é
	done
	tar --format=pax -cf m.pax.tar 模型é
	tar -c 模型é | xz --check=sha256 --x86 --delta --lzma2 >m.filters.tar.xz
	for method in STORED DEFLATED BZIP2 LZMA; do
		"$PYTHON" -c 'import pathlib, sys, zipfile
with zipfile.ZipFile(f"m.{sys.argv[1]}.zip", "w", getattr(zipfile, f"ZIP_{sys.argv[1]}")) as archive:
    for path in pathlib.Path("模型é").iterdir(): archive.write(path)' $method
	done
	for archive in m.*; do
		assert_same_bytes --tar --model 模型é "$archive"
	done
}

@test "a stream that is stored on one system is assembled on another with --weights" {
	tar -czf m.tar.gz 模型é
	for model in 模型é m.tar.gz; do
		pir2onnx --no-simplify --tar $model - >expected.tar
		for systems in "$BIN:$CROSS/windows-x86_64/wrappers" "$CROSS/windows-x86_64/wrappers:$BIN"; do
			mkdir original
			cp -r $model original
			"${systems%:*}/pir-flatten" original/$model >ops
			"${systems%:*}/pir2onnx-nodes" ops >nodes
			rm -r original
			"${systems#*:}/onnx-assemble" --tar --weights $model nodes | cmp - expected.tar
			"${systems#*:}/pir2onnx-nodes" --weights $model ops | "${systems#*:}/onnx-assemble" --tar | cmp - expected.tar
		done
	done
}

@test "the manylinux programs need no more than glibc 2.17" {
	for program in "$CROSS"/manylinux-*/programs/*; do
		run -0 llvm-objdump-22 --private-headers "$program"
		assert_equal "$(grep -o 'GLIBC_2[0-9.]*' <<<"$output" | cat - <(echo GLIBC_2.17) | sort -V | tail -n 1)" GLIBC_2.17
		assert_equal "$(awk '$1 == "NEEDED" && $2 !~ /^(lib(c|m|pthread|rt|dl)\.so|ld-linux)/' <<<"$output")" ''
	done
}

@test "the Linux programs are static, and the Windows programs need only the system's libraries" {
	for program in "$CROSS"/linux-*/programs/*; do
		assert_lacks "$(llvm-objdump-22 --private-headers "$program")" INTERP
	done
	for program in "$CROSS"/windows-x86_64/programs/*.exe; do
		run -0 llvm-objdump-22 --private-headers "$program"
		assert_equal "$(awk '/DLL Name/ && $3 !~ /^api-ms-win-crt-/ { print tolower($3) }' <<<"$output" |
			grep -vxE '(advapi32|kernel32|ntdll)\.dll')" ''
	done
}
