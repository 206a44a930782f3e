# The C library, as `make install` leaves it.
# shellcheck disable=SC2154,SC2046  # bats sets stderr, and pkg-config prints a list of words.
load ../common

setup_file() {
	export PREFIX=$BATS_FILE_TMPDIR/prefix
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
	make -s -C "$ROOT" install-library PREFIX="$PREFIX"
}

# compile_program SOURCE: as C99, with another compiler than the library's.
compile_program() {
	clang-22 -std=c99 -pedantic -Wall -Wextra -Werror "$1" $(pkg-config --cflags --libs pir2onnx) -o program
}

@test "only pir2onnx_ symbols are exported, and nothing that exits is imported" {
	assert_equal "$(nm -D --defined-only -j "$PREFIX/lib/libpir2onnx.so" | xargs)" "pir2onnx_convert pir2onnx_get_version"
	run -1 grep -E '^_?exit@' <(nm -D --undefined-only -j "$PREFIX/lib/libpir2onnx.so")
	assert_equal "pir2onnx $(pkg-config --modversion pir2onnx)" "$(pir2onnx --version)"
}

@test "the example writes the command's bytes, and lists refused ops" {
	compile_program "$ROOT/examples/convert-with-library.c"
	tar -czf tiny.tar.gz -C "$ROOT/examples" tiny
	./program tiny.tar.gz m.onnx
	pir2onnx --opset 13 --metadata source=example "$EXAMPLE" - | cmp - m.onnx
	sed 's/1\.softmax/1.unknown_op/' "$EXAMPLE" >refused.json
	assert_fails 1 "can't convert unknown_op" ./program refused.json refused.onnx
	[ ! -e refused.onnx ]
}

@test "an invalid option is returned as an error" {
	cat >options.c <<-'END'
		#include <pir2onnx.h>
		#include <stdio.h>
		static void print_message(void *stream, const char *message) { fprintf(stream, "%s\n", message); }
		int main(int argc, char **argv)
		{
			pir2onnx_option option = { argv[3], argc > 4 ? argv[4] : NULL };
			return pir2onnx_convert(argv[1], argv[2], &option, 1, print_message, stderr);
		}
	END
	compile_program options.c
	assert_fails 2 "unknown option 'help'" ./program "$EXAMPLE" m.onnx help
	assert_fails 2 "option 'opset' needs a value" ./program "$EXAMPLE" m.onnx opset
	assert_fails 2 "option 'half' takes no value" ./program "$EXAMPLE" m.onnx half yes
	assert_fails 2 "from 10 to 28" ./program "$EXAMPLE" m.onnx opset 9
	assert_fails 2 "output must be a path" ./program "$EXAMPLE" - half
	[ ! -e m.onnx ]
	./program "$EXAMPLE" m.onnx half-io
	pir2onnx --half-io "$EXAMPLE" - | cmp - m.onnx
}
