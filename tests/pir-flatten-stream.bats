# The op stream as later stages read it, after a filter or a user has edited it.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	copy_example model
	echo 'label_list: [cat, dog]' >model/inference.yml
	pir-flatten model >ops
}

convert() {
	pir2onnx-nodes "$@" | onnx-assemble
}

# assert_line_refused MESSAGE LINE...: the lines, after a header and the definition of value 1.
assert_line_refused() {
	printf '%s\n' "$(head -n 1 ops)" '{"op":"x","out":[{"id":1}]}' "${@:2}" '{"end":true}' >edited
	assert_fails 1 "edited: $1" bash -c 'pir2onnx-nodes edited >/dev/null'
}

@test "jq, CRLF, a byte-order mark and unknown keys and lines change nothing" {
	convert <ops >expected
	for options in -c -cS -M; do
		jq $options . ops | convert | cmp - expected
	done
	sed '1s/^/\xef\xbb\xbf/; s/$/\r\n/' ops | convert | cmp - expected
	jq -c 'if .op then {note: [1]}, . else . end | .mine = true' ops | convert | cmp - expected
}

@test "a custom op's attributes keep their types, and their order doesn't affect the output" {
	jq -c 'if .op == "softmax" then .attrs += {zoom: 2, count: 3} | .floats = ["zoom"] else . end' ops >edited
	convert --custom-op softmax=my:Op <edited >expected
	jq -cS . edited | convert --custom-op softmax=my:Op | cmp - expected
	assert_contains "$(onnx-dump expected)" 'count=3 zoom=2.0'
}

@test "a model that is loaded directly has the line numbers and the checks of its op stream" {
	make_program 'op("1.mystery"; []; 1), (op("1.unknown"; [1]; []; []) + {regions: [region([]; [op("1.relu"; [1]; 2)])]}),
		op("1.other"; [1]; 3), op("1.fetch"; [3]; 4)' >m.json
	pir-flatten m.json >m.jsonl
	pir-inventory --json m.json m.jsonl | jq -c '.models[] | del(.model, .model_dir)' | uniq >reports
	assert_equal "$(jq -c '[.blockers[] | select(.op != "fetch") | .line]' reports)" '[2,3,7]'
	make_program 'op("1.relu"; []; 1), op("1.relu"; [3]; 2)' >m.json
	assert_fails 1 'm.json: line 3: relu uses value 3, which no earlier line defines' pir-inventory m.json
}

@test "value ids can be huge and sparse" {
	convert <ops >expected
	jq -c 'if .op then (.in[]?, .out[].id) |= if . == 0 then 0 else "-\(. + 10)000000000000000" end else . end' ops |
		convert | cmp - expected
}

@test "archives convert to the same bytes as their directory" {
	convert <ops >expected
	tar -cf m.tar model
	tar -caf m.tar.gz model
	tar -caf m.tar.zst model
	zip -qr m.zip model
	for archive in m.tar m.tar.gz m.tar.zst m.zip; do
		pir-flatten $archive | convert | cmp - expected
	done
}

@test "a file for each parameter converts to the same bytes, also from an archive" {
	convert <ops >expected
	jq -r 'select(.tensor) | "\(.tensor) \(.offset)"' ops | tac | while read -r name offset; do
		tail -c +$((offset + 1)) model/inference.pdiparams >"model/$name"
		truncate -s "$offset" model/inference.pdiparams
	done
	rm model/inference.pdiparams
	tar -cf m.tar model
	tar -czf m.tar.gz -C model .
	zip -qr m.zip model
	for model in model m.tar m.tar.gz m.zip; do
		pir-flatten $model | convert | cmp - expected
	done
}

# bats test_tags=posix:names
@test "a path that isn't UTF-8 survives jq" {
	convert <ops >expected
	mv model $'\xff'
	pir-flatten $'\xff' | jq -c . | convert | cmp - expected
}

@test "--weights rebinds a stored stream" {
	convert <ops >expected
	cp -r model copy
	rm -r model
	convert --weights copy/inference.pdiparams <ops | cmp - expected
	convert --weights copy <ops | cmp - expected
	assert_fails 1 'so it is not a copy of' bash -c 'pir2onnx-nodes --weights copy/inference.json ops >/dev/null'
}

@test "an error is printed once, and again only on a different standard error" {
	head -c 3000 "$EXAMPLE" >truncated.json
	assert_fails 1 'truncated' bash -c 'pir-flatten truncated.json | jq -c . | pir2onnx-nodes | onnx-assemble'
	assert_equal "$stderr" 'pir-flatten: truncated.json: the JSON is truncated; download or copy it again'
	assert_equal "$output" ''
	assert_fails 1 'an earlier stage failed: pir-flatten: truncated.json' \
		bash -c 'pir-flatten truncated.json 2>/dev/null | pir2onnx-nodes >/dev/null'
}

@test "a stream must be complete" {
	while IFS='|' read -r filter message; do
		assert_fails 1 "$message" bash -c "$filter ops | pir2onnx-nodes >/dev/null"
	done <<-'END'
		head -n -1|without its end line
		head -c 700|without its end line
		head -c 0|the stage before wrote nothing
		tail -n +2|line 1: the header is missing
		cat ops|the stream continues after its end line
		sed 1s/:1,/:2,/|the stream has version 2
		sed 5s/.$//|line 5: this is not valid JSON
		pir2onnx-nodes|is a node stream, not an op stream
	END
	assert_fails 1 'is a Paddle 3 .json program, not an op stream; put it through pir-flatten' \
		bash -c 'pir2onnx-nodes model/inference.json >/dev/null'
}

@test "a value must be defined once, before its use and in scope" {
	begin='{"block":"begin","args":[{"id":-1}]}'
	assert_line_refused 'line 3: relu uses value 2, which no earlier line defines' '{"op":"relu","in":[2],"out":[{"id":2}]}'
	assert_line_refused 'line 3: value 1 is defined twice' '{"op":"relu","out":[{"id":1}]}'
	assert_line_refused 'line 4: relu uses value 1, which is a result of an enclosing op' "$begin" '{"op":"relu","in":[1]}'
	assert_line_refused 'line 6: relu uses value -1, which belongs to a block that has ended' \
		"$begin" '{"block":"end"}' '{"block":"begin"}' '{"op":"relu","in":[-1]}'
	assert_line_refused 'line 4: the stream ends within a block' "$begin"
}

@test "an invalid line is refused with its line number" {
	while IFS='|' read -r line message; do
		assert_line_refused "line 3: $message" "$line"
	done <<-'END'
		[]|a line must be a JSON object
		{"op":1}|"op" must be a string
		{"op":"relu","in":1}|"in" must be an array
		{"op":"relu","in":[1.5]}|the operands of relu must be value ids
		{"op":"relu","out":[2]}|a value must be an object
		{"op":"relu","out":[{"id":2,"dtype":"float"}]}|there is no dtype named float
		{"op":"relu","out":[{"id":2,"dtype":"bool","shape":[1,1,1,1,1,1,1,1,1,1,1,1,1]}]}|a shape has more than the limit of 12
		{"block":"end"}|a block ends, but no block is open
		{"tensor":"w","file":1,"offset":0}|w is in weight file 1, which no earlier line describes
		{"weight_file":1,"path":"relative","size":1,"modified_ns":1}|a file needs an absolute "path"
		{"metadata":"a","value":1}|"value" must be a string
	END
}
