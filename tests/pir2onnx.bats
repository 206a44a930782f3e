#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016  # bats sets stderr, and the inner shells expand their own variables.

load common

setup() {
	enter_scratch
	mkdir model out
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" model
}

write_old_output() {
	pir2onnx --metadata old=1 model - | tee old.onnx >out/m.onnx
}

assert_output_untouched() {
	find out -type f -exec cat {} + | cmp - old.onnx
}

@test "it writes what its pipeline writes, silently" {
	run -0 pir2onnx model/inference.json out/m.onnx
	assert_equal "$output" ""
	assert_valid_onnx out/m.onnx
	pir-flatten model | pir2onnx-nodes | onnx-simplify | onnx-assemble | cmp - out/m.onnx
	pir2onnx --no-simplify model out/m.onnx
	pir-flatten model | pir2onnx-nodes | onnx-assemble | cmp - out/m.onnx
}

@test "it reads standard input and writes standard output" {
	pir2onnx model m.onnx
	pir2onnx - model/inference.pdiparams - <model/inference.json | cmp - m.onnx
}

# bats test_tags=posix:executables
@test "it needs no other program" {
	cp "$BIN/pir2onnx" alone
	env -i ./alone model m.onnx
	pir2onnx model - | cmp - m.onnx
}

@test "with any options, it writes what the printed pipeline writes" {
	tar -czf model.tar.gz model
	for options in '--input x=1,3,h,32' '--opset 10 --no-simplify' '--half-io --keep-float32 Softmax' \
		'--before softmax --rename x=image --input x=n,3,8,8' '--add-output conv2d --metadata k=v --tar --external-data'; do
		for model in model model.tar.gz; do
			# shellcheck disable=SC2086  # A list of words.
			cmp <(pir2onnx $options $model - || echo failed) <(sh -c "$(pir2onnx -n $options $model -)")
		done
	done
}

@test "a directory gets what the printed pipeline writes, from a directory or an archive" {
	echo 'label_list: [cat]' >model/inference.yml
	tar -czf model.tar.gz model
	sh -c "$(pir2onnx -n model expected/)"
	assert_equal "$(ls -A expected)" $'inference.onnx\ninference.yml'
	pir2onnx model.tar.gz new/
	pir2onnx model out
	diff -r new expected
	diff -r out expected
	run -0 pir2onnx -v model model
	assert_contains "$output" "model/inference.onnx: x float32"
	cmp model/inference.onnx expected/inference.onnx
	assert_fails 1 "missing.json" pir2onnx missing.json unmade/deep/
	[ ! -e unmade ]
}

@test "each option goes to its stage" {
	run -0 pir2onnx -n --model a --weights w --input x=1,3 --input y=n --from f --before b --after c --output o \
		--add-output p --rename x=z --opset 11 --raise-opset --sampling argmax --custom-op a=d:B --half --half-io \
		--keep-float32 Softmax --metadata k=v --external-data --tar --force m.tar out.tar
	assert_equal "${output//"$BIN/"/}" "pir-flatten --model a --weights w m.tar | pir-annotate --input x=1,3 --input y=n |\
 pir-cut --from f --before b --after c --after o --add-output p --rename x=z |\
 pir2onnx-nodes --opset 11 --raise-opset --sampling argmax --custom-op a=d:B | onnx-simplify |\
 onnx-half --half-io --keep-float32 Softmax | onnx-assemble --metadata k=v --external-data --tar --force -o out.tar"
}

# bats test_tags=posix:names
@test "a shell can run the printed pipeline, whatever the names" {
	name='-it'\''s $HOME; "模型"'
	mv model "./$name"
	pir2onnx --metadata "k=$name" -- "$name" expected.onnx
	command=$(PATH=/usr/bin "$BIN/pir2onnx" --print-pipeline --metadata "k=$name" -- "$name" "$name.onnx")
	[ ! -e "$name.onnx" ]
	PATH=/usr/bin:/bin sh -c "$command"
	cmp "./$name.onnx" expected.onnx
}

