#!/bin/sh
# Usage: convert-folder.sh DIRECTORY
# Converts all models under DIRECTORY in parallel. Each inference.onnx is written next to its inference.json.
set -eu

# shellcheck disable=SC2016  # The inner shell expands $1.
find "$1" -name inference.json -print0 | xargs -0 -r -n 1 -P "$(nproc)" sh -c 'pir2onnx -q "$1" "${1%.json}.onnx"' sh
