#!/bin/sh
# Usage: swap-activation.sh MODEL OUT.onnx
# Uses jq as a stage that replaces each hardswish with a relu.
set -eu

pir-flatten "$1" |
	jq -c 'if .op == "hardswish" then .op = "relu" else . end' |
	pir2onnx-nodes | onnx-simplify | onnx-assemble -o "$2"
