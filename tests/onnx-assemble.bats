#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets stderr.
# Streams made by hand are in test_node_stream.py and test_weights.py.

load common

setup() {
	enter_scratch
	mkdir model out
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" model
	printf 'Global:\n  model_name: tiny\n' >model/inference.yml
	pir-flatten model | pir2onnx-nodes >nodes
	onnx-assemble nodes >expected.onnx
}

# limited COMMAND...: runs it as on a disk that is full after 1 KiB.
limited() {
	(
		ulimit -f 1
		"$@"
	)
}

@test "a file, a pipe and -o get the same valid model" {
	assert_valid_onnx expected.onnx
	onnx-assemble <nodes | cmp - expected.onnx
	onnx-assemble -o - - <nodes | cmp - expected.onnx
	onnx-assemble -o out/m.onnx nodes
	cmp out/m.onnx expected.onnx
	assert_equal "$(ls -A out)" m.onnx
}

# bats test_tags=posix:devices
@test "appending keeps what the file had" {
	echo before >appended
	onnx-assemble nodes >>appended
	onnx-assemble -o /dev/stdout nodes >>appended
	cat <(echo before) expected.onnx expected.onnx | cmp - appended
}

# bats test_tags=posix:permissions
@test "a replaced file keeps its permissions, and a new one follows the umask" {
	onnx-assemble --metadata old=1 nodes >out/old.onnx
	chmod 604 out/old.onnx
	umask 027
	onnx-assemble -o out/old.onnx nodes
	onnx-assemble -o out/new.onnx nodes
	cmp out/old.onnx expected.onnx
	assert_equal "$(stat -c %a out/old.onnx out/new.onnx | xargs)" "604 640"
	assert_equal "$(find out -type f | wc -l)" 2
}

# bats test_tags=posix:links
@test "a link is followed, even to a file that isn't there yet" {
	ln -s ../target.onnx out/link
	onnx-assemble -o out/link nodes
	onnx-assemble -o out/link nodes
	[ -L out/link ]
	cmp target.onnx expected.onnx
}

# bats test_tags=posix:devices
@test "a device and a FIFO are written in place" {
	onnx-assemble -o /dev/null nodes
	[ -c /dev/null ]
	mkfifo fifo
	onnx-assemble -o fifo nodes 3>&- &
	cmp fifo expected.onnx
	wait $!
	[ -p fifo ]
}

@test "an output that can't be made is reported" {
	assert_fails 1 "missing/m.onnx: No such file" onnx-assemble -o missing/m.onnx nodes
	assert_fails 1 "nodes: exists, and is not a directory" onnx-assemble -o nodes/ nodes
	mkdir out/inference.onnx
	assert_fails 1 "out/inference.onnx: Is a directory" onnx-assemble -o out nodes
}

# bats test_tags=posix:signals
@test "a full disk leaves the old files as they were, and no others" {
	assert_fails 1 "No space left" onnx-assemble -o /dev/full nodes
	echo old | tee out/m.onnx >out/m.onnx.data
	assert_fails 1 "File too large" limited onnx-assemble --force -o out/m.onnx nodes
	assert_fails 1 "File too large" limited onnx-assemble --force --external-data -o out/m.onnx nodes
	assert_equal "$(find out -type f -exec cat {} +)" $'old\nold'
}

# bats test_tags=posix:signals
@test "a failed redirection leaves no part of a model" {
	assert_fails 1 "File too large" limited sh -c 'onnx-assemble nodes >m.onnx'
	[ ! -s m.onnx ]
	echo before >appended
	assert_fails 1 "File too large" limited sh -c 'onnx-assemble nodes >>appended'
	assert_equal "$(cat appended)" before
}

@test "a message survives in a file that takes both outputs" {
	run -1 sh -c '(pir-flatten missing.json | pir2onnx-nodes | onnx-assemble) >log 2>&1'
	assert_contains "$(cat log)" "pir-flatten: missing.json"
}

# bats test_tags=posix:signals
@test "no file is left by a program that is killed while it waits" {
	echo old >out/m.onnx
	mkfifo fifo
	for signal in TERM KILL; do
		onnx-assemble --force -o out/m.onnx fifo 3>&- &
		# More than a pipe holds, so the program has its output open by the end.
		{
			head -c "$((1 + $(od -An -tu1 -N1 nodes)))" nodes
			printf '\x80\x80\x80\x01'
			head -c 200000 /dev/zero
			kill -s "$signal" $!
			wait $! || true
		} >fifo
		assert_equal "$(find out -type f -exec cat {} +)" old
	done
}

