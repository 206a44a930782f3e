# The op-case harness must detect invalid cases and incorrect conversions, since every op case depends on it.
load common

setup() {
	enter_scratch
	mkdir -p tests/cases lib
	cp -r "$ROOT"/tests/{harness,python,run-cases,paths.py,peers.py} tests
	ln -s "$ROOT/lib/python" lib/python
	export BIN PYTHON XDG_CACHE_HOME=$PWD/cache
}

# get_failure LINE: prints the failure message of the case on that line.
get_failure() {
	grep -A 1 "^FAIL family.py:$1 " <<<"$output" | tail -n +2
}

@test "each kind of invalid case or incorrect conversion is reported" {
	cat >tests/cases/family.py <<-'END'
		import os, paddle
		from harness import N, assert_close, case, f32
		case("relu", lambda x: paddle.nn.functional.relu(x), f32(N, 3))
		case("tanh", lambda x: x.exp(), f32(N))
		case("sign", lambda x: x.sign(), f32(2, lo=1))
		case("exp", lambda x: os.abort(), f32(N))
		case("exp", lambda x: x.exp(), f32(N), since=12)
		case("exp", lambda x: x.exp(), f32(N), refused="never")
		case("exp", lambda x: x.exp(), f32(N), check=lambda inputs, _, actual: assert_close(actual[0], inputs[0]))
		case("sin", lambda x: x.sin(), f32(N))
	END
	mkdir programs
	ln -s "$BIN"/{pir2onnx,pir2onnx-nodes,onnx-simplify,onnx-assemble} programs
	printf '#!/bin/sh\n"%s" "$@" | sed s/\\"sin\\"/\\"cos\\"/\n' "$BIN/pir-flatten" >programs/pir-flatten
	chmod +x programs/pir-flatten
	BIN=$PWD/programs run -1 tests/run-cases
	assert_contains "$(get_failure 4)" "the export has no tanh"
	assert_contains "$(get_failure 5)" "all inputs give the same output"
	assert_contains "$(get_failure 6)" "Paddle itself failed: crashed"
	assert_contains "$(get_failure 7)" 'opset 10 (fails at [11] too): converts, but should be refused with "opset 12"'
	assert_contains "$(get_failure 8)" 'should be refused with "never"'
	assert_contains "$(get_failure 9)" "the check fails"
	assert_contains "$(get_failure 10)" "output 0 differs"
	assert_contains "$output" "FAIL op table: no passing case names these ops:"
	assert_equal "${lines[-1]}" "1 passed, 8 failed"
}

@test "a case captures its loop variables, and is exported again when a helper changes" {
	cat >tests/cases/family.py <<-'END'
		from harness import N, case, f32
		def helper(x):
		    return getattr(x, name)()
		for name in "sin", "cos":
		    case(name, lambda x: helper(x), f32(N))
	END
	run -0 tests/run-cases family --export-only
	assert_equal "${lines[-1]}" "2 passed, 0 failed"
	sed -i 's/getattr(x, name)/getattr(x, name[:0] + "sin")/' tests/cases/family.py
	run -1 tests/run-cases family --export-only
	assert_contains "$(get_failure 5)" "the export has no cos"
}
