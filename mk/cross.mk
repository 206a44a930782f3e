# Stripped programs for other systems, in $(BUILD)/cross/TARGET/programs. `mk/setup dist` installs what this needs.

CROSS_TARGETS = linux-x86_64 linux-aarch64 windows-x86_64 macos-arm64 macos-x86_64
# The linux programs are static. These use the system's glibc, which makes them up to twice as fast.
MANYLINUX_TARGETS = manylinux-x86_64 manylinux-aarch64
ALL_CROSS_TARGETS = $(CROSS_TARGETS) $(MANYLINUX_TARGETS)
ZIG_TARGET_linux-x86_64 = x86_64-linux-musl
ZIG_TARGET_linux-aarch64 = aarch64-linux-musl
ZIG_TARGET_manylinux-x86_64 = x86_64-linux-gnu.2.17
ZIG_TARGET_manylinux-aarch64 = aarch64-linux-gnu.2.17
ZIG_TARGET_windows-x86_64 = x86_64-windows-gnu
ZIG_TARGET_macos-arm64 = aarch64-macos.11.0
ZIG_TARGET_macos-x86_64 = x86_64-macos.11.0

CROSS_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pir2onnx
CROSS_SOURCES = $(CROSS_CACHE)/sources-$(firstword $(shell cksum <mk/cross/fetch-sources))
ZIG_DIRECTORY = $(or $(firstword $(wildcard $(CROSS_CACHE)/zig/lib/*/site-packages/ziglang)), \
	$(error cross-compiling needs zig, which `mk/setup dist` installs))
ZIG = env ZIG_GLOBAL_CACHE_DIR=$(CROSS_CACHE)/zig-cache ZIG_LOCAL_CACHE_DIR=$(CROSS_CACHE)/zig-cache $(ZIG_DIRECTORY)/zig
# Some of the Makefile's options apply only to ELF. The built-in functions would call the system's mathematical library.
CROSS_CFLAGS = -O2 -g0 -s -fsigned-char -Qunused-arguments -include mk/cross/math-names.h \
	$(addprefix -fno-builtin-,$(shell awk '/^.pragma redefine_extname/ { print $$3 }' mk/cross/math-names.h))

# In these, $* is the target. The directory of the libraries is named after everything that they are built from.
CROSS_LIBRARIES = $(CROSS_CACHE)/libraries-$(firstword $(shell find mk/cross -type f | sort | xargs cat | cksum))/$*
CROSS_TOOLS = CC='$(ZIG) cc -target $(ZIG_TARGET_$*)' AR='$(ZIG) ar' SYSTEM=$(firstword $(subst -, ,$(*:many%=%)))

.PHONY: cross $(ALL_CROSS_TARGETS:%=cross-%) $(ALL_CROSS_TARGETS:%=cross-libraries-%)

cross: $(ALL_CROSS_TARGETS:%=cross-%)

$(ALL_CROSS_TARGETS:%=cross-libraries-%): cross-libraries-%:
	@mkdir -p $(CROSS_LIBRARIES)
	@$(MAKE) -s -C $(CROSS_LIBRARIES) -f $(CURDIR)/mk/cross/libraries.mk $(CROSS_TOOLS) SOURCES=$(CROSS_SOURCES)

$(ALL_CROSS_TARGETS:%=cross-%): cross-%: cross-libraries-% $(BUILD)/cross/licenses
	@$(MAKE) -s $(CROSS_TOOLS) COMPILER=zig BUILD=$(BUILD)/cross/$* BIN=$(BUILD)/cross/$*/programs \
		CFLAGS='$(CROSS_CFLAGS) -Werror' CPPFLAGS='-isystem $(CROSS_LIBRARIES)/include -DUTF8PROC_STATIC \
		-DYAML_DECLARE_STATIC -DLIBARCHIVE_STATIC -DLZMA_API_STATIC' \
		LIBRARIES=$(CROSS_LIBRARIES)/libraries.a programs

# bzip2 and the others are from Debian; zig supplies its compiler runtime, musl and the MinGW start-up code.
$(BUILD)/cross/licenses: mk/cross/fetch-sources
	@test -d $(CROSS_SOURCES) || { echo 'cross-compiling needs the sources that `mk/setup dist` fetches' >&2; exit 1; }
	@rm -rf $@ && mkdir -p $@
	@for source in $(CROSS_SOURCES)/*; do cp $$source/debian/copyright $@/$${source##*/}.txt; done
	@cp $(CROSS_SOURCES)/musl/COPYRIGHT $@/musl.txt
	@cp $(CROSS_SOURCES)/libzstd/LICENSE $@/libzstd.txt
	@cp $(ZIG_DIRECTORY)/LICENSE $@/zig.txt
	@cp $(ZIG_DIRECTORY)/lib/libc/mingw/COPYING $@/mingw-w64.txt
