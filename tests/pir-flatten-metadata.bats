# What pir-flatten takes from inference.yml and its like.

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	copy_example .
}

metadata() {
	pir-flatten inference.json | jq -sc 'map(select(.metadata) | {(.metadata): .value}) | add'
}

@test "a file that starts with a merge key is no web page" {
	echo '<<: {label_list: [up]}' >inference.yml
	assert_equal "$(metadata)" '{"labels":"up","character":"up"}'
}

@test "a dictionary is kept exactly as written" {
	cat >inference.yml <<-'END'
		PostProcess:
		  character_dict:
		  - "\u3000"
		  - ' '
		  - null
		  - ~
		  - 007
		  - ''''
		  - ''
		  - 字
	END
	assert_equal "$(metadata)" $'{"character":"\xe3\x80\x80\\n \\nnull\\n~\\n007\\n\'\\n\\n字"}'
	echo "PostProcess: {character_dict: [a, '']}" >inference.yml
	assert_equal "$(metadata)" '{"character":"a\n\n"}'
}

@test "PaddleOCR's name, labels and steps are read, through aliases, CRLF and a byte-order mark" {
	cat >inference.yml <<-'END'
		Global: {model_name: tiny}
		Hpi: {shape: &shape [3, 48]}
		PreProcess:
		  transform_ops:
		  - Resize: {size: *shape, scale: 1./255., mean: 0.485, order: '', keep: false, id: '1'}
		  - ToCHW: null
		PostProcess:
		  Topk: {label_list: [up, down]}
	END
	expected='{"model_name":"tiny","preprocess":"[{\"Resize\":{\"size\":[3,48],\"scale\":\"1./255.\",\"mean\":0.485,\"order\":\"\",\"keep\":false,\"id\":\"1\"}},{\"ToCHW\":null}]","labels":"up\ndown"}'
	assert_equal "$(metadata)" "$expected"
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' inference.yml
	assert_equal "$(metadata)" "$expected"
}

@test "PaddleDetection's and PaddleSeg's files are read" {
	echo '{Preprocess: [{type: Permute}], label_list: [traffic light, 2]}' >infer_cfg.yml
	assert_equal "$(metadata)" '{"preprocess":"[{\"type\":\"Permute\"}]","labels":"traffic light\n2","character":"traffic light\n2"}'
	rm infer_cfg.yml
	echo 'Deploy: {transforms: [{type: Normalize}]}' >deploy.yaml
	assert_equal "$(metadata)" '{"preprocess":"[{\"type\":\"Normalize\"}]"}'
	assert_equal "$(pir-flatten . | jq -r 'select(.side_file).path')" "$DRIVE$(pwd -P)/deploy.yaml"
}

@test "the labels of a detector are also in 'character', unless there is a dictionary" {
	echo 'label_list: [title, text]' >inference.yml
	assert_equal "$(metadata | jq -c '[.labels, .character]')" '["title\ntext","title\ntext"]'
	echo 'PostProcess: {character_dict: [a, b]}' >>inference.yml
	assert_equal "$(metadata | jq -c '[.labels, .character]')" '["title\ntext","a\nb"]'
}

@test "unquoted values are what YAML 1.1 takes them for" {
	echo "Preprocess: [yes, Off, 'no', n, 010, 08, 0x1F, 1_000, _1, 9007199254740993, 1.0e-05, -.inf, .nan, nan,
	  !!float '0.5', !!str 1, !!null '', -, .]" | tr -d '\t' >inference.yml
	assert_equal "$(metadata | jq -r .preprocess)" \
		'[true,false,"no","n",8,"08",31,1000,"_1","9007199254740993",1e-05,"-inf","nan","nan",0.5,"1",null,"-","."]'
	echo 'Global: {model_name: null}' >inference.yml
	assert_equal "$(metadata)" null
}

@test "merge keys are followed" {
	cat >inference.yml <<-'END'
		first: &first {a: 1, b: 1}
		second: &second {b: 2, c: 2}
		Preprocess: [{a: 0, <<: [*first, *second], '<<': 3}]
		<<: {label_list: [up]}
	END
	assert_equal "$(metadata | jq -Sc '.preprocess |= fromjson')" \
		'{"character":"up","labels":"up","preprocess":[{"<<":3,"a":0,"b":1,"c":2}]}'
}

@test "a tokenizer is no dictionary" {
	echo 'PostProcess: {character_dict: {vocab: {a: 1}}}' >inference.yml
	assert_equal "$(metadata)" null
}

@test "a program on standard input has the side files of its weights" {
	echo 'label_list: [a]' >inference.yml
	pir-flatten inference.json >expected
	pir-flatten --weights inference.pdiparams <inference.json | cmp - expected
}

# bats test_tags=posix:links
@test "the metadata of a broken side file is left out with a notice" {
	while IFS='|' read -r text message; do
		printf '%b' "$text" >inference.yml
		assert_side_file_ignored "inference.yml: $message" inference.json
	done <<-'END'
		a: b\nc: [d|line 3: this is not valid YAML
		a: 'b\nc: d|line 2: this is not valid YAML (found unexpected end of stream while scanning a quoted scalar from line 1)
		Global: {model_name: "a\\0b"}|line 1: a string holds \0
		a: {<<: 1}|line 1: the key << needs a mapping
		a: \xff|byte 3: this is not valid YAML
		a: *b|line 1: the alias *b has no anchor
		a: 1\n---\nb: 2|line 2: a second document
		label_list: [a, "b\\nc"]|entry 2 of label_list is not one line of text
		label_list: [[a]]|entry 1 of label_list is not one line of text
		Entry not found|it holds no settings
		|it holds no settings
		# \xc4\xa3\xd0\xcd\nlabel_list: [a]|byte 5: this is not valid YAML
		version https://git-lfs.github.com/spec/v1|is a Git LFS pointer
	END
	pir2onnx --tar . - | tar -xO inference.yml | cmp - inference.yml
	assert_equal "$(pir-flatten --no-side-files inference.json 2>&1 >/dev/null)" ''
	ln -sf missing inference.yml
	assert_side_file_ignored 'inference.yml: No such file' inference.json
}

@test "a dictionary that str.splitlines() would split differently is left out, and other metadata stays" {
	for escape in '\n' '\r' '\v' '\f' '\x1c' '\x1d' '\x1e' '\x85' '\u2028' '\u2029'; do
		printf '{Global: {model_name: rec}, PostProcess: {character_dict: [a, "%s", b]}}' "$escape" >inference.yml
		assert_fails 0 "entry 2 of character_dict is not one line of text; the metadata 'character' is left out" metadata
		assert_equal "$output" '{"model_name":"rec"}'
	done
	printf %s 'PostProcess: {character_dict: ["\t", "\u2027", "\xa0", "\u0145"]}' >inference.yml
	assert_equal "$(metadata | jq -ac .character)" '"\t\n\u2027\n\u00a0\n\u0145"'
}

@test "aliases and nesting can't make a small file huge" {
	echo 'a0: &a0 [x, x]' >inference.yml
	for level in {1..40}; do
		echo "a$level: &a$level [*a$((level - 1)), *a$((level - 1))]"
	done >>inference.yml
	echo 'Preprocess: *a40' >>inference.yml
	assert_side_file_ignored 'too large or too deeply nested' inference.json
	printf '[%.0s' {1..300} >inference.yml
	assert_side_file_ignored 'deeper than the limit of 256' inference.json
}

@test "the metadata of a side file past a limit is left out" {
	seq -f '%%TAG !%g! a' 100000 >inference.yml
	assert_side_file_ignored 'too many %TAG lines' inference.json
	printf 'a: &a {%s}\nb: [%s]' "$(seq -s , 2000)" "$(printf '*a,%.0s' {1..600})" >inference.yml
	assert_side_file_ignored 'more than the limit of 1048576 values' inference.json
	printf 'Global: {model_name: %0300000d}' 0 >inference.yml
	assert_side_file_ignored 'model_name is longer than the limit' inference.json
}
