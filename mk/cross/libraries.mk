# Builds libraries.a and include/ in the current directory, from the source packages in $(SOURCES). Only the files that
# the programs need are compiled, and the definitions below replace the packages' configure scripts.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))

bzip2_FILES = blocksort bzlib compress crctable decompress huffman randtable
bzip2_FLAGS = -DBZ_NO_STDIO

libarchive_FILES = $(addprefix libarchive/archive_, acl check_magic cryptor entry entry_sparse entry_xattr hmac ppmd8 \
	rb read read_add_passphrase read_append_filter read_open_fd read_support_filter_bzip2 read_support_filter_zstd \
	read_support_format_raw read_support_format_tar read_support_format_zip string string_sprintf util virtual write \
	write_set_format write_set_format_gnutar)
libarchive_FLAGS = -DPLATFORM_CONFIG_H='"$(HERE)libarchive-config.h"' -I$(SOURCES)/bzip2 -I$(SOURCES)/libzstd/lib

libyaml_FILES = $(addprefix src/,api parser reader scanner)
libyaml_FLAGS = -DYAML_DECLARE_STATIC -DYAML_VERSION_STRING='""' $(foreach part,MAJOR MINOR PATCH,-DYAML_VERSION_$(part)=0)

libzstd_FILES = $(addprefix lib/common/,entropy_common error_private fse_decompress xxhash zstd_common) \
	$(addprefix lib/decompress/,huf_decompress zstd_ddict zstd_decompress zstd_decompress_block)
libzstd_FLAGS = -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -DDYNAMIC_BMI2=0

# The C libraries round transcendental functions differently, and folded constants must not depend on the system.
musl_FILES = $(addprefix src/math/, __cos __expo2 __math_divzero __math_invalid __math_oflow __math_uflow __math_xflow \
	__rem_pio2 __rem_pio2_large __sin __tan acos acosh asin asinh atan atanh cos cosh erf exp exp2 exp_data expm1 log \
	log1p log_data pow pow_data sin sinh tan tanh)
musl_FLAGS = -include $(HERE)musl-config.h -idirafter empty -iquote $(SOURCES)/musl/src/internal \
	-iquote $(SOURCES)/musl/arch/generic -ffp-contract=off -fno-builtin

protobuf-c_FILES = protobuf-c/protobuf-c

utf8proc_FILES = utf8proc
utf8proc_FLAGS = -DUTF8PROC_STATIC

xz-utils_FILES = $(addprefix src/liblzma/, $(addprefix check/,check crc32_fast crc32_table crc64_fast crc64_table sha256) \
	$(addprefix common/, alone_decoder block_decoder block_header_decoder block_util common filter_common \
	filter_decoder filter_flags_decoder index_hash stream_decoder stream_flags_common stream_flags_decoder \
	vli_decoder vli_size) delta/delta_common delta/delta_decoder lz/lz_decoder lzma/lzma2_decoder lzma/lzma_decoder \
	$(addprefix simple/,arm arm64 armthumb ia64 powerpc simple_coder simple_decoder sparc x86))
xz-utils_FLAGS = -DLZMA_API_STATIC -DTUKLIB_FAST_UNALIGNED_ACCESS -I$(SOURCES)/xz-utils/src/common \
	$(addprefix -DHAVE_,STDBOOL_H STDINT_H INTTYPES_H DECODERS CHECK_CRC32 CHECK_CRC64 CHECK_SHA256) \
	$(addprefix -DHAVE_DECODER_,LZMA1 LZMA2 DELTA ARM ARM64 ARMTHUMB IA64 POWERPC SPARC X86) \
	$(addprefix -I$(SOURCES)/xz-utils/src/liblzma/,check common delta lz lzma rangecoder simple)

yajl_FILES = $(addprefix src/yajl,_alloc _buf _encode _gen _lex _parser) src/yajl

zlib_FILES = adler32 crc32 gzclose gzlib gzread inffast inflate inftrees zutil
# zlib would define fdopen() away, as if macOS were the classic Mac OS.
zlib_FLAGS = -Dfdopen=fdopen -DHAVE_UNISTD_H -DNO_GZCOMPRESS

PACKAGES = bzip2 libarchive libyaml libzstd musl protobuf-c utf8proc xz-utils yajl zlib
OBJECTS = $(foreach package,$(PACKAGES),$($(package)_FILES:%=$(package)/%.o))
ALL_CFLAGS = -std=gnu17 -O2 -g0 -s -w -fsigned-char -ffunction-sections -fdata-sections -DNDEBUG -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 -Iinclude

.DELETE_ON_ERROR:

libraries.a: $(OBJECTS) glue.o
	rm -f $@
	$(AR) qcs $@ $^

$(OBJECTS): %.o: $(SOURCES)/%.c | include
	mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $($(firstword $(subst /, ,$@))_FLAGS) -c -o $@ $<

glue.o: $(HERE)glue.c | include
	$(CC) $(ALL_CFLAGS) -DLIBARCHIVE_STATIC -c -o $@ $<

# musl's mathematics includes two headers that only Linux has, for definitions that musl-config.h supplies.
# The macros of windows.h would collide with names in lib/.
include:
	mkdir -p headers/stb headers/yajl headers/protobuf-c empty
	touch empty/endian.h empty/features.h
	cd $(SOURCES) && cp -R libarchive/libarchive/archive.h libarchive/libarchive/archive_entry.h libyaml/include/yaml.h \
		utf8proc/utf8proc.h xxhash/xxhash.h xz-utils/src/liblzma/api/lzma xz-utils/src/liblzma/api/lzma.h zlib/zconf.h \
		zlib/zlib.h $(CURDIR)/headers
	sed -i -e '/<windows.h>/d' -e '/BY_HANDLE_FILE_INFORMATION/d' headers/archive_entry.h
	cp $(SOURCES)/libstb/stb_ds.h headers/stb
	cp $(SOURCES)/yajl/src/api/*.h headers/yajl
	cp $(SOURCES)/protobuf-c/protobuf-c/protobuf-c.h headers/protobuf-c
	mv headers $@
