# Models in directories and archives.
# shellcheck disable=SC2154  # bats sets stderr.

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	copy_example det
	echo 'label_list: [cat, dog]' >det/inference.yml
	pir-flatten det/inference.json | strip_locations >expected
}

create_archive() {
	if [[ $1 == *.zip ]]; then
		zip -qr "$@"
	else
		tar -caf "$@"
	fi
}

@test "a directory gives the same stream as its program file" {
	echo '{"model_type":"det"}' >det/config.json
	copy_example det/older
	pir-flatten det | cmp - <(pir-flatten det/inference.json)
	pir-flatten det/ | cmp - <(pir-flatten det/inference.json)
}

@test "each kind of archive gives the same ops and metadata" {
	for archive in m.tar m.tar.gz m.tar.zst m.zip; do
		create_archive $archive det
		pir-flatten $archive | strip_locations | cmp - expected
	done
	tar -cf flat.tar -C det .
	pir-flatten flat.tar | strip_locations | cmp - expected
}

@test "a plain tar is referenced by offset" {
	create_archive m.tar det
	pir-flatten m.tar >ops
	assert_equal "$(jq -c 'select(.weight_file) | [.path, .member]' ops)" "[\"$DRIVE$(pwd -P)/m.tar\",null]"
	cmp -i "$(jq -s 'map(.offset // empty) | min' ops):0" -n "$(wc -c <"$EXAMPLE_WEIGHTS")" m.tar "$EXAMPLE_WEIGHTS"
}

@test "a compressed member is referenced by name, and leaves no temporary file" {
	mv det 检测
	mkdir scratch
	for archive in m.tar.gz m.zip; do
		create_archive $archive 检测
		assert_equal "$(LC_ALL=C TMPDIR=scratch pir-flatten $archive | jq -r '.member // empty' | xargs)" \
			'检测/inference.pdiparams 检测/inference.yml'
	done
	assert_equal "$(ls -A scratch)" ''
	TMPDIR=missing assert_refused 'set TMPDIR' m.zip
}

@test "compressed files for each parameter are referenced as one directory" {
	mkdir many
	make_program 'parameter(1; "a"; [1]), parameter(2; "b"; [2])' >many/__model__.json
	make_tensor_record 1 >many/a
	make_tensor_record 2 >many/b
	echo notes >many/README
	create_archive m.tar.gz many/b many/README many/a many/__model__.json
	assert_equal "$(pir-flatten m.tar.gz | jq -r '.member // .offset // empty' | xargs)" 'many/ 38 0'
}

@test "--unpack-to makes later stages independent of the archive" {
	pir-flatten det | pir2onnx-nodes | onnx-assemble --tar >expected.tar
	for archive in m.tar.gz m.zip; do
		create_archive $archive det
		: >plain
		pir-flatten --unpack-to plain $archive >ops
		rm $archive
		pir2onnx-nodes ops | onnx-assemble --tar | cmp - expected.tar
		tar -xOf plain det/inference.pdiparams | cmp - det/inference.pdiparams
	done
}

@test "--unpack-to overwrites nothing, and copies no plain tar" {
	create_archive m.tar.gz det
	cp m.tar.gz before
	assert_refused 'is not empty' --unpack-to m.tar.gz m.tar.gz
	cmp m.tar.gz before
	assert_refused 'missing: No such file' --unpack-to missing m.tar.gz
	create_archive m.tar det
	: >plain
	pir-flatten --unpack-to plain m.tar | cmp - <(pir-flatten m.tar)
	[[ ! -s plain ]]
}

@test "pir2onnx gives the same bytes from every archive, and leaves no temporary file" {
	pir2onnx --tar det expected.tar
	mkdir scratch
	for archive in m.tar m.tar.gz m.tar.xz m.tar.bz2 m.tar.zst m.zip; do
		create_archive $archive det
		TMPDIR=scratch pir2onnx --tar $archive - | cmp - expected.tar
	done
	assert_equal "$(ls -A scratch)" ''
	TMPDIR=missing pir2onnx m.tar - | cmp - <(pir2onnx det -)
}

@test "a zip file with a truncated central directory is refused" {
	create_archive m.zip det
	truncate -s -30 m.zip
	assert_refused 'truncated or corrupt' m.zip
}

@test "the AppleDouble (._) files of macOS are skipped" {
	echo junk | tee det/._inference.json >det/._inference.pdiparams
	create_archive m.tar det
	pir-flatten m.tar | strip_locations | cmp - expected
	pir-flatten det | strip_locations | cmp - expected
}

