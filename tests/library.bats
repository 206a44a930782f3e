# The C library. tests/slow/library.bats tests it as it is installed.

load common

@test "1,000 conversions on four threads give the command's bytes, return their errors, and leak nothing" {
	local models=(model model.tar.gz model.zip refused.json missing truncated.json truncated.tar.gz short-weights)

	cp -r "$ROOT/examples/tiny" model
	echo '{Preprocess: [{scale: 0.485}], label_list: [cat, dog]}' >model/inference.yml
	tar -czf model.tar.gz model
	zip -qr model.zip model
	sed 's/1\.softmax/1.unknown_op/' "$EXAMPLE" >refused.json
	head -c 3000 "$EXAMPLE" >truncated.json
	head -c -20 model.tar.gz >truncated.tar.gz
	cp -r model short-weights
	truncate -s 100 short-weights/inference.pdiparams
	localedef -i tr_TR -f ISO-8859-9 "$PWD/decimal-comma"
	# With LOCPATH, each newlocale() of glibc leaks a copy of it. The library calls that once.
	echo leak:argz_add_sep >suppressions

	run -0 --separate-stderr env LOCPATH="$PWD" LC_ALL=decimal-comma ASAN_OPTIONS=exitcode=99 \
		LSAN_OPTIONS=suppressions=suppressions \
		"${LIBRARY_STRESS:-$ROOT/build/library-stress}" 4 32 "${models[@]}"
	assert_equal "${lines[*]:0:3}" "0  0  0 "
	assert_contains "${lines[3]}" "1 the model can't be converted"
	assert_contains "${lines[4]}" "3 missing: "
	assert_contains "${lines[5]}" "1 truncated.json: "
	assert_contains "${lines[6]}" "1 truncated.tar.gz: "
	assert_contains "${lines[7]}" "1 short-weights/inference.pdiparams: "
	pir2onnx model expected.onnx
	for path in [0-3]-[0-2].onnx; do
		cmp "$path" expected.onnx
	done
	assert_equal "$(find . -name '?-?.onnx' -o -name '.onnx-*' | wc -l)" 12
}
