# Loaded by every bats file. Each test starts in an empty directory of its own, with the programs in $BIN first on PATH.
# shellcheck disable=SC2034,SC2154  # The tests read these variables; bats sets status, output and stderr.

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BIN=$(cd "$ROOT" && cd "${BIN:-bin}" && pwd)
PYTHON=${PYTHON:-${XDG_CACHE_HOME:-$HOME/.cache}/pir2onnx/reference/bin/python}
EXAMPLE=$ROOT/examples/tiny/inference.json
EXAMPLE_WEIGHTS=$ROOT/examples/tiny/inference.pdiparams
# What precedes an absolute path in a stream or a message: under Wine, the root directory is a drive.
DRIVE=${DRIVE:-}
PATH=$BIN:$ROOT/bin:$PATH
set -o pipefail

# A file that defines its own setup calls enter_scratch from it.
enter_scratch() {
	cd "$BATS_TEST_TMPDIR" || return
}

setup() {
	enter_scratch
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $1 != *"$2"* ]] && return
	printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# assert_fails STATUS MESSAGE COMMAND...: the command exits with that status, and its stderr contains the message.
assert_fails() {
	run --separate-stderr "${@:3}"
	assert_contains "$stderr" "$2" && assert_equal "$status" "$1"
}

# assert_valid_onnx FILE: the model passes ONNX's full check.
assert_valid_onnx() {
	"$PYTHON" -c 'import onnx, sys; onnx.checker.check_model(sys.argv[1], full_check=True)' "$1"
}
