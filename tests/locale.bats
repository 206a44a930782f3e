# No program's output depends on the locale.
# shellcheck disable=SC2154  # bats sets stderr.

load common

setup_file() {
	export LOCPATH=$BATS_FILE_TMPDIR
	# Turkish has a decimal comma, and different case rules for i. In Latin-5, every byte is a valid character.
	localedef -i tr_TR -f ISO-8859-9 "$LOCPATH/latin5"
}

setup() {
	enter_scratch
	model='模型 "一"'
	mkdir "$model"
	sed 's/"fetch_name_0"/"输出"/' "$EXAMPLE" >"$model/inference.json"
	cp "$EXAMPLE_WEIGHTS" "$model"
	echo '{Preprocess: [{scale: 0.485, size: 1000000}], label_list: [猫, 狗]}' >"$model/inference.yml"
	tar -czf 模型.tgz "$model"
	jq -n --arg directory "$model" '{models: [{name: "小", model_dir: $directory, diff_tolerance: {rtol: 0.002}}]}' >清单.json
}

# run_all_programs LOCALE: stores the output of each program in the directory LOCALE.
run_all_programs() {
	local locale_prefix=(env LC_ALL="$1")

	mkdir "$1"
	"${locale_prefix[@]}" pir-flatten "$model" >"$1/ops"
	"${locale_prefix[@]}" pir-flatten 模型.tgz >"$1/archived"
	"${locale_prefix[@]}" pir-annotate "$1/ops" >"$1/annotated"
	"${locale_prefix[@]}" pir-cut --rename 输出=结果 "$1/ops" >"$1/cut"
	"${locale_prefix[@]}" pir2onnx-nodes <"$1/cut" >"$1/nodes"
	"${locale_prefix[@]}" onnx-simplify "$1/nodes" >"$1/simple"
	"${locale_prefix[@]}" onnx-half "$1/simple" >"$1/half"
	"${locale_prefix[@]}" onnx-assemble --metadata 键=值 -o "$1/半.onnx" "$1/half"
	"${locale_prefix[@]}" onnx-assemble --tar -o "$1/包.tar" "$1/simple"
	"${locale_prefix[@]}" onnx-dump "$1/nodes" >"$1/dump"
	"${locale_prefix[@]}" pir2onnx 模型.tgz "$1/全.onnx"
	"${locale_prefix[@]}" pir-inventory 清单.json >"$1/table"
	"${locale_prefix[@]}" pir-inventory --json 清单.json >"$1/report"
	run -1 --separate-stderr "${locale_prefix[@]}" pir-flatten 没有.json
	echo "$stderr" >"$1/error"
}

# bats test_tags=posix:names
@test "the C programs write the same bytes with a decimal comma, in ASCII and in UTF-8" {
	assert_equal "$(env LC_ALL=latin5 printf %.1f 1)" 1,0
	for locale in C.UTF-8 C latin5; do
		run_all_programs "$locale"
		diff -r C.UTF-8 "$locale"
	done
	assert_contains "$(<latin5/ops)" '{\"scale\":0.485,\"size\":1000000}'
	assert_contains "$(<latin5/dump)" 结果
	assert_contains "$(<latin5/table)" 小
	assert_contains "$(<latin5/error)" '没有.json: No such file'
}

# bats test_tags=posix:executables
@test "pir-verify reports the same in each locale" {
	export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache OMP_NUM_THREADS=1
	mkdir -p programs lib/pir2onnx
	cp "$ROOT/bin/pir-verify" programs
	ln -s "$BIN"/{pir2onnx,pir-flatten} programs
	ln -s "$ROOT/lib/python" lib/pir2onnx/python
	for locale in C.UTF-8 C latin5; do
		env LC_ALL="$locale" "$PYTHON" programs/pir-verify -q --no-cache 清单.json --models 小 >"$locale"
		diff C.UTF-8 "$locale"
	done
	assert_contains "$(<latin5)" 输出
}
