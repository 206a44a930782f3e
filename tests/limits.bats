# A small input that describes a huge value uses little memory and time, and an input over a limit is refused early.
# shellcheck disable=SC2016  # The variables in single quotes are jq's.

load common
load pir-flatten/helpers
load fuzz/helpers

@test "a huge fill, range or repeat is left to the runtime" {
	for size in 100000000 1000000000; do
		assert_converts_small "full(2; [$size]; 1)"
		assert_converts_small "full(3; []; 0), full(4; []; $size), full(5; []; 1), op(\"arange\"; [3, 4, 5]; 2; {dtype: \"int64\"})"
		assert_converts_small "full(3; [2]; 1), op(\"tile\"; [3]; 2; {repeat_times: [$size]})"
		assert_converts_small "full(3; [1]; 1), op(\"expand\"; [3]; 2; {shape: [$size]})"
		assert_converts_small "full(3; [2]; 1), op(\"repeat_interleave\"; [3]; 2; {repeats: $size, axis: 0})"
		assert_converts_small "full(3; [2]; 1), op(\"pad\"; [3]; 2; {paddings: [0, $size], pad_value: 0})"
	done
	assert_converts_small 'op("eye"; []; 2; {num_rows: 10000, num_columns: 10000, dtype: "float32"})'
}

@test "a size that overflows is refused" {
	assert_lowering_refused 'overflows 64 bits' 'full(2; [2147483647, 2147483647]; 1)'
	assert_lowering_refused 'overflows 64 bits' 'op("pad"; [1]; 2; {paddings: [0, "9223372036854775807", 0, 0], pad_value: 0})'
	assert_lowering_refused 'overflows 64 bits' 'op("data"; []; 3; {name: "z", shape: [-1, 2147483647, 2147483647, 4], dtype: "bool"}),
		op("flatten"; [3]; 2; {start_axis: 0, stop_axis: 3})'
}

@test "the size of an axis is limited, in every op that can exceed it" {
	local limit='an axis of 2147483648 elements exceeds the limit of 2147483647'

	assert_converts_small 'full(2; [2147483647, 2]; 1)'
	assert_lowering_refused "$limit" 'full(2; [2147483648]; 1)'
	assert_lowering_refused "$limit" 'op("data"; []; 2; {name: "z", shape: [2147483648], dtype: "bool"})'
	assert_lowering_refused "$limit" 'op("data"; []; 3; {name: "z", shape: [2147483648], dtype: "bool"}),
		op("split_with_num"; [3]; 4; {num: 2, axis: 0}), op("stack"; [4]; 2; {axis: 0})'
	assert_lowering_refused "$limit" 'op("tile"; [1]; 2; {repeat_times: [1, 536870912]})'
}

@test "a constant can't claim more elements than it lists" {
	assert_lowering_refused "can't convert assign_value" 'op("assign_value"; []; 2; {shape: [100000000], dtype: "float32", values: [1]})'
}

