#!/usr/bin/env python3
"""A node-stream stage that replaces each Softmax with a LogSoftmax.

pir-flatten m.json | pir2onnx-nodes | log_softmax.py | onnx-assemble > m.onnx
"""

import sys

from google.protobuf import proto
from onnx import NodeProto

while node := proto.parse_length_prefixed(NodeProto, sys.stdin.buffer):
    if node.op_type == "Softmax":
        node.op_type = "LogSoftmax"
    proto.serialize_length_prefixed(node, sys.stdout.buffer)
