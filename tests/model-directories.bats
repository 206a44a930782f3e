# Which files of a directory or an archive belong to a model.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	copy_example model
	echo '{Global: {model_name: rec}, PostProcess: {character_dict: [a, b]}}' >model/inference.yml
	pir2onnx --tar model expected.tar
}

# copy_example_as STEM
copy_example_as() {
	cp "$EXAMPLE" "$1.json"
	cp "$EXAMPLE_WEIGHTS" "$1.pdiparams"
}

# assert_same_tar ARGUMENT...: the conversion is silent, and gives the model and the side file of setup().
assert_same_tar() {
	pir2onnx --tar "$@" - 2>log | cmp - expected.tar
	assert_equal "$(<log)" ''
}

@test "file names are matched case-insensitively" {
	while read -r program weights side_file; do
		rm -rf renamed
		mkdir renamed
		cp "$EXAMPLE" "renamed/$program"
		cp "$EXAMPLE_WEIGHTS" "renamed/$weights"
		cp model/inference.yml "renamed/$side_file"
		tar -czf renamed.tar.gz renamed
		for model in renamed "renamed/$program" renamed.tar.gz; do
			assert_same_tar "$model"
		done
		assert_fails 1 'choose another output' sh -c "pir-flatten renamed >>renamed/$weights"
	done <<-'END'
		INFERENCE.JSON INFERENCE.PDIPARAMS INFERENCE.YML
		inference.json inference.pdiparams Inference.yml
		Inference.json inference.PdiParams inference.YML
	END
}

# bats test_tags=posix:names
@test "programs whose names differ only in case keep their own weights" {
	cp "$EXAMPLE" model/INFERENCE.JSON
	assert_lacks "$(pir-flatten model/INFERENCE.JSON)" weight_file
	cp "$EXAMPLE_WEIGHTS" model/INFERENCE.PDIPARAMS
	assert_contains "$(pir-flatten model/INFERENCE.JSON)" model/INFERENCE.PDIPARAMS
	assert_contains "$(pir-flatten model/inference.json)" model/inference.pdiparams
}

@test "an unrelated broken link does not hide the program" {
	ln -s missing model/config.json
	tar -cf model.tar model
	assert_same_tar model
	assert_same_tar model.tar
}

@test "inference.yml belongs to inference.json, not to another program beside it" {
	copy_example_as model/cls
	tar -czf model.tar.gz model
	assert_side_file_ignored "may describe the model 'inference'" model/cls.json
	assert_lacks "$output" side_file
	assert_side_file_ignored "may describe the model 'inference'" --model cls model.tar.gz
	assert_side_file_ignored "may describe the model 'inference'" --weights model/cls.pdiparams <model/cls.json
	assert_same_tar model/inference.json
	assert_same_tar model/cls.json model/inference.pdiparams
	rm model/inference.{json,pdiparams}
	touch model/inference.pdmodel
	assert_side_file_ignored "may describe the model 'inference'" model/cls.json
}

@test "a side file of two renamed programs belongs to neither" {
	rm model/inference.{json,pdiparams}
	copy_example_as model/rec
	assert_same_tar model
	copy_example_as model/cls
	assert_side_file_ignored "may describe the model 'rec'" model/cls.json
	assert_side_file_ignored "may describe the model 'cls'" model/rec.json
}

@test "a renamed program does not use a dictionary that matches none of its outputs" {
	rm model/inference.{json,pdiparams}
	copy_example_as model/cls
	echo 'PostProcess: {character_dict: [a, b, c, d, e]}' >model/inference.yml
	assert_side_file_ignored 'has a dictionary of 5 entries, which matches no output' model
}

@test "infer_cfg.yml belongs to model.json, or else to inference.json" {
	rm model/inference.yml
	echo 'label_list: [cat]' >model/infer_cfg.yml
	copy_example_as model/cls
	assert_contains "$(pir-flatten model/inference.json)" '"labels"'
	copy_example_as model/model
	assert_contains "$(pir-flatten model/model.json)" '"labels"'
	assert_side_file_ignored "may describe the model 'model'" model/inference.json
}

# bats test_tags=posix:links
@test "a side file that links outside the model is not read or packed" {
	echo 'Global: {model_name: secret}' | tee private.yml >model/.env
	for target in ../private.yml "$PWD/private.yml" .env; do
		ln -sf "$target" model/deploy.yaml
		assert_fails 0 'deploy.yaml: is a symbolic link to a file outside the model' pir2onnx --tar model m.tar
		cmp m.tar expected.tar
	done
	mv model/inference.json program
	ln -s ../program model/inference.json
	ln -sf ../private.yml model/deploy.yaml
	pir2onnx --tar model - | cmp - expected.tar
}

# bats test_tags=posix:links
@test "onnx-assemble refuses such a link in a stored stream" {
	pir-flatten model | pir2onnx-nodes >nodes
	mv model/inference.yml private.yml
	ln -s ../private.yml model/inference.yml
	assert_fails 1 'is a symbolic link to a file outside the model' onnx-assemble --tar nodes
	assert_equal "$output" ''
}

@test "links into a Hugging Face cache, to a sibling YAML file and to the whole directory are followed" {
	mkdir -p cache/{blobs,snapshots/main}
	for file in model/*; do
		blob=$(cksum <"$file" | tr -d ' ')
		cp "$file" "cache/blobs/$blob"
		ln -s "../../blobs/$blob" "cache/snapshots/main/${file#model/}"
	done
	assert_same_tar cache/snapshots/main
	mv model/inference.yml model/v2.yml
	ln -s v2.yml model/inference.yml
	ln -s model latest
	assert_same_tar model
	assert_same_tar latest
}
