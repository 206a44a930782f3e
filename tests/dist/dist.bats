# The files that `make dist` writes. Each is installed or unpacked outside the checkout.
load ../common

setup_file() {
	pir2onnx "$ROOT/examples/tiny" "$BATS_FILE_TMPDIR/expected.onnx"
}

setup() {
	enter_scratch
	cp -r "$ROOT/examples/tiny" "$ROOT/tests/dist/check_installation.py" "$BATS_FILE_TMPDIR/expected.onnx" .
	# common.bash has put the checkout's programs first.
	PATH=${PATH//"$ROOT/bin:"/}
	PATH=${PATH//"$BIN:"/}
	unset PYTHONPATH MAKEFLAGS
	export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
}

create_environment() {
	"$DIST_ENVIRONMENT/bin/python" -m venv --without-pip "$1"
}

# install_in ENVIRONMENT PIP_ARGUMENT...
install_in() {
	"$OLDEST_PYTHON" -m pip --python "$1/bin/python" install -q "${@:2}"
}

# assert_installed DIRECTORY PYTHON...: the package converts, with the programs in a directory that ends in DIRECTORY.
assert_installed() {
	local program
	program=$("${@:2}" check_installation.py tiny expected.onnx)
	assert_contains "$program" "$1"
}

# assert_converts COMMAND...
assert_converts() {
	"$@" tiny m.onnx
	cmp m.onnx expected.onnx
}

@test "SHA256SUMS lists every file, and the checksums are correct" {
	cd "$DIST"
	sha256sum --check --strict SHA256SUMS
	assert_equal "$(cut -c 67- SHA256SUMS | sort)" "$(find . -type f ! -name SHA256SUMS -printf '%P\n' | sort)"
	assert_equal "$(wc -l <SHA256SUMS)" 12
}

@test "each wheel has valid metadata, every program for its system, the manual and the licenses" {
	"$DIST_ENVIRONMENT/bin/twine" check --strict "$DIST"/*.whl "$DIST"/pir2onnx-*[0-9].[0-9].tar.gz
	while read -r tag suffix format; do
		unzip -q -d "$tag" "$DIST"/*"$tag"*.whl
		for source in "$ROOT"/bin/*.c; do
			name=$(basename "$source" .c)
			program=$(echo "$tag"/*.data/scripts/"$name${suffix#-}")
			[ -x "$program" ]
			assert_contains "$(llvm-objdump-22 -f "$program")" "file format $format"
			ls "$tag"/*.data/data/share/man/man1/"$name.1"
		done
		ls "$tag"/pir2onnx/py.typed "$tag"/*.dist-info/licenses/{LICENSE,third-party/libarchive.txt}
		assert_equal "$(grep '^Requires-Dist' "$tag"/*.dist-info/METADATA | grep -v 'extra == .verify.')" ""
	done <<-END
		manylinux_2_17_x86_64 - elf64-x86-64
		manylinux_2_17_aarch64 - elf64-littleaarch64
		musllinux_1_1_x86_64 - elf64-x86-64
		musllinux_1_1_aarch64 - elf64-littleaarch64
		win_amd64 .exe coff-x86-64
		macosx_11_0_arm64 - mach-o arm64
		macosx_11_0_x86_64 - mach-o 64-bit x86-64
	END
	for program in macosx_11_0_*/*.data/scripts/pir2onnx; do
		assert_contains "$(llvm-objdump-22 --macho --private-headers "$program")" "minos 11.0"
	done
}

@test "auditwheel confirms the tags of the manylinux wheels" {
	for wheel in "$DIST"/*manylinux*.whl; do
		run -0 "$DIST_ENVIRONMENT/bin/auditwheel" show "$wheel"
		[[ ${output//$'\n'/ } =~ 'consistent with the following platform tag: "manylinux_2_'(5|12|17)_ ]]
	done
}

@test "the Linux wheel converts in a virtual environment that is not activated, and uninstalls" {
	create_environment "my env"
	install_in "my env" --no-index --only-binary :all: --find-links "$DIST" pir2onnx
	assert_converts env PATH="$PWD/my env/bin" pir2onnx
	assert_installed "/my env/bin/" "my env/bin/python"
	assert_fails 1 "pip install numpy onnx onnxruntime paddlepaddle" "my env/bin/pir-verify" tiny
	# The packages of the extra are too large to install again, so these use the tests' environment.
	run -0 "$OLDEST_PYTHON" -m pip --python "$PYTHON" install --dry-run --no-index --find-links "$DIST" "pir2onnx[verify]"
	assert_contains "$output" "Requirement already satisfied: paddlepaddle"
	PYTHONPATH=$("$PYTHON" -c 'import site; print(site.getsitepackages()[0])') XDG_CACHE_HOME=$PWD \
		"my env/bin/pir-verify" tiny
	"$OLDEST_PYTHON" -m pip --python "my env/bin/python" uninstall -q -y pir2onnx
	assert_equal "$(find "my env" -name 'pir*' -o -name 'onnx*')" ""
}

@test "the Linux wheel converts in Python 3.8 with --user and with --target" {
	install=("$OLDEST_PYTHON" -m pip install -q --no-index --only-binary :all: --find-links "$DIST" pir2onnx)
	"${install[@]}" --target target
	PYTHONPATH=target assert_installed /target/bin/ "$OLDEST_PYTHON"
	export PYTHONUSERBASE=$PWD/user
	"${install[@]}" --user
	assert_installed /user/bin/ "$OLDEST_PYTHON"
	assert_fails 1 "needs Python 3.11 or later, not 3.8" user/bin/pir-verify tiny
}

@test "the Windows wheel converts in a virtual environment under Wine" {
	cp "$DIST"/*win_amd64.whl .
	run_wine() {
		LC_ALL=C.UTF-8 "$WINE" "$@" </dev/null 2>&1 | cat
	}
	run_wine "$WINDOWS_PYTHON" -m venv "my env"
	run_wine "my env/Scripts/python.exe" -m pip install -q --no-index --find-links . pir2onnx
	assert_converts run_wine "my env/Scripts/pir2onnx.exe"
	assert_installed 'my env\\Scripts' run_wine "my env/Scripts/python.exe"
}

@test "the zip converts under Wine, and the tarballs natively and under QEMU" {
	unzip -q "$DIST"/*windows*.zip
	LC_ALL=C.UTF-8 assert_converts "$WINE" pir2onnx-*-windows-x86_64/pir2onnx.exe
	ls pir2onnx-*-windows-x86_64/{LICENSE,licenses/libarchive.txt,manual/pir2onnx.1.html}
	for architecture in x86_64 aarch64; do
		rm m.onnx
		tar xf "$DIST"/*-linux-"$architecture".tar.gz
		assert_converts "qemu-$architecture" pir2onnx-*-linux-"$architecture"/bin/pir2onnx
	done
	prefix=$(echo pir2onnx-*-linux-"$(uname -m)")
	PYTHONPATH=$prefix/lib/pir2onnx/python assert_installed "/$prefix/bin/" "$OLDEST_PYTHON"
	ls "$prefix"/share/{man/man1/pir2onnx.1,doc/pir2onnx/licenses/musl.txt}
}

@test "the Debian package has the examples" {
	dpkg-deb -x "$DIST"/*.deb root
	diff -r -x __pycache__ "$ROOT/examples" root/usr/share/doc/pir2onnx/examples
	assert_converts root/usr/bin/pir2onnx
}

# Unoptimized builds are faster, and must give the same bytes.
@test "the source distribution builds and installs" {
	create_environment env
	CFLAGS=-O0 install_in env --no-cache-dir "$DIST"/pir2onnx-*[0-9].[0-9].tar.gz
	assert_installed /env/bin/ env/bin/python
}

@test "a git URL builds and installs" {
	create_environment env
	CFLAGS=-O0 install_in env --no-cache-dir "git+file://$ROOT"
	assert_installed /env/bin/ env/bin/python
}

@test "a build without the compiler or a library lists the requirements" {
	tar xf "$DIST"/pir2onnx-*[0-9].[0-9].tar.gz --strip-components=1
	build=("$DIST_ENVIRONMENT/bin/python" -m hatchling build -t wheel)
	CC=false assert_fails 1 "building needs GCC 16 or Clang 22" "${build[@]}"
	CPPFLAGS=-nostdinc assert_fails 1 "the script mk/setup in the source installs them" "${build[@]}"
	run -1 env PATH=/nonexistent "${build[@]}"
	assert_contains "$output" "needs Linux, GNU make"
}