@test "it takes p2o's command line" {
	pir2onnx model --opset 13 expected.onnx
	mv model/inference.pdiparams elsewhere
	pir2onnx model/inference.json elsewhere m.onnx --opset 13 --strict
	cmp m.onnx expected.onnx
	assert_lacks "$(pir2onnx -n m.json /dev/null m.onnx)" --weights
	assert_equal "$(pir2onnx -V)" "$(pir2onnx --version)"
}

@test "it takes Paddle2ONNX's command line, long and short" {
	pir2onnx model --opset 14 expected.onnx
	pir2onnx --model_dir model --model_filename inference.json --params_filename inference.pdiparams \
		--save_file new/deep/long.onnx --opset_version=14 --enable_onnx_checker True --enable_dist_prim_all False \
		--optimize_tool onnxoptimizer --enable_verbose False
	pir2onnx -m model -mf inference.json -pf=inference.pdiparams -s short.onnx -ov 14
	cmp new/deep/long.onnx expected.onnx
	cmp short.onnx expected.onnx
	assert_lacks "$(pir2onnx -n -m model -s m.onnx --optimize_tool None)" onnx-simplify
	assert_fails 1 "missing.json" pir2onnx -m model -mf missing.json -s unmade/m.onnx
	[ ! -e unmade ]
}

@test "a value that looks like a flag of Paddle2ONNX stays as it is" {
	assert_contains "$(pir2onnx -n model --metadata -s=1 --meta -m=2 -qo -v)" "--metadata -s=1 --metadata -m=2 -o -v"
	assert_contains "$(pir2onnx -n --half -m model -s -mf)" "onnx-assemble -o -mf"
}

@test "-v is --verbose in a conversion, and --version as the only argument" {
	pir2onnx model expected.onnx
	for arguments in 'model m.onnx -v' '-v model m.onnx' '-vo m.onnx model' '-m model -s m.onnx -v'; do
		rm -f m.onnx
		run -0 sh -c "pir2onnx $arguments"
		assert_contains "$output" "m.onnx: x float32[?,3,?,?]"
		cmp m.onnx expected.onnx
	done
	assert_equal "$(pir2onnx -v)" "$(pir2onnx --version)"
}

@test "only Paddle2ONNX's flags raise the opset" {
	assert_lacks "$(pir2onnx -n model m.onnx --opset 11)" --raise-opset
	assert_contains "$(pir2onnx -n -m model -s m.onnx -ov 11)" "--opset 11 --raise-opset"
	assert_lacks "$(pir2onnx -n -m model -s m.onnx -ov 11 --enable_auto_update_opset False)" --raise-opset
	run -0 pir2onnx -m model -s m.onnx -ov 7
	assert_contains "$output" "raising the opset from 7 to 10"
	assert_contains "$(onnx-dump m.onnx)" "opset 10"
	assert_fails 2 "the lowest is 10" pir2onnx -m model -s m.onnx -ov 7 --enable_auto_update_opset False
}

@test "wrong usage gives status 2 and one message" {
	assert_fails 2 "name a model" pir2onnx
	assert_fails 2 "name the file to write" pir2onnx model
	assert_fails 2 "names weights" pir2onnx model/inference.json model/inference.pdiparams
	assert_fails 2 "from 10 to 28" pir2onnx model m.onnx --opset 9
	assert_fails 2 "needs --half" pir2onnx model m.onnx --keep-float32 Conv
	assert_fails 2 "takes True or False" pir2onnx -m model -s m.onnx --enable_verbose maybe
	assert_fails 2 "takes random or argmax" pir2onnx model m.onnx --sampling best
	assert_equal "${#stderr_lines[@]}" 1
	[ ! -e m.onnx ]
}

@test "no input is overwritten" {
	cp -a model saved
	tar -cf model.tar model
	assert_fails 1 "choose another output" pir2onnx --force model/inference.json model/inference.json
	assert_fails 1 "choose another output" pir2onnx --force model model/inference.json
	assert_fails 1 "choose another output" pir2onnx --force model.tar model.tar
	diff -r model saved
}

