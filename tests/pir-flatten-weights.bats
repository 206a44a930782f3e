# How pir-flatten pairs parameters with their records.

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	make_program 'parameter(1; "w2"; [2]), parameter(2; "w10"; [1]), parameter(3; "W"; [3])' >m.json
	{ make_tensor_record 3 && make_tensor_record 1 && make_tensor_record 2; } >m.pdiparams
}

list_offsets() {
	pir-flatten "$@" | jq -r 'select(.tensor) | "\(.tensor)@\(.offset)"' | xargs
}

list_weight_files() {
	pir-flatten "$@" | jq -r 'select(.weight_file).path' | xargs
}

@test "records are assigned to parameter names in bytewise sorted order" {
	assert_equal "$(list_offsets m.json)" 'W@0 w10@36 w2@64'
}

# bats test_tags=posix:nanoseconds
@test "the weight file has its absolute path, size and modification time" {
	touch -d @1700000000.123456789 m.pdiparams
	assert_equal "$(pir-flatten ./m.json | jq -c 'select(.weight_file)')" \
		"{\"weight_file\":1,\"path\":\"$DRIVE$(pwd -P)/m.pdiparams\",\"size\":96,\"modified_ns\":\"1700000000123456789\"}"
}

@test "repeated, non-persistable and nested parameters have no record of their own" {
	make_program 'parameter(1; "b"; [2]), parameter(2; "b"; [2]), (parameter(3; "a"; [9]) | .OA[0] = 0),
		(parameter(4; "a.dropout_state__non_persistable"; [9]) | del(.OA)), (parameter(5; "c"; [1]) | del(.OA)),
		op("1.if"; []; []; []) + {regions: [region([]; [parameter(6; "a.inner"; [9])])]}' >m.json
	{ make_tensor_record 2 && make_tensor_record 1; } >m.pdiparams
	assert_equal "$(list_offsets m.json)" 'b@0 c@32'
}

@test "a record can have LoD levels and packed dimensions" {
	make_program 'parameter(1; "a"; [1, 2]), parameter(2; "b"; [1])' >m.json
	{
		printf '\0\0\0\0\1\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0'
		head -c 512 /dev/zero
		printf '\0\0\0\0\6\0\0\0\x08\x05\x12\2\1\2abcdefgh'
		make_tensor_record 1
	} >m.pdiparams
	assert_equal "$(list_offsets m.json)" 'a@0 b@554'
}

@test "--weights names the file or its directory, also for standard input" {
	mkdir other
	mv m.pdiparams other
	assert_equal "$(list_weight_files m.json --weights other)" "$DRIVE$(pwd -P)/other/m.pdiparams"
	assert_equal "$(list_weight_files --weights other/m.pdiparams <m.json)" "$DRIVE$(pwd -P)/other/m.pdiparams"
	assert_refused 'typo: No such file' m.json --weights typo
	assert_refused 'the directory given for its weights holds none' m.json --weights .
}

@test "the ops are written even without weights" {
	pir-flatten m.json | strip_locations >expected
	pir-flatten --no-weights m.json | cmp - expected
	pir-flatten <m.json | cmp - expected
	rm m.pdiparams
	pir-flatten m.json | cmp - expected
}

@test "a model without parameters needs no weight file, even if one is named" {
	make_program 'op("1.relu"; []; 1)' >none.json
	pir-flatten none.json --weights none.pdiparams | cmp - <(pir-flatten none.json)
	assert_refused 'belong to another model' none.json --weights m.pdiparams
}

@test "each parameter can have a file of its own" {
	rm m.pdiparams
	make_tensor_record 2 >w2
	make_tensor_record 1 >w10
	assert_refused 'W: No such file' m.json
	make_tensor_record 3 >W
	assert_equal "$(list_offsets m.json)" 'W@0 w10@0 w2@0'
	assert_equal "$(list_weight_files m.json)" "$DRIVE$(pwd -P)/W $DRIVE$(pwd -P)/w10 $DRIVE$(pwd -P)/w2"
}

@test "a parameter name with path traversal is refused" {
	mkdir model
	make_tensor_record 2 | tee secret >model/w
	make_program 'parameter(1; "../secret"; [2]), parameter(2; "w"; [2])' >model/__model__.json
	assert_refused "'../secret' is not a plain file name" model
}

@test "weights of another model are reported" {
	{ make_tensor_record 3 && make_tensor_record 5 && make_tensor_record 2; } >m.pdiparams
	assert_refused 'holds float32[5] where the program has the parameter w10, float32[1]: these weights belong to another model' m.json
	{ make_tensor_record 3 && make_tensor_record 1; } >m.pdiparams
	assert_refused "ends after 2 of the program's 3 parameters" m.json
	{ make_tensor_record 3 && make_tensor_record 1 && make_tensor_record 2 && make_tensor_record 1; } >m.pdiparams
	assert_refused "has 28 bytes more than the program's parameters need" m.json
}

@test "truncated and corrupt weights are reported" {
	for size in 95 70; do
		truncate -s $size m.pdiparams
		assert_refused 'm.pdiparams: is truncated within the tensor record at byte 64' m.json
	done
	head -c 96 /dev/zero >m.pdiparams
	assert_refused 'byte 0 is not the start of a tensor record' m.json
}

@test "the error for a wrong weight file names its file type" {
	echo 'version https://git-lfs.github.com/spec/v1' >m.pdiparams
	assert_refused 'm.pdiparams: is a Git LFS pointer, not a Paddle weight file' m.json
	assert_refused 'are the arguments swapped?' m.json --weights m.json
	mkfifo pipe
	assert_refused 'pipe: is a pipe or a device' m.json --weights pipe
}

# bats test_tags=posix:names
@test "paths can hold spaces, quotes, Chinese and bytes that aren't UTF-8" {
	mkdir "a \"模型\"" $'\xff'
	cp m.* "a \"模型\""
	cp m.* $'\xff'
	assert_equal "$(LC_ALL=C pir-flatten "a \"模型\"" | jq -r 'select(.weight_file).path')" "$DRIVE$(pwd -P)/a \"模型\"/m.pdiparams"
	assert_equal "$(pir-flatten $'\xff' | jq -c 'select(.weight_file).path[-14:-11]')" '[47,255,47]'
}
