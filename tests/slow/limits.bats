# The limits that need a gigabyte of data or a million items to reach.

load ../common
load ../fuzz/helpers

# write_infinite_list ITEM: an op stream whose second line is a list that never ends.
write_infinite_list() {
	printf '{"stream":"pir-ops","version":1}\n{"op":"relu","attrs":{"a":['
	yes "$1,"
}

@test "the number of values in a line is limited, and is refused within 1 GB of memory" {
	for program in pir2onnx-nodes pir-annotate pir-cut pir-inventory; do
		for item in 0 '"ab"' '[0]' '{"key":10}'; do
			assert_fails 1 'more than the limit of 16777216 values' run_with_limits 950 "$program" <(write_infinite_list "$item")
		done
	done
}

@test "the length of a line is limited" {
	assert_fails 1 'longer than the limit of 1024 MiB' run_with_limits 100 pir2onnx-nodes <(write_infinite_list "0$(printf '%4000s' '')")
}

@test "the size of a top-level op is limited" {
	start='{"base_code":{"magic":"pir","version":3},"program":{"regions":[{"blocks":[{"ops":[{"#":"1.relu","A":['
	assert_fails 1 'more than the limit of 16777216 values' run_with_limits 950 pir-flatten - < <(echo "$start" && yes 0,)
	assert_fails 1 'longer than the limit of 1024 MiB' run_with_limits 100 pir-flatten - < <(echo "$start" && yes "0$(printf '%4000s' ''),")
}

# make_stream_with_constant SIZE: a node stream whose output is a constant of that many bytes.
make_stream_with_constant() {
	PYTHONPATH=$ROOT/tests "$PYTHON" -c 'import sys
from node_streams import encode_stream, make_constant, make_output, np
size = int(sys.argv[1])
sys.stdout.buffer.write(encode_stream(make_constant("c", np.zeros(size, np.uint8)), make_output("c", [size], 2)))' "$1"
}

# The memory limit allows two copies: the complete record, and protobuf-c's decoded message.
@test "the size of a constant is limited" {
	make_stream_with_constant $((512 << 20)) | run_with_limits 2500 onnx-assemble -o /dev/null
	assert_fails 1 'record 2 (Initializer): a constant of type uint8[536870913] exceeds the limit of 512 MiB' \
		run_with_limits 2000 onnx-assemble <(make_stream_with_constant $(((512 << 20) + 1)))
}

@test "onnx-dump limits the size of the non-tensor data of a model" {
	assert_fails 1 'more than 1024 MiB that are not tensor data' \
		run_with_limits 6000 onnx-dump <(yes $'\x08\xff\xff\xff\xff\xff\xff\xff\xff' | tr '\n' '\1')
}

@test "the number of archive members is limited" {
	touch empty
	tar -cf - empty | head -c 512 >header
	for _ in {1..10}; do
		cat header header >twice && mv twice header
	done
	# The leading random bytes keep the archive below the compression ratio limit.
	head -c 6M /dev/urandom >noise
	{ tar -cf - -b 1 noise | head -c -1024 && seq 1025 | sed s,.*,header, | xargs cat; } | zstd -q >m.tar.zst
	assert_fails 1 'has over 1048576 members' run_with_limits 500 pir-flatten m.tar.zst
}