@test "no input is overwritten, by any name" {
	cp -a model saved
	ln model/inference.pdiparams hard
	ln -s model/inference.json soft
	for path in model/* hard soft nodes; do
		assert_fails 1 "choose another output" onnx-assemble --force -o "$path" nodes
	done
	ln hard m.onnx.data
	assert_fails 1 "choose another output" onnx-assemble --force --external-data -o m.onnx nodes
	assert_fails 1 "choose another output" sh -c 'onnx-assemble nodes >>hard'
	diff -r model saved
}

@test "weights that changed after pir-flatten are refused" {
	touch -d '1 hour ago' model/inference.pdiparams
	assert_fails 1 "has changed since the model was read" onnx-assemble -o out/m.onnx nodes
	assert_equal "$(ls -A out)" ""
}

@test "--weights finds weights and side files that have moved" {
	onnx-assemble --tar nodes >expected.tar
	cp -r model copy
	rm -r model
	assert_fails 1 "name them with --weights" onnx-assemble nodes
	onnx-assemble --weights copy/inference.pdiparams nodes | cmp - expected.onnx
	onnx-assemble --weights copy --tar nodes | cmp - expected.tar
	assert_fails 1 "is not a copy of" onnx-assemble --weights copy/inference.json nodes
}

@test "--metadata adds entries, and the last value of a key counts" {
	onnx-assemble --metadata a=1 --metadata 'b=x=y z' --metadata a=2 nodes | onnx-dump >text
	assert_equal "$(grep '^metadata [ab] ' text)" $'metadata a "2"\nmetadata b "x=y z"'
	assert_fails 2 "takes KEY=VALUE" onnx-assemble --metadata a nodes
}

@test "--external-data needs a file or a tar" {
	assert_fails 2 "needs -o FILE or --tar" onnx-assemble --external-data nodes
	assert_equal "$output" ""
}

# bats test_tags=posix:links
@test "neither a model with external data nor that data goes through a link" {
	echo old >out/old
	ln -s out/old link.onnx
	ln -s out/old m.onnx.data
	assert_fails 1 "link.onnx: is a link" onnx-assemble --force --external-data -o link.onnx nodes
	assert_fails 1 "m.onnx.data: is a link" onnx-assemble --external-data -o m.onnx nodes
	assert_equal "$(find out -type f -exec cat {} +)" old
}

# bats test_tags=posix:executables
@test "a libprotobuf-c that would garble the weights is refused" {
	echo 'unsigned protobuf_c_version_number(void) { return 1003003; }' | cc -shared -o old.so -xc -
	assert_fails 1 "install 1.4.0 or later" \
		env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./old.so onnx-assemble nodes
}

@test "a reference to no tensor is refused with the weight's name" {
	pir-flatten model | jq -c 'if .tensor == "conv2d_0.w_0" then .offset += 1 else . end' | pir2onnx-nodes >nodes
	assert_fails 1 "weight 'conv2d_0.w_0': $DRIVE$PWD/model/inference.pdiparams: byte" onnx-assemble nodes
}

@test "--tar holds the model and its side files, and is reproducible" {
	onnx-assemble --tar -o m.tar nodes
	assert_equal "$(tar -tf m.tar | xargs)" "inference.yml inference.onnx"
	tar -xOf m.tar inference.onnx | cmp - expected.onnx
	tar -xOf m.tar inference.yml | cmp - model/inference.yml
	for archive in model.tar model.tar.gz; do
		tar -caf "$archive" model
		pir-flatten "$archive" | pir2onnx-nodes | TZ=Asia/Tokyo onnx-assemble --tar | cmp - m.tar
	done
}

@test "a directory gets the model and its side files, and is created with its parents" {
	for directory in out new/ a/b//c/ "模 型/"; do
		run -0 onnx-assemble -o "$directory" nodes
		assert_equal "$output" ""
		assert_equal "$(ls -A "$directory")" $'inference.onnx\ninference.yml'
		cmp "$directory/inference.onnx" expected.onnx
		cmp "$directory/inference.yml" model/inference.yml
	done
}

@test "the scaler of a time series model is copied, and not parsed" {
	printf '\x80\x04pickle' >model/scaler.pkl
	run -0 sh -c 'pir-flatten model | pir2onnx-nodes | onnx-assemble -o out'
	assert_equal "$output" ""
	cmp out/scaler.pkl model/scaler.pkl
	cmp out/inference.onnx expected.onnx
}

@test "a directory has the same files as an unpacked tar" {
	onnx-assemble --external-data -o new/ nodes
	onnx-assemble --external-data -o new/ nodes
	onnx-assemble --external-data --tar nodes | tar -xC out
	assert_equal "$(ls -A new)" $'inference.onnx\ninference.onnx.data\ninference.yml'
	diff -r new out
	assert_fails 2 "'unmade/' is a directory" onnx-assemble --tar -o unmade/ nodes
	[ ! -e unmade ]
}

@test "the model's own directory gets only the model" {
	chmod 444 model/inference.yml
	before=$(stat -c '%i %y' model/inference.yml)
	onnx-assemble -o model nodes
	onnx-assemble --force -o model/ nodes
	cmp model/inference.onnx expected.onnx
	assert_equal "$(stat -c '%i %y' model/inference.yml)" "$before"
}

@test "in a directory, only --force replaces a different side file or a file that is no model" {
	for name in inference.yml inference.onnx; do
		rm -f out/*
		tr t T <model/inference.yml | tee old >out/$name
		assert_fails 1 "out/$name: exists" onnx-assemble -o out nodes
		assert_equal "$(ls -A out)" $name
		cmp out/$name old
		onnx-assemble --force -o out nodes
		cmp out/inference.yml model/inference.yml
		cmp out/inference.onnx expected.onnx
	done
	: >out/inference.yml
	onnx-assemble -o out nodes
	cmp out/inference.yml model/inference.yml
}

@test "a side file never replaces an input or a special file" {
	cp -a model saved
	for target in model/inference.json model/inference.pdiparams nodes; do
		ln -f $target out/inference.yml
		assert_fails 1 "choose another output" onnx-assemble --force -o out nodes
	done
	diff -r model saved
	rm out/inference.yml
	mkfifo out/inference.yml
	assert_fails 1 "out/inference.yml: is not a regular file" onnx-assemble --force -o out nodes
	assert_equal "$(ls -A out)" inference.yml
}

@test "a side file of another model stays in the directory, with a notice" {
	echo other >out/deploy.yaml
	assert_fails 0 "out/deploy.yaml: is not a side file of this model" onnx-assemble -o out nodes
	assert_equal "$(cat out/deploy.yaml)" other
}

@test "only a model's own side files are copied to a directory" {
	mkdir private
	cp -p model/inference.yml private
	pir-flatten model | jq -c --arg path "$PWD/private/inference.yml" 'if .side_file then .path = $path else . end' |
		pir2onnx-nodes >nodes
	assert_fails 1 "beside neither the weights nor a Paddle program" onnx-assemble -o new/ nodes
	[ ! -e new ]
}

# bats test_tags=posix:signals
@test "a failure leaves no new file or directory, and the old files as they were" {
	assert_fails 1 "File too large" limited onnx-assemble -o out/a/b/ nodes
	assert_equal "$(ls -A out)" ""
	echo old | tee out/inference.onnx >out/inference.yml
	assert_fails 1 "File too large" limited onnx-assemble --force -o out nodes
	assert_equal "$(find out -type f -exec cat {} +)" $'old\nold'
}

# bats test_tags=posix:signals
@test "if the model can't be committed, the side files are removed again" {
	assert_fails 1 "new/inference.onnx: Input/output error" \
		strace -o /dev/null -e inject=linkat:error=EIO:when=2+ onnx-assemble -o new/ nodes
	[ ! -e new ]
}

# bats test_tags=posix:permissions
@test "a copied side file is no more readable than the original" {
	umask 022
	chmod 644 model/inference.pdiparams
	chmod 600 model/inference.yml
	onnx-assemble -o new/ nodes
	assert_equal "$(stat -c %a new new/inference.onnx new/inference.yml | xargs)" "755 644 600"
}

@test "--verbose ends with a line about the model" {
	run --separate-stderr onnx-assemble -v -o m.onnx nodes
	[[ $stderr == 'm.onnx: x float32[?,3,?,?] -> fetch_name_0 float32[?,4]; opset 17; '?.?' kB' ]]
}

@test "a file of another kind is named" {
	pir-flatten model >ops
	assert_fails 1 "ops: is an op stream, not a node stream" onnx-assemble ops
	assert_fails 1 "is a Paddle 3 .json program" onnx-assemble "$EXAMPLE"
	assert_fails 1 "is an ONNX model" onnx-assemble expected.onnx
	assert_fails 1 "is empty" onnx-assemble /dev/null
}

@test "an earlier stage's failure is shown once" {
	assert_fails 1 "pir-flatten: missing.json" sh -c 'pir-flatten missing.json | pir2onnx-nodes | onnx-assemble'
	assert_equal "${#stderr_lines[@]}:$output" 1:
	pir-flatten missing.json 2>log | pir2onnx-nodes 2>log >failed || true
	assert_fails 1 "an earlier stage failed: pir-flatten: missing.json" onnx-assemble failed
}

@test "a model is not written to a terminal" {
	run -2 script -qec 'onnx-assemble nodes' /dev/null </dev/null
	assert_contains "$output" "the output is binary"
}

@test "the Python stage in onnx-nodes(5) works" {
	sed -n '/^import sys/,/^\.Ed/{/^\.Ed/!p}' "$ROOT/share/man/onnx-nodes.5" >stage.py
	"$PYTHON" stage.py <nodes | onnx-assemble -o m.onnx
	assert_valid_onnx m.onnx
	assert_contains "$(onnx-dump m.onnx)" " = Relu("
}