@test "a weight larger than the limit for constants is not folded, but stays in its file" {
	rows=$(((1 << 26) + 1))
	{ head -c 16 /dev/zero && printf '\x09\0\0\0\x08\x05\x10\x81\x80\x80\x20\x10\x02'; } >weights
	truncate -s "+$((8 * rows))" weights
	make_op_stream "{weight_file: 1, path: \"$PWD/weights\", size: $(stat -c %s weights), modified_ns: \"$(date -r weights +%s%N)\"},
		{tensor: \"w\", file: 1, offset: 0},
		{op: \"parameter\", out: [{id: 3, dtype: \"float32\", shape: [$rows, 2]}], attrs: {name: \"w\", persistable: true}},
		op(\"transpose\"; [3]; 2; {perm: [1, 0]})" | run_with_limits 100 pir2onnx-nodes | run_with_limits 100 onnx-simplify >nodes
	assert_contains "$(onnx-dump nodes)" ' = Transpose(w)'
	run_with_limits 100 onnx-assemble -o /dev/null nodes
}

@test "a record of the node stream is limited" {
	{ make_node_header && printf '\x81\x80\x80\x80\x04'; } >long
	{ make_node_header && printf '\x80\x80\x80\x80\x04'; } >truncated
	for program in onnx-simplify onnx-half onnx-assemble onnx-dump; do
		assert_fails 1 'exceeds the limit of 1024 MiB' run_with_limits 100 "$program" long
		assert_fails 1 'truncated' run_with_limits 100 "$program" truncated
	done
}

@test "the unpacked size of an archive is limited" {
	copy_example model
	truncate -s 1T model/zeros
	tar --sparse -czf m.tar.gz model
	assert_fails 1 'unpacks to over 100 times its size' run_with_limits 500 pir-flatten m.tar.gz
}

@test "the memory of a decompressor is limited" {
	copy_example model
	tar -cf - model | xz -9 >default.tar.xz
	run_with_limits 500 pir-flatten default.tar.xz >ops
	"$PYTHON" - <<-'END'
		import struct, zipfile, zlib
		xz = bytearray(open("default.tar.xz", "rb").read())
		header_end = 12 + 4 * xz[12]
		xz[xz.index(b"\x21\x01", 14) + 2] = 36  # LZMA2's code for a dictionary of 1 GiB
		xz[header_end : header_end + 4] = struct.pack("<I", zlib.crc32(xz[12:header_end]))
		open("m.tar.xz", "wb").write(xz)
		with zipfile.ZipFile("m.zip", "w", zipfile.ZIP_LZMA) as archive:
		    archive.write("model/inference.json")
		with open("m.zip", "r+b") as file:
		    file.seek(30 + len("model/inference.json") + 5)
		    file.write(struct.pack("<I", 1 << 30))
	END
	for archive in m.tar.xz m.zip; do
		assert_fails 1 'needs more than the limit of 512 MiB of memory' run_with_limits 500 pir-flatten $archive
	done
}

@test "the rank is limited, in every op that can exceed it" {
	assert_lowering_refused 'more than 12 dimensions' 'full(2; [range(13) | 1]; 1)'
	assert_lowering_refused 'more than 12 dimensions' 'op("reshape"; [1]; 2; {shape: [range(1000) | 1]})'
	assert_lowering_refused 'the rank of the result exceeds the limit of 12' 'op("unsqueeze"; [1]; 2; {axis: [range(11)]})'
}

@test "the length of a list is limited, in every op that can exceed it" {
	assert_lowering_refused '"in" is longer than the limit of 65536' 'op("add_n"; [range(65537) | 1]; 2; {})'
	assert_lowering_refused '"out" is longer than the limit of 65536' '{op: "relu", in: [1], out: [{id: range(100; 65637)}]}'
	assert_lowering_refused 'numbers exceeds the limit of 65536' 'op("data"; []; 3; {name: "s", shape: [1000000000], dtype: "int64"}),
		op("reshape"; [1, 3]; 2; {})'
	assert_lowering_refused "can't convert split_with_num" 'full(3; [1000000000]; 1),
		op("split_with_num"; [3]; 4; {num: 1000000000, axis: 0}), op("concat"; [4]; 2; {axis: 0})'
	assert_lowering_refused "can't convert unbind" 'full(3; [1000000000]; 1), op("unbind"; [3]; 4; {axis: 0}), op("stack"; [4]; 2; {axis: 0})'
}

@test "nesting is limited" {
	assert_lowering_refused 'deeper than the limit of 30' 'range(10000) | {op: "if", in: [1]}, {block: "begin"}'
	{ make_op_stream empty | sed 1q && head -c 1M /dev/zero | tr '\0' '['; } >ops
	assert_fails 1 'deeper than the limit of 256' run_with_limits 100 pir2onnx-nodes ops
}

# write_infinite_stream START TEXT: an op stream whose second line never ends.
write_infinite_stream() {
	printf '{"stream":"pir-ops","version":1}\n{"op":"relu","attrs":{"a":%s' "$1"
	yes "$2" | tr -d '\n'
}

# bats test_tags=posix:devices
@test "the length of a string and of a run of whitespace is limited" {
	assert_fails 1 'longer than the limit of 4 MiB' run_with_limits 100 pir2onnx-nodes <(write_infinite_stream '"' aaaaaaaa)
	assert_fails 1 'longer than the limit of 4 MiB' run_with_limits 100 pir2onnx-nodes <(write_infinite_stream '' '        ')
}

@test "a side file is limited" {
	copy_example .
	truncate -s 1T inference.yml
	assert_fails 0 'larger than the limit of 32 MiB' run_with_limits 100 pir-flatten inference.json
	{ echo "a: &a $(head -c 1M /dev/zero | tr '\0' a)" && echo 'label_list:' && seq 300000 | sed 's/.*/- *a/'; } >inference.yml
	assert_fails 0 'label_list is longer than the limit of 2 MiB' run_with_limits 100 pir-flatten inference.json
}

@test "pir-inventory holds one model in memory at a time" {
	make_op_stream 'op("relu"; [1]; 3; {}), (range(100; 5100) | op("sin"; [if . == 100 then 3 else . - 1 end]; .; {})),
		op("mystery"; [5099]; 2; {}) + {scope: "/Head/"}' >ops
	make_program 'range(1; 5000) | op("1.relu"; []; .)' | jq -c '{padding: ("x" * 600)} + .' >reordered.json
	# A sanitized build has no memory cap to reach, and 150 models exceed its limit on CPU time.
	model_count=$((${SANITIZED:-0} ? 10 : 150))
	for model in ops reordered.json; do
		pir-inventory --json "$model" | jq -c '.models[0]' >expected
		mapfile -t models < <(seq "$model_count" | sed "s/.*/$model/")
		run_with_limits 100 pir-inventory --json "${models[@]}" | jq -c '.models[]' | uniq | cmp - expected
	done
}

@test "a message lists a limited number of names" {
	jq -n '{models: [range(20000) | {name: "model\(.)", model_dir: "."}]}' >manifest.json
	assert_fails 1 'model39 and 19960 more' run_with_limits 100 pir-inventory --models other manifest.json
	make_op_stream 'range(100; 20100) as $id | op("data"; []; $id; {name: "x\($id)", shape: [], dtype: "bool"})' |
		sed 's/"in":\[2\]/"in":[1]/' >ops
	assert_fails 1 ' more' run_with_limits 100 pir-annotate --input other=1 ops
	assert_fails 1 ' more' run_with_limits 100 pir-cut --rename other=y ops
}
