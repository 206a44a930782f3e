# The ops of a program, as pir-flatten writes them.
# shellcheck disable=SC2016,SC2154  # The variables in single quotes are jq's; bats sets stderr.

load common
load pir-flatten/helpers

@test "a stream is a header, a line for each op, and an end" {
	make_program 'parameter(1; "w"; [2]),
		op("1.scale"; [1, 0]; [result(2; tensor("i64"; [-1, 0]))]; [text("struct_name"; "/Net/"), text("mode"; "a")])' >m.json
	run pir-flatten m.json
	assert_equal "$output" '{"stream":"pir-ops","version":1,"program_version":3}
{"op":"parameter","out":[{"id":1,"dtype":"float32","shape":[2]}],"attrs":{"name":"w","persistable":true}}
{"op":"scale","scope":"/Net/","in":[1,0],"out":[{"id":2,"dtype":"int64","shape":[-1,0]}],"attrs":{"mode":"a"}}
{"end":true}'
}

@test "ops keep their dialect, except for pd_op" {
	assert_equal "$(flatten_ops '("0.split", "1.split", "2.yield", "3.mine", "4.reshard", "other.op") | op(.; []; 1)' | jq -r .op | xargs)" \
		'builtin.split split cf.yield custom_op.mine pd_dist.reshard other.op'
}

@test "every program version is read" {
	for version in 0 1 2 3 4 9; do
		assert_equal "$(make_program '' | jq ".base_code.version = $version" | pir-flatten | jq -s '.[0].program_version')" $version
	done
}

@test "every kind of attribute becomes a plain value" {
	assert_equal "$(flatten_ops 'op("1.x"; []; []; [
		attr("bool"; value("0.a_bool"; true)), attr("int"; value("0.a_i32"; -3)), attr("float"; value("0.a_f32"; 0.5)),
		text("text"; "a \"b\"\n字"), attr("ints"; value("1.a_intarray"; [1, 2])), attr("dtype"; value("1.a_dtype"; "bool")),
		attr("array"; value("0.a_array"; [value("0.a_i64"; 1), value("0.a_array"; [])])),
		attr("complex"; value("0.a_c64"; [1.5, 2])), attr("type"; value("0.a_type"; floats)),
		attr("scalar"; value("1.a_scalar"; ["int32", 7])), attr("place"; value("1.a_place"; [1, 0, ""])),
		attr("none"; {"#": "NULL"})])' | jq -c .attrs)" \
		'{"bool":true,"int":-3,"float":0.5,"text":"a \"b\"\n字","ints":[1,2],"dtype":"bool","array":[1,[]],"complex":[1.5,2],"type":{"dtype":"float32","shape":[2]},"scalar":7,"place":[1,0,""],"none":null}'
}

@test "numbers that JSON or jq can't represent become strings" {
	make_program 'op("1.x"; []; []; [attr("v"; value("0.a_array"; [
		(("INF", "-INF", "NaN", "NAN") | {"#": "0.a_f32", VD: .}),
		(("#9007199254740992", "#9007199254740993", "#-9223372036854775808") | value("0.a_i64"; .)),
		(("#1.2345678901234568e+18", "#1e+30", "#1e999") | value("0.a_f64"; .))]))])' |
		sed -E 's/"#([^"]+)"/\1/g' | pir-flatten >ops
	assert_equal "$(jq -c '.attrs.v // empty' ops)" \
		'["inf","-inf","nan","nan",9007199254740992,"9007199254740993","-9223372036854775808","1234567890123456768",1e+30,"inf"]'
}

@test "floats that look like integers are listed" {
	assert_equal "$(flatten_ops 'op("3.x"; []; []; [attr("a"; value("0.a_f32"; 1)), attr("b"; value("0.a_f32"; 1.5)),
		attr("c"; value("0.a_i32"; 1)), attr("d"; value("0.a_array"; [value("0.a_f64"; 2)]))])' | jq -c .floats)" '["a","d"]'
}

@test "every kind of type is encoded" {
	assert_equal "$(flatten_ops 'op("1.x"; []; [result(1; value("0.t_vec"; [floats])), result(0; {"#": "NULL"}),
		result(2; value("1.t_dense_tensor_array"; [{"#": "0.t_i32"}, [], "NCHW"])), result(3; {"#": "2.t_stack"})]; [])' | jq -c .out)" \
		'[{"id":1,"list":[{"dtype":"float32","shape":[2]}]},{"id":0,"absent":true},{"id":2,"array":{"dtype":"int32","shape":[]}},{"id":3,"other":"2.t_stack"}]'
	assert_equal "$(flatten_ops '("bool i8 ui8 i16 f16 bf16 f64 c64 c128 f8e4m3fn f8e5m2" / " ")[] | op("1.x"; []; [result(1; tensor(.; []))]; [])' |
		jq -r '.out[0].dtype' | xargs)" 'bool int8 uint8 int16 float16 bfloat16 float64 complex64 complex128 float8_e4m3fn float8_e5m2'
}