@test "hidden members and nested programs are skipped, as in a directory" {
	mkdir -p all/.ipynb_checkpoints .cache det/{.ipynb_checkpoints,older}
	for path in {all,det}/.ipynb_checkpoints/inference-checkpoint.json det/.backup.json det/older/inference.json; do
		make_program '' >"$path"
	done
	cp -r det all
	cp -r det .cache
	for directory in det all .cache; do
		for archive in m.tar m.zip; do
			create_archive $archive $directory
			pir-flatten $archive | strip_locations | cmp - expected
			rm $archive
		done
	done
}

@test "a tar with v7 headers is read" {
	for archive in m.tar m.tar.gz; do
		create_archive $archive --format=v7 det
		pir2onnx --tar $archive - | cmp - <(pir2onnx --tar det -)
	done
}

# assert_converts_like DIRECTORY MEMBER...: in a plain and a compressed tar, with and without --unpack-to.
assert_converts_like() {
	pir2onnx --tar "$1" expected.tar
	for archive in m.tar m.tar.gz; do
		create_archive $archive "${@:2}"
		assert_contains "$(tar -tvf $archive)" ' link to '
		pir2onnx --tar $archive - | cmp - expected.tar
		pir-flatten $archive | pir2onnx-nodes | onnx-simplify | onnx-assemble --tar | cmp - expected.tar
	done
}

