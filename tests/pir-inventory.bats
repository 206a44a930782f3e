load common
load streams/helpers

setup() {
	enter_scratch
	mkdir -p "zoo/tiny model"
	cp "$EXAMPLE" "zoo/tiny model/"
	cp "$LOOP" zoo/loop.jsonl
	cat >zoo/manifest.json <<-'END'
		{"models": [{"name": "tiny", "model_dir": "tiny model"}, {"name": "loop", "model_dir": "loop.jsonl"}],
		 "subgraph_targets": [{"id": "stem", "label": "The stem", "match": "/Stem/"},
		                      {"id": "neck", "label": "The neck", "match": "/Neck/"}]}
	END
}

# report FILTER ARGUMENT...
report() {
	pir-inventory --json "${@:2}" | jq -c "$1"
}

@test "it describes a model without its weights" {
	assert_equal "$(report '.models[0] | [.model, .converts, .lowest_opset, .parameter_count, .parameter_bytes]' "zoo/tiny model")" \
		'["tiny model",true,10,7,1136]'
	assert_equal "$(report '.models[0] | [.inputs, .outputs[0].shape]' "zoo/tiny model")" \
		'[[{"dtype":"float32","shape":[-1,3,-1,-1],"name":"x"}],[-1,4]]'
}

@test "it counts ops and scopes in bodies, in a stream on standard input" {
	assert_equal "$(report '.models[0] | [.op_count, .op_counts.data, .op_counts.subtract, .struct_names]' <"$LOOP")" \
		'[14,3,1,["/Body/","/Clamp/","/Sum/"]]'
}

@test "it lists every op that blocks a model" {
	jq -c 'if .op == "add" or .op == "subtract" then .op = "mystery" else . end' "$LOOP" >ops
	assert_equal "$(report '.models[0] | [.converts, .lowest_opset, (.blockers[] | .op, .count, .scope)]' ops)" \
		'[false,null,"mystery",2,"/Sum/"]'
	assert_contains "$(pir-inventory ops)" "blocked by  mystery x2"
}

@test "it reports which models cover each op and each subgraph target" {
	pir-inventory --json --targets zoo/manifest.json zoo/manifest.json >report.json
	assert_equal "$(jq -c '.operator_targets[] | select(.op_name == ("add", "relu", "sigmoid")) | .covered_by_models' report.json | xargs)" \
		'[tiny,loop] [loop] []'
	assert_equal "$(jq -c '.subgraph_targets[] | [.id, .currently_covered, (.covered_by_models[] | .model, .op_count, .op_types)]' report.json | xargs)" \
		'[stem,true,tiny,3,[batch_norm_,conv2d,hardswish]] [neck,false]'
	assert_equal "$(jq -c '.summary | [.selected_models, .covered_operator_target_count, .implemented_subgraph_target_count, .covered_subgraph_target_count]' report.json)" \
		'[["tiny","loop"],21,2,1]'
	assert_equal "$(jq .summary.implemented_operator_target_count report.json)" "$(pir2onnx-nodes --list-ops | wc -l)"
}

@test "the table has the same data as the JSON" {
	run pir-inventory --scopes --targets zoo/manifest.json zoo/manifest.json
	assert_contains "$output" "input       x float32[-1,3,-1,-1]"
	assert_contains "$output" "/Body/, /Clamp/, /Sum/"
	assert_contains "$output" "target neck (The neck): not covered"
	assert_contains "$output" "At opset 17, 2 of 2 convert."
}

@test "--models selects, and lists the available models" {
	assert_equal "$(report .summary.selected_models --models loop zoo/manifest.json)" '["loop"]'
	assert_fails 1 "available: tiny, loop" pir-inventory --models huge zoo/manifest.json
}

@test "a manifest with a byte-order mark, CRLF and sorted keys gives the same report" {
	{ printf '\xef\xbb\xbf'; jq -S . zoo/manifest.json | sed 's/$/\r/'; } >zoo/saved.json
	cmp <(pir-inventory -j zoo/manifest.json) <(pir-inventory -j zoo/saved.json)
}

@test "a manifest that is not UTF-8 JSON is refused with the cause" {
	{ printf '\xff\xfe'; iconv -t UTF-16LE zoo/manifest.json; } >wide.json
	assert_fails 1 'wide.json: is UTF-16 text; save it as UTF-8' pir-inventory --manifest wide.json
	echo '// models' >comment.json
	assert_fails 1 'line 1, byte 0: this is not valid JSON' pir-inventory --manifest comment.json
}

# bats test_tags=posix:names
@test "the report is UTF-8 even if a path isn't" {
	cp "$LOOP" $'a\xff'
	assert_fails 1 'No such file' pir-inventory -j $'a\xff' $'b\xff'
	assert_equal "$(iconv -f UTF-8 -t UTF-8 <<<"$output" | jq -r '.models[0].model_dir')" 'a\xff'
	assert_lacks "$(od -An -tx1 <<<"$output")" ff
}

@test "an invalid field is reported with its model" {
	jq '.models[1].model_dir = 3' zoo/manifest.json >zoo/bad.json
	assert_fails 1 "model 'loop': \"model_dir\" must be a string" pir-inventory zoo/bad.json
}

@test "a model that can't be read fails the run, and the others are still reported" {
	assert_fails 1 "missing" pir-inventory -j missing "$LOOP"
	assert_equal "$(jq -c '[.models[].converts]' <<<"$output")" "[false,true]"
}

@test "control characters in a model are escaped" {
	jq -c 'if .op == "add" then .scope = "\u001b[2J" else . end' "$LOOP" >ops
	assert_contains "$(pir-inventory --scopes ops)" '\x1b[2J'
}