@test "bodies follow their op, between block lines" {
	assert_equal "$(flatten_ops 'op("1.while"; [1]; []; []) + {regions: [region([{"#": -1, TT: floats}];
		[op("1.if"; [-1]; []; []) + {regions: [region([]; [op("2.yield"; []; []; [])]), {blocks: []}]}])]}')" \
		'{"op":"while","in":[1],"out":[],"attrs":{}}
{"block":"begin","args":[{"id":-1,"dtype":"float32","shape":[2]}]}
{"op":"if","in":[-1],"out":[],"attrs":{}}
{"block":"begin","args":[]}
{"op":"cf.yield","in":[],"out":[],"attrs":{}}
{"block":"end"}
{"block":"begin","args":[]}
{"block":"end"}
{"block":"end"}'
}

@test "a persistable data op is a parameter" {
	assert_equal "$(flatten_ops '(true, false) as $flag | op("1.data"; []; [result(1; floats)]; [text("name"; "x")]) +
		{OA: [attr("persistable"; value("0.a_array"; [value("0.a_bool"; $flag)]))]}' | jq -r .op | xargs)" 'parameter data'
}

@test "indentation, CRLF, a byte-order mark and key order change nothing" {
	pir-flatten <"$EXAMPLE" | jq -c . >clean
	{
		printf '\xef\xbb\xbf'
		jq --indent 4 . "$EXAMPLE" | sed 's/$/\r/'
	} | pir-flatten | jq -c . | cmp - clean
	jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' "$EXAMPLE" | pir-flatten | jq -c . | cmp - clean
}

@test "a program that is truncated anywhere is refused" {
	for size in 1 20 100 1000 $(($(wc -c <"$EXAMPLE") - 2)); do
		head -c "$size" "$EXAMPLE" >m.json
		assert_refused 'm.json: the JSON is truncated; download' m.json
	done
}

@test "a failure within an op leaves only complete lines" {
	make_program 'op("1.relu"; []; 1), op("1.relu"; ["one"]; 2)' >m.json
	assert_refused "1.relu: an operand's id must be an integer" m.json
	assert_equal "$(jq -r 'keys_unsorted[0]' <<<"$output" | xargs)" 'stream op failed'
}

@test "a corrupt program is refused with the line and byte offset" {
	printf '{\n"base_code":\n?}' >m.json
	assert_refused 'm.json: line 3, byte 15: this is not valid JSON' m.json
	for corruption in 'del(.["#"])' '.A = 1' '.A = [{}]' '.A = [{N: "a"}]' '.O[0] = 1' '.O[0].TT.D = []' '.regions = [1]' '1'; do
		make_program "op(\"1.relu\"; []; 1) | $corruption" >m.json
		assert_refused 'm.json: line 1, byte 138: ' m.json
	done
	make_program '' | jq '.program.regions += [{}]' >m.json
	assert_refused 'one region with one block' m.json
	make_program 'op("1.a\u0000b"; []; 1)' >m.json
	assert_refused 'a string contains \u0000' m.json
}

@test "a second list of ops is refused, even under a duplicate key" {
	make_program 'op("1.relu"; []; 1)' | sed 's/"ops":\(.*\)}\]}\]}}$/"ops":\1,"ops":\1}]}]}}/' >m.json
	assert_refused 'a second list of "ops" starts here' m.json
	make_program '' | jq '.program.regions += .program.regions' >m.json
	assert_refused 'a second list of "ops" starts here' m.json
}

