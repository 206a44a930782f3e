#!/bin/sh
# Usage: grep-model.sh MODEL
# Prints statistics about a model with grep and jq.
set -eu

ops=$(pir-flatten --no-weights "$1")

echo "Convolutions: $(printf '%s\n' "$ops" | grep -c '"op":"conv2d"')"
echo "Pooling layers:"
printf '%s\n' "$ops" | jq -c 'select(.op == "pool2d") | {scope, type: .attrs.pooling_type}'
echo "Most frequent ops:"
printf '%s\n' "$ops" | jq -r '.op // empty' | sort | uniq -c | sort -rn | head -n 5
