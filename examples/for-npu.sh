#!/bin/sh
# Usage: for-npu.sh DETECTOR OUT.onnx SHAPE... (for example, image=1,3,640,640 scale_factor=1,2)
# Converts a detector for a neural processing unit (NPU). Most NPU compilers require static shapes, opset 11 and no
# non-maximum suppression.
set -eu

model=$1 output=$2
shift 2
for shape; do
	set -- "$@" --input "$shape"
	shift
done

pir-flatten "$model" | pir-annotate "$@" | pir-cut --before multiclass_nms3 |
	pir2onnx-nodes --opset 11 | onnx-simplify | onnx-assemble -o "$output"