@test "hard links in a tar are followed" {
	echo 'Global: {model_name: tiny}' >det/inference.yml
	mkdir blobs
	for file in det/*; do
		ln "$file" "blobs/$(cksum <"$file" | tr -d ' ')"
	done
	assert_converts_like det blobs det
}

@test "files of equal parameters can be hard links" {
	mkdir many
	make_program 'parameter(1; "a"; [2]), parameter(2; "b"; [2]), op("1.add"; [1, 2]; 3),
		op("1.fetch"; [3]; [result(4; floats)]; [text("name"; "y"), attr("col"; value("0.a_i32"; 0))])' >many/__model__.json
	{ make_tensor_record 2 | head -c -8 && printf 12345678; } >many/a
	ln many/a many/b
	assert_converts_like many many
}

@test "a hard link has the data that its target had when it was archived" {
	mkdir backup
	ln det/inference.pdiparams backup/weights
	create_archive m.tar backup det
	rm backup/weights
	make_tensor_record 2 >backup/weights
	tar -rf m.tar backup/weights
	gzip m.tar
	pir-flatten m.tar.gz | pir2onnx-nodes | onnx-assemble | cmp - <(pir2onnx --no-simplify det -)
}

@test "several models are listed, and --model chooses one" {
	mkdir -p all/rec
	mv det all
	make_program '' >all/rec/inference.json
	create_archive m.zip all
	for model in all m.zip; do
		assert_refused 'holds 2 models; choose one with --model: ' $model
		assert_contains "$stderr" 'rec/inference.json'
		for name in det det/ det/inference det/inference.json; do
			pir-flatten $model --model $name | strip_locations | cmp - expected
		done
		assert_refused 'holds no model named et; choose one of these' $model --model et
	done
	assert_refused 'is not a directory or an archive' all/det/inference.json --model det
}

@test "the error for a directory or archive without a program describes its contents" {
	mkdir old
	assert_refused 'old: holds no Paddle program' old
	touch old/inference.pdmodel
	create_archive m.tar.gz old
	assert_refused 'm.tar.gz: old/inference.pdmodel: is a legacy .pdmodel program' m.tar.gz
}

@test "a truncated archive is refused" {
	for archive in m.tar m.tar.gz m.tar.xz m.tar.zst m.zip; do
		create_archive $archive det/inference.json det/inference.pdiparams
		truncate -s 700 $archive
		assert_refused "$archive: the archive can't be read" $archive
	done
}

@test "an archive whose checksum is wrong is refused, even if the checksum is far after the model's data" {
	tar -cf - -b 1000 det >padded
	# Each compressor, with the offset of its last checksum from the end of the file.
	for entry in gzip:6 bzip2:3 xz:28 zstd:2; do
		"${entry%:*}" <padded >m.tar
		pir-flatten m.tar | strip_locations | cmp - expected
		printf '\x5a\xa5' | dd of=m.tar bs=1 seek=$(($(stat -c %s m.tar) - ${entry#*:})) conv=notrunc status=none
		assert_refused "m.tar: the archive can't be read" m.tar
	done
}

@test "concatenated gzip or xz streams are read" {
	tar -cf m.tar det
	for compressor in gzip xz; do
		{ head -c 3000 m.tar | $compressor && tail -c +3001 m.tar | $compressor; } >compressed
		pir-flatten compressed | strip_locations | cmp - expected
	done
}

@test "a symbolic link within an archive is not followed" {
	ln -sf "$EXAMPLE_WEIGHTS" det/inference.pdiparams
	create_archive m.tar det
	assert_refused 'm.tar: det/inference.pdiparams: is a link' m.tar
}

@test "an archive that exceeds the compression ratio limit is refused" {
	truncate -s 1T det/zeros
	tar --sparse -czf m.tar.gz det
	assert_refused 'unpacks to over 100 times its size' m.tar.gz
}

@test "a tar that is truncated between two members is refused" {
	create_archive complete.tar det/inference.json det/inference.pdiparams det/inference.yml
	block=$(tar -tRf complete.tar | sed -n 's/^block \([0-9]*\): .*yml$/\1/p')
	for compressor in cat gzip zstd; do
		head -c $((512 * block)) complete.tar | $compressor >m.tar
		assert_refused "m.tar: the archive can't be read (it ends early)" m.tar
	done
}

@test "a corrupt pax header is refused" {
	mv det 检测
	create_archive m.tar --format=pax 检测
	LC_ALL=C sed -i 's/[0-9] \(path=[^=]*yml\)/x \1/' m.tar
	assert_refused "m.tar: the archive can't be read" m.tar
}

@test "long names, names in GBK and decomposed accents give the same model" {
	pir2onnx --tar det expected.tar
	for name in "$(printf %0200d 0)" $'\xbc\xec\xb2\xe2' $'de\xcc\x81t'; do
		cp -r det "$name"
		create_archive gnu.tar.gz --format=gnu "$name"
		create_archive pax.tar.gz --format=pax "$name"
		create_archive m.zip "$name"
		for archive in gnu.tar.gz pax.tar.gz m.zip; do
			pir2onnx --tar $archive - | cmp - expected.tar
			rm $archive
		done
	done
}

@test "backslashes in a zip file are path separators, in any encoding" {
	for name in det $'\xbc\xec\xb2\xe2'; do
		mkdir windows
		for file in det/*; do
			cp "$file" "windows/$name\\${file#det/}"
		done
		zip -qj m.zip windows/*
		pir2onnx --tar m.zip - | cmp - <(pir2onnx --tar det -)
		rm -r windows m.zip
	done
}

@test "a zip name that is flagged as UTF-8 but is invalid is refused" {
	"$PYTHON" -c 'import zipfile
with zipfile.ZipFile("m.zip", "w") as z: z.write("det/inference.json", "\xe9QQ/inference.json")'
	LC_ALL=C sed -i 's|QQ/|\xff\xfe/|g' m.zip
	assert_refused "m.zip: the archive can't be read (Pathname" m.zip
}

@test "zip64, streamed, bzip2 and LZMA zip files are read, with an empty member" {
	: >det/empty
	create_archive 64.zip -fz det
	zip -qr - det | cat >streamed.zip
	create_archive bzip2.zip -Z bzip2 det
	"$PYTHON" -c 'import sys, zipfile
with zipfile.ZipFile("lzma.zip", "w", zipfile.ZIP_LZMA) as z: [z.write(name) for name in sys.argv[1:]]' det/*
	for archive in *.zip; do
		pir-flatten "$archive" | strip_locations | cmp - expected
	done
}

@test "an encrypted zip file is reported as encrypted" {
	create_archive m.zip -P secret det
	assert_refused 'm.zip: is encrypted; unpack it with its password' m.zip
}

@test "a file that is archived twice is not treated as a link" {
	create_archive m.tar det ./det/inference.json
	pir-flatten m.tar | strip_locations | cmp - expected
}

@test "nested compression is refused, because the size limit covers only one layer" {
	for compressor in gzip bzip2 xz zstd; do
		tar -cf - det | $compressor | $compressor >m.tar
		assert_refused 'or else unpack it yourself' m.tar
	done
}

@test "an archive on standard input is refused" {
	create_archive m.tar det
	assert_fails 1 'save it and give its path' bash -c 'pir-flatten <m.tar'
}