@test "only an empty file or an earlier output is replaced without --force" {
	echo 'label_list: [cat]' >model/inference.yml
	tar -cf a.tar model
	pir2onnx model expected.onnx
	cp expected.onnx model/model.onnx
	tar -cf out/paddle.tar model
	tar -cf out/both.tar -C model model.onnx inference.pdiparams
	tar -cf out/side-file.tar -C model inference.yml
	tar -czf out/paddle.tar.gz model
	zip -qr out/paddle.zip model
	echo notes >out/notes.onnx
	printf '\x08\x01\x10\x01' >out/tensor.pb
	for path in out/*; do
		cp "$path" before
		assert_fails 1 "$path: exists, and is not an ONNX model" pir2onnx a.tar "$path"
		cmp "$path" before
		pir2onnx --force a.tar "$path"
		cmp "$path" expected.onnx
	done

	: >empty
	pir2onnx --opset 11 model earlier.onnx
	pir2onnx --tar --external-data model earlier.tar
	tar -cf release-0.1.0.tar -C model inference.yml model.onnx
	for path in empty earlier.onnx earlier.tar release-0.1.0.tar; do
		pir2onnx a.tar $path
		cmp $path expected.onnx
	done
}

@test "bad input gives one message, and the old output stays" {
	write_old_output
	truncate -s 3000 model/inference.json
	assert_fails 1 "pir2onnx: model/inference.json" pir2onnx model/inference.json out/m.onnx
	assert_equal "${#stderr_lines[@]}" 1
	assert_output_untouched
}

# bats test_tags=posix:signals
@test "a signal leaves the old output, and prints nothing" {
	write_old_output
	mkfifo program
	for signal in INT TERM HUP KILL; do
		env --default-signal pir2onnx program out/m.onnx 2>errors &
		# This open returns when the conversion has started to read.
		exec 5>program
		kill -$signal $!
		wait $! || status=$?
		exec 5>&-
		assert_equal "$status:$(cat errors)" "$((128 + $(kill -l $signal))):"
		assert_output_untouched
	done
}

# bats test_tags=posix:signals
@test "a signal leaves no new directory" {
	mkfifo program
	for signal in INT TERM HUP; do
		env --default-signal pir2onnx program out/new/deep/ &
		exec 5>program
		[ -d out/new/deep ]
		kill -$signal $!
		wait $! || true
		exec 5>&-
		assert_equal "$(ls -A out)" ""
	done
}

@test "a bad output path doesn't wait for the input" {
	mkfifo program
	assert_fails 1 "missing/m.onnx: No such file" timeout 30 pir2onnx program missing/m.onnx
}

# bats test_tags=posix:devices
@test "a terminal gets progress on slow work, and a summary" {
	run -0 script -qec '(sleep 1; cat model/inference.json) | pir2onnx - model/inference.pdiparams m.onnx' \
		/dev/null </dev/null
	assert_contains "$output" "reading the model ("
	assert_contains "$output" "m.onnx: x float32[?,3,?,?] -> fetch_name_0 float32[?,4]; opset 17; "
	run -0 script -qec 'pir2onnx --quiet model m.onnx' /dev/null </dev/null
	assert_equal "$output" ""
}

@test "a custom op in the standard domain is checked as in the pipeline" {
	pir2onnx --custom-op hardswish=ai.onnx:Relu model actual.onnx
	pir-flatten model | pir2onnx-nodes --custom-op hardswish=ai.onnx:Relu | onnx-simplify | onnx-assemble | cmp - actual.onnx
	assert_fails 1 Conv pir2onnx --custom-op hardswish=ai.onnx:Conv model m.onnx
	[ ! -e m.onnx ]
}

# bats test_tags=posix:devices
@test "closed standard streams do not change the output" {
	echo 'a: [' >model/inference.yml
	pir2onnx model expected.onnx
	for redirections in '2>&-' '<&- >&-' '<&- >&- 2>&-'; do
		sh -c "exec pir2onnx model m.onnx $redirections"
		cmp m.onnx expected.onnx
		rm m.onnx
	done
}

# bats test_tags=posix:signals
@test "a message to a closed pipe leaves no new directory" {
	echo 'a: [' >model/inference.yml
	mkfifo fifo
	run -141 sh -c 'exec 5<>fifo 6>fifo 5<&-; pir2onnx model new/model/ 2>&6'
	[ ! -e new ]
}
