# shellcheck disable=SC2154  # bats sets stderr.
load common

# This file has its own cache of Paddle's outputs, so that it neither changes nor depends on the user's.
setup() {
	enter_scratch
	export XDG_CACHE_HOME=$BATS_FILE_TMPDIR/cache OMP_NUM_THREADS=1
	mkdir programs tiny
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" tiny
	# pir-verify uses the converter beside it and the package in ../lib, in the layout of `make install`.
	cp "$ROOT/bin/pir-verify" programs
	ln -s "$BIN"/{pir2onnx,pir-flatten,pir-annotate,pir-cut} programs
	mkdir -p lib/pir2onnx
	ln -s "$ROOT/lib/python" lib/pir2onnx/python
}

run_verify() {
	"$PYTHON" programs/pir-verify "$@"
}

# Makes the converter read the program with hardswish replaced by another op.
break_converter() {
	sed 's/"1.hardswish"/"1.relu"/' "$EXAMPLE" >broken.json
	cp "$EXAMPLE_WEIGHTS" broken.pdiparams
	rm programs/pir2onnx
	printf '#!/bin/sh\nshift\nexec "%s" broken.json "$@"\n' "$BIN/pir2onnx" >programs/pir2onnx
	chmod +x programs/pir2onnx
}

# Removes what Windows lacks from every Python process, so that subprocesses are spawned.
disable_fork() {
	mkdir -p mocks
	echo 'import os, signal; del os.fork, signal.SIGALRM, signal.alarm' >mocks/sitecustomize.py
	export PYTHONPATH=$PWD/mocks
}

@test "a model matches on two generated sets, with progress on stderr" {
	run -0 --separate-stderr run_verify tiny
	[[ ${lines[1]} =~ ^tiny\ +17\ +0\ +fetch_name_0\ +float32\ +\[1,4\]\ .*\ match$ ]]
	assert_contains "${lines[2]}" "[3,4]"
	assert_equal "${lines[3]}" "1 passed, 0 failed"
	assert_contains "$stderr" "[1/1] tiny: running in onnxruntime"
}

@test "each selected model of a manifest is checked at each of its opsets" {
	mkdir lists
	echo '{"models": [{"name": "a", "model_dir": "../tiny", "default_opsets": [11, 13]},
		{"name": "b", "model_dir": "missing"}]}' >lists/m.json
	run_verify lists/m.json --models a --json -j 2 >report.json
	assert_equal "$(jq -c '[.passed, (.results[] | [.model, .opset, .status])]' report.json)" \
		'[true,["a",11,"match"],["a",13,"match"]]'
	assert_fails 1 "no model c; there are: a, b" run_verify lists/m.json --models c
	run -1 --separate-stderr run_verify lists/m.json --json
	assert_equal "$(jq -c '[.passed, .results[].status]' <<<"$output")" '[false,"match","match","bad input"]'
}

@test "a misspelled manifest key fails its model only" {
	echo '{"models": [{"name": "a", "model_dir": "tiny", "diff_tolerence": {"rtol": 0, "atol": 0}},
		{"name": "b", "model_dir": "tiny", "owner": "me"}]}' >m.json
	run -1 --separate-stderr run_verify m.json --json
	assert_equal "$(jq -c '[.results[].status]' <<<"$output")" '["bad input","match"]'
	assert_contains "$output" "diff_tolerence is unknown; write diff_tolerance"
}

@test "an archive matches with a cut, new names and float16 given after --" {
	tar czf tiny.tar.gz tiny
	run -0 run_verify tiny.tar.gz -q -- --before softmax --rename x=image --rename value_21=logits --half-io
	[[ ${lines[1]} =~ ^tiny.tar.gz\ +17\ +0\ +logits\ +float16 ]]
}

@test "--diverge names the op in a model given with --onnx" {
	break_converter
	pir2onnx broken.json broken.onnx
	run -1 run_verify tiny -q --onnx broken.onnx --diverge
	assert_contains "$output" "first diverging op: hardswish in /Stem/Hardswish/"
}

@test "control characters in a model's names are escaped" {
	sed -i 's/fetch_name_0/a\\u001b\\u009b\\u202eb/; s/Stem/\\u001b\\u009b\\u202e/g' tiny/inference.json
	break_converter
	pir2onnx broken.json broken.onnx
	for format in "" --json; do
		run -1 run_verify tiny --onnx broken.onnx --diverge $format
		assert_contains "$output" u202eb
		assert_equal "$(LC_ALL=C tr -d '\n -~' <<<"$output")" ""
	done
}

@test "a mismatch fails, and --diverge names the op" {
	break_converter
	run -1 run_verify tiny -q --diverge
	assert_contains "$output" "tiny at opset 17: mismatch"
	assert_contains "$output" "set 0: fetch_name_0 differs in"
	assert_contains "$output" "first diverging op: hardswish in /Stem/Hardswish/"
}

@test "a failure of Paddle is distinguished from a mismatch and from a refusal" {
	pir2onnx tiny correct.onnx
	sed -i 's/"1.hardswish"/"1.no_such_op"/' tiny/inference.json
	run -1 run_verify tiny -q --onnx correct.onnx
	assert_contains "$output" "tiny: Paddle itself failed"
	run -1 run_verify tiny -q
	assert_contains "$output" "tiny at opset 17: not converted"
	assert_contains "$output" no_such_op
}

