# Each way to install, followed by the main job from outside the checkout, for a user with no privileges.
load ../common

setup_file() {
	pir-flatten "$EXAMPLE" | pir2onnx-nodes | onnx-assemble >"$BATS_FILE_TMPDIR/three-stages.onnx"
	pir2onnx "$EXAMPLE" "$BATS_FILE_TMPDIR/default.onnx"
}

# Bats's own directories are closed to other users.
setup() {
	work=$(mktemp -d)
	cd "$work" || return
	cp -r "$ROOT/examples/tiny" .
	tar czf tiny.tar.gz tiny
	chmod -R a+rwX .
}

teardown() {
	rm -rf "$work"
}

as_user() {
	if ((EUID == 0)); then
		setpriv --reuid=65534 --regid=65534 --clear-groups env -i HOME="$work" "$@"
	else
		env -i HOME="$work" "$@"
	fi
}

# assert_converts DIRECTORY: with the programs in that directory alone.
assert_converts() {
	as_user PATH="$1" /bin/sh -c 'pir-flatten tiny/inference.json | pir2onnx-nodes | onnx-assemble >m.onnx'
	cmp m.onnx "$BATS_FILE_TMPDIR/three-stages.onnx"
	as_user "$1/pir2onnx" tiny.tar.gz n.onnx
	cmp n.onnx "$BATS_FILE_TMPDIR/default.onnx"
}

# Unoptimised, which is quicker and must give the same bytes.
build_as_user() {
	chmod -R a+rwX .
	as_user PATH=/usr/bin:/bin make -s -j"$(nproc)" CFLAGS=-O0 "$@"
}

@test "the Debian package" {
	make -s -C "$ROOT" deb
	package=$(ls "$ROOT"/build/pir2onnx_*.deb)
	assert_contains "$(dpkg-deb -f "$package" Depends)" libyajl2
	# A database of its own keeps the machine as it is, and still checks the dependencies against what is installed.
	mkdir -p root/var/lib/dpkg/{info,updates}
	cp /var/lib/dpkg/status root/var/lib/dpkg/
	PATH=$PATH:/usr/sbin:/sbin dpkg --force-not-root --root=root --log=/dev/null -i "$package" 2>dpkg.log
	assert_converts "$work/root/usr/bin"
	[ -f root/usr/share/man/man1/pir2onnx.1.gz ]
	[ -f root/usr/share/doc/pir2onnx/licenses/libarchive.txt ]
	assert_contains "$(dpkg-deb -f "$package" Depends)" libarchive13
	assert_lacks "$(readelf -d root/usr/bin/pir2onnx root/usr/lib/libpir2onnx.so)" PATH
	[ -x root/usr/share/doc/pir2onnx/examples/grep-model.sh ]
	PYTHONPATH=root/usr/lib/python3/dist-packages "$PYTHON" -B -c \
		'import pir2onnx; pir2onnx.convert("root/usr/share/doc/pir2onnx/examples/tiny", "python.onnx")'
	cmp python.onnx "$BATS_FILE_TMPDIR/default.onnx"
}

@test "the sources, installed and uninstalled" {
	git -C "$ROOT" archive --prefix=pir2onnx-source/ HEAD | tar x
	build_as_user -C pir2onnx-* install PREFIX="$work/my tools"
	assert_converts "$work/my tools/bin"
	mv pir2onnx-* elsewhere
	"$PYTHON" -B "my tools/bin/pir-verify" tiny
	[ -f "my tools/share/man/man5/pir-ops.5" ]
	[ -f "my tools/share/bash-completion/completions/onnx-dump" ]
	build_as_user -C elsewhere uninstall PREFIX="$work/my tools"
	assert_equal "$(find "my tools" ! -type d)" ""
}

@test "a clone, built with clang" {
	git clone -q "file://$ROOT" clone
	build_as_user -C clone CC=clang-22
	assert_converts "$work/clone/bin"
}

@test "a plain mk/setup installs every library that make static links" {
	mkdir mocks
	printf '#!/bin/sh\n' >mocks/dpkg-query
	printf '#!/bin/sh\necho 0\n' >mocks/id
	printf '#!/bin/sh\necho "$*"\n' >mocks/apt-get
	chmod +x mocks/*
	installed=$(PATH=$PWD/mocks:$PATH "$ROOT/mk/setup")
	# shellcheck disable=SC2016  # make expands the variable.
	read -ra options < <(make -s -C "$ROOT" --eval='print-libraries: ; @echo $(STATIC_LIBRARIES)' print-libraries)
	((${#options[@]} > 0))
	for option in "${options[@]}"; do
		assert_contains "$installed " " $(dpkg -S "/usr/lib/*/lib${option#-l}.a" | sed 's/:.*//;q') "
	done
}

@test "the static programs, in an empty chroot" {
	make -s -C "$ROOT" -j"$(nproc)" static
	cp -r "$ROOT"/build/static/pir2onnx-* bin
	jailed=(unshare --map-root-user chroot .)
	((EUID != 0)) || jailed=(chroot --userspec=65534:65534 .)
	PATH=$PATH:/usr/sbin
	"${jailed[@]}" /bin/pir-flatten tiny/inference.json | "${jailed[@]}" /bin/pir2onnx-nodes |
		"${jailed[@]}" /bin/onnx-assemble >m.onnx
	cmp m.onnx "$BATS_FILE_TMPDIR/three-stages.onnx"
	for model in tiny tiny.tar.gz; do
		TMPDIR=. "${jailed[@]}" /bin/pir2onnx "$model" n.onnx
		cmp n.onnx "$BATS_FILE_TMPDIR/default.onnx"
	done
}
