# Paths, pipes and Ctrl-C on Windows. tests/cross/run-windows-tests runs this file under Wine.
# shellcheck disable=SC1003,SC2154  # Paths end in backslashes; bats sets stderr.

load ../common
load ../pir-flatten/helpers

setup() {
	enter_scratch
	mkdir -p 'my 模型/sub' out
	cp "$EXAMPLE" "$EXAMPLE_WEIGHTS" 'my 模型/sub'
	pir2onnx 'my 模型/sub' expected.onnx
	windows_directory=Z:${PWD//\//\\}
}

# run_cmd COMMAND: runs it from a batch file, which spares Wine's quoting of arguments.
run_cmd() {
	printf '@%s\r\n' "$1" >command.bat
	LC_ALL=C.UTF-8 WINEPATH=Z:$CROSS/windows-x86_64/programs "$WINE" cmd /c command.bat
}

@test "paths have backslashes, drive letters, spaces and Chinese characters" {
	for directory in . "$windows_directory" "${windows_directory#Z:}" "Z:$PWD" "\\\\?\\$windows_directory"; do
		pir2onnx "$directory"'\my 模型\sub\inference.json' "$directory"'\out\输 出.onnx'
		cmp 'out/输 出.onnx' expected.onnx
		assert_equal "$(ls -A out)" '输 出.onnx'
		rm out/*
	done
	pir2onnx 'Z:my 模型\sub\' Z:relative.onnx
	cmp relative.onnx expected.onnx
}

@test "a file's time has a resolution of 100 ns" {
	touch -d @1700000000.123456789 'my 模型/sub/inference.pdiparams'
	assert_equal "$(pir-flatten 'my 模型' | jq -r 'select(.weight_file).modified_ns')" 1700000000123456700
}

@test "a stream has absolute paths with forward slashes" {
	assert_equal "$(pir-flatten '.\my 模型\sub' | jq -r 'select(.weight_file).path')" \
		"Z:$PWD/my 模型/sub/inference.pdiparams"
}

@test "UNC paths" {
	# Wine maps \\SERVER\SHARE to this directory.
	server=$WINEPREFIX/dosdevices/unc/server$$
	mkdir -p "$server"
	ln -s "$PWD" "$server/share"
	share="\\\\server$$\\share"
	run pir-flatten "$share"'\my 模型\sub'
	pir2onnx-nodes <<<"$output" | onnx-simplify | onnx-assemble -o "$share"'\out\m.onnx' || true
	rm -r "$server"
	assert_contains "$output" "\"//server$$/share/my 模型/sub/inference.pdiparams\""
	cmp out/m.onnx expected.onnx
}

@test "a path can be longer than 260 characters" {
	directory=$(printf '%0120d/%0120d/%0120d' 1 2 3)
	mkdir -p "$directory"
	cp 'my 模型'/sub/* "$directory"
	pir-flatten "${directory//\//\\}" | pir2onnx-nodes | onnx-simplify | onnx-assemble -o "$directory/../m.onnx"
	cmp "$directory/../m.onnx" expected.onnx
}

@test "an output directory can end in a backslash" {
	pir2onnx 'my 模型' 'out\新\deep\'
	cmp out/新/deep/inference.onnx expected.onnx
}

@test "--model takes backslashes, and archive members have forward slashes" {
	cp -r 'my 模型/sub' 'my 模型/other'
	zip -qr m.zip 'my 模型'
	assert_equal "$(pir-flatten --model 'my 模型\sub\' m.zip | jq -r '.member // empty')" 'my 模型/sub/inference.pdiparams'
}

@test "messages are UTF-8, and end in a line feed" {
	run -1 sh -c 'pir-flatten "没有\\m.json" >/dev/null 2>errors'
	echo 'pir-flatten: 没有\m.json: No such file or directory' | cmp - errors
}

@test "cmd's pipes and redirections are binary" {
	mv 'my 模型/sub' model
	run_cmd 'pir-flatten model | pir2onnx-nodes | onnx-simplify | onnx-assemble >m.onnx'
	cmp m.onnx expected.onnx
	run_cmd 'pir2onnx model - >>m.onnx'
	cat expected.onnx expected.onnx | cmp - m.onnx
}

@test "NUL is an output, and not a terminal" {
	pir2onnx 'my 模型' NUL
	mv 'my 模型/sub' model
	run -0 run_cmd 'pir2onnx model - >NUL'
	assert_equal "$output" ''
	[ ! -e NUL ]
}

@test "pir-inventory expands wildcards" {
	cp -r 'my 模型/sub' 'my 模型/other'
	cp -r 'my 模型/sub' 'my 模型/.hidden'
	pir-inventory 'my 模型/other' 'my 模型/sub' >expected
	pir-inventory 'my*\*\inference.jso?' | cmp - expected
	run -1 pir-inventory 'missing*'
	assert_contains "$output" 'missing*'
}

@test "an input is recognized in another case and through a hard link" {
	ln 'my 模型/sub/inference.pdiparams' hard
	assert_fails 1 'choose another output' pir2onnx --force 'my 模型' 'MY 模型\SUB\INFERENCE.JSON'
	assert_fails 1 'choose another output' pir2onnx --force 'my 模型' hard
	cmp hard "$EXAMPLE_WEIGHTS"
}

@test "a parameter's name can't be a path, a drive, a stream or a device" {
	mkdir model
	make_tensor_record 2 | tee secret >model/w
	for name in '..\\secret' 'Z:secret' 'w:stream' NUL con.txt 'aux .x' COM1 lpt² 'w.' '.. '; do
		make_program "parameter(1; \"$name\"; [2]), parameter(2; \"w\"; [2])" >model/__model__.json
		assert_fails 1 'is not a plain file name' pir-flatten model
	done
}

@test "--external-data replaces both files, and leaves no other" {
	pir2onnx --external-data 'my 模型' 'out\m.onnx'
	cp -r out first
	pir2onnx --external-data --half 'my 模型' 'out\m.onnx'
	run -1 cmp out/m.onnx first/m.onnx
	pir2onnx --external-data 'my 模型' 'out\m.onnx'
	diff -r out first
	assert_equal "$(ls -A out)" $'m.onnx\nm.onnx.data'
}

@test "Ctrl-C removes the partial output, and keeps the old one" {
	cp expected.onnx out/m.onnx
	mkfifo input
	# Wine translates SIGINT to Ctrl-C.
	env --default-signal onnx-assemble -o 'out\m.onnx' <input 3>&- &
	exec 5>input
	timeout 60 sh -c 'until ls out/.onnx-assemble-* 2>/dev/null; do sleep 0.1; done'
	kill -INT $!
	wait $! || status=$?
	exec 5>&-
	# The low byte of STATUS_CONTROL_C_EXIT.
	assert_equal "$status" $((0x3a))
	assert_equal "$(ls -A out)" m.onnx
	cmp out/m.onnx expected.onnx
}

@test "a closed pipe ends a program silently" {
	mkfifo output
	# shellcheck disable=SC2094  # Descriptor 6 is then a pipe without a reader.
	exec 5<>output 6>output 5<&-
	for command in pir-flatten 'pir2onnx -o -'; do
		run -141 sh -c "$command 'my 模型' >&6"
		assert_equal "$output" ''
	done
}