@test "without fork, models run in parallel, show progress, and --diverge names the op" {
	disable_fork
	run -0 --separate-stderr run_verify tiny --opset 11 --opset 17 -j 2
	assert_contains "$output" "2 passed, 0 failed"
	assert_contains "$stderr" "[2/2] tiny: running in onnxruntime"
	break_converter
	run -1 run_verify tiny -q --diverge
	assert_contains "$output" "first diverging op: hardswish"
	pir2onnx broken.json broken.onnx
	run -1 run_verify tiny -q --diverge --onnx broken.onnx
	assert_contains "$output" "first diverging op: hardswish"
}

@test "without fork, a crash of the runtime and a hang of Paddle are reported" {
	disable_fork
	echo 'import os; os.abort()' >mocks/cv2.py
	run -1 run_verify tiny -q --runtime opencv
	assert_contains "$output" "opencv crashed: Aborted"
	echo 'import time; time.sleep(600)' >mocks/paddle.py
	run -1 run_verify tiny -q --no-cache --timeout 1
	assert_contains "$output" "Paddle itself failed"
	assert_contains "$output" "timed out"
}

@test "Paddle reads a model whose path is not ASCII" {
	mv tiny "模型 1"
	run -0 run_verify "模型 1" -q --no-cache
	assert_contains "${lines[1]}" "模型 1 "
}

@test "a baseline replaces Paddle" {
	XDG_CACHE_HOME=$PWD/cache
	run_verify tiny -q
	for outputs in "$XDG_CACHE_HOME"/pir2onnx/answers/*/outputs.npz; do
		jq -n --arg file "$outputs" '{name: $file, model_dir: "tiny", semantic_baseline: $file}'
	done | jq -s '{models: .}' >m.json
	# A baseline is compared on the first generated input set, so only that set's cache entry matches.
	run -1 --separate-stderr run_verify m.json --json
	assert_equal "$(jq '[.results[] | select(.passed)] | length' <<<"$output")" 1
	assert_lacks "$stderr" "Paddle's outputs"
}

@test "changed weights cause a cache miss" {
	pir2onnx tiny before.onnx
	run_verify tiny -q --onnx before.onnx
	printf '\0\0\200\100' | dd of=tiny/inference.pdiparams bs=1 seek=$(($(wc -c <"$EXAMPLE_WEIGHTS") - 4)) conv=notrunc
	run -1 run_verify tiny -q --onnx before.onnx
	assert_contains "$output" "tiny: mismatch"
}

@test "a corrupt cache entry is a miss, and is written again" {
	XDG_CACHE_HOME=$PWD/cache
	run_verify tiny -q
	entries=("$XDG_CACHE_HOME"/pir2onnx/answers/*/outputs.npz)
	sha256sum "${entries[@]}" >checksums
	truncate -s 100 "${entries[0]}"
	rm "${entries[1]}"
	run_verify tiny -q
	sha256sum --check checksums
}

@test "neither the cache nor the home directory must be writable" {
	touch file
	HOME=$PWD/file XDG_CACHE_HOME=$PWD/file run -0 run_verify tiny -q
	assert_contains "$output" "1 passed, 0 failed"
}

@test "--help, --version and usage errors need no Python package" {
	# -S hides the installed packages.
	run -0 "$PYTHON" -S programs/pir-verify --help
	assert_contains "$output" --diverge
	run -0 "$PYTHON" -S programs/pir-verify --version
	assert_fails 2 "name a model" "$PYTHON" -S programs/pir-verify
	assert_fails 1 "pip install numpy onnx onnxruntime paddlepaddle" "$PYTHON" -S programs/pir-verify tiny
}

@test "telemetry is off when the command imports ONNX Runtime" {
	mkdir mocks
	echo 'import os; raise RuntimeError("disabled=" + os.environ["ORT_DISABLE_TELEMETRY"])' >mocks/onnxruntime.py
	ORT_DISABLE_TELEMETRY=0 PYTHONPATH=$PWD/mocks run -1 run_verify tiny -q
	assert_contains "$output" disabled=1
}

@test "fixed shapes run on OpenCV, float16 on ONNX Runtime, and the default on OpenVINO" {
	run -0 run_verify tiny -q --input x=2,3,16,24 --runtime opencv
	assert_contains "$output" "[2,4]"
	run_verify tiny -q --runtime openvino
	run_verify tiny -q --half --json | jq -e '.results[0].outputs[0].largest_error > 1e-6'
}

@test "bad input and usage errors have specific messages" {
	assert_fails 1 "missing: No such file or directory" run_verify missing
	echo '{"models": [],}' >list.json
	assert_fails 1 "not JSON" run_verify list.json
	run -1 run_verify tiny/inference.pdiparams
	assert_contains "$output" "bad input"
	assert_fails 1 "must only change the conversion: --help" run_verify tiny -- --help
	assert_fails 2 "write NAME=DIMS" run_verify tiny --input 1,3
	rm tiny/inference.pdiparams
	run -1 run_verify tiny
	assert_contains "$output" "its weights are missing"
}

@test "the version is the converter's" {
	assert_equal "$(run_verify --version)" "$(pir2onnx --version | sed s/pir2onnx/pir-verify/)"
}