@test "an unpaired surrogate is refused and a surrogate pair is decoded, also across a block boundary" {
	template=$(make_program 'op("1.NAME"; []; 1)')
	before=${template%NAME*} after=${template#*NAME}
	# write_padded OFFSET NAME: the name starts at that offset.
	write_padded() {
		printf '{%*s%s' $(($1 - ${#before})) '' "${before#\{}$2$after"
	}
	for name in '\ud800' '\ud800a' '\uDBFF\u0041' '\ud800\n' '\ud800\ud800' '\udc00' '\\\uDFFF' '\ud83d\ude00\ude00'; do
		write_padded 200 "$name" >m.json
		assert_refused 'an unpaired surrogate' m.json
	done
	# The first read takes 512 bytes.
	for offset in {500..512}; do
		assert_equal "$(write_padded "$offset" '\ud83d\uDE00\\ud800\ud7ff\ue000' | pir-flatten | jq -a 'select(.op).op')" \
			'"\ud83d\ude00\\ud800\ud7ff\ue000"'
		write_padded "$offset" '\ud83d\u0041' >m.json
		assert_refused "byte $((offset + 8)): a string contains an unpaired surrogate" m.json
		assert_equal "$(write_padded $((offset + 1)) '\n\\\\ud800' | pir-flatten | jq 'select(.op).op')" '"\n\\\\ud800"'
	done
}

@test "an unterminated string after the program is refused" {
	echo -n '"more' | cat "$EXAMPLE" - >m.json
	assert_refused 'the JSON is truncated' --no-weights m.json
}

@test "a program that exceeds a limit is refused" {
	make_program 'reduce range(31) as $_ (op("1.relu"; []; 1); op("1.if"; []; []; []) + {regions: [region([]; [.])]})' >m.json
	assert_refused 'bodies are nested deeper than the limit of 30' m.json
	printf '{"base_code":%s' "$(printf '[%.0s' {1..300})" >m.json
	assert_refused 'the nesting is deeper than the limit of 256' m.json
	{
		printf '{"base_code":"'
		head -c 5M /dev/zero | tr '\0' a
	} >m.json
	assert_refused 'longer than the limit of 4 MiB' m.json
}

@test "TensorRT cache programs and training programs are identified" {
	make_program 'op("1.tensorrt_engine"; []; 1)' >m.json
	assert_refused 'is a TensorRT cache program' m.json
	make_program 'op("1.adam_"; []; 1)' >m.json
	assert_refused 'is a training program, because it has the optimizer op adam_' m.json
	make_program 'op("1.relu_grad"; []; 1)' >m.json
	assert_refused 'is a training or start-up program' m.json
	assert_equal "$(flatten_ops 'op("1.relu_grad"; []; 1), op("1.fetch"; [1]; 2)' | wc -l)" 2
}

@test "a file of the wrong type is identified, with advice" {
	while IFS='|' read -r bytes message; do
		printf '%b' "$bytes" >file
		assert_refused "file: is $message" file
	done <<-'END'
		|empty, not a Paddle 3 .json program; download
		\n\x96\x01\x08\x00\x10\xff\xff|a legacy .pdmodel program, not a Paddle 3 .json program; export
		\x80\x04\x95\x01|a Python pickle, such as a .pdparams checkpoint
		\x10\x01\0\0\0\0\0\0{"a"|a safetensors file
		version https://git-lfs.github.com/spec/v1|a Git LFS pointer, not a Paddle 3 .json program; run 'git lfs pull'
		\n<!DOCTYPE html>|an HTML or XML page
		\xff\xfe{\0|UTF-16 text, not a Paddle 3 .json program; save it as UTF-8
		\x08\x08\x12\x03abc|an ONNX model
		{"stream":"pir-ops"}|an op stream
		\x12\x22\x06Header\x3a\x08pir2onnx|a node stream
		Global:\n|a model's YAML configuration, not a Paddle 3 .json program; give the model's .json
		{"model_type":"bert"}|JSON of another kind
		hello|not a Paddle 3 .json program
	END
	assert_refused 'are the arguments swapped?' "$EXAMPLE_WEIGHTS" --weights "$EXAMPLE"
	assert_refused 'missing.json: No such file' missing.json
}

@test "control characters in a name are escaped" {
	make_program 'op("1.\u001b[2J"; ["x"]; 1)' >m.json
	assert_refused '1.\x1b[2J' m.json
}

@test "a closed pipe prints no error, but a full disk does" {
	make_program 'range(20000) | op("1.relu"; []; .)' >m.json
	run --separate-stderr bash -c 'pir-flatten m.json | head -n 1'
	assert_equal "$stderr" ''
	assert_fails 1 'No space left' bash -c 'pir-flatten m.json >/dev/full'
}

@test "a usage error has exit status 2" {
	assert_fails 2 "unexpected argument 'b'" pir-flatten a b
	assert_fails 2 'contradict' pir-flatten --no-weights --weights w "$EXAMPLE"
}
