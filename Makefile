VERSION = 0.1.0

# A second build, such as the sanitized one, names its own BUILD and BIN.
BUILD = build
BIN = bin

# C23 with countof: GCC 16 or Clang 22, or later. Without CC, the first of them that is installed.
ifndef COMPILER
COMPILER := $(shell mk/find-compiler $(if $(filter default,$(origin CC)),,'$(CC)'))
endif
CC = $(COMPILER)
ifeq ($(COMPILER)$(filter clean uninstall dist cross%,$(MAKECMDGOALS)),)
$(error building needs GCC 16 or Clang 22, or later; on Debian, mk/setup installs one)
endif

# The system that the programs are for, and its directories in lib/os.
SYSTEM := $(if $(filter Darwin,$(shell uname)),macos,linux)
OS_DIRECTORIES_linux = posix linux
OS_DIRECTORIES_macos = posix macos
OS_DIRECTORIES_windows = windows
LDFLAGS_linux = -Wl,--as-needed,--gc-sections
LDFLAGS_macos = -Wl,-dead_strip
# Linux's stack size. Recursion is bounded, but the deepest needs more than the default of 1 MiB.
LDFLAGS_windows = -Wl,--gc-sections,--stack,8388608
EXECUTABLE_SUFFIX = $(if $(filter windows,$(SYSTEM)),.exe)

CFLAGS ?= -O2
# Loading libarchive's shared library would triple the start-up time of every stage.
ARCHIVE_LIBRARIES = -larchive -lnettle -lacl -llzma -lzstd -llz4 -lbz2 -lz
LIBRARIES = -Wl,-Bstatic $(ARCHIVE_LIBRARIES) -lutf8proc -Wl,-Bdynamic -lyajl -lprotobuf-c -lyaml -lm
ALL_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -Ilib -isystem $(BUILD)/proto $(CPPFLAGS)
# Folding must round as a runtime would, so no fused multiply-add.
ALL_CFLAGS = -std=gnu23 -pthread -Wall -Wextra -ffp-contract=off -fno-plt -ffunction-sections -fdata-sections $(CFLAGS)
ALL_LDFLAGS = $(LDFLAGS_$(SYSTEM)) $(LDFLAGS)

PROGRAMS = $(patsubst bin/%.c,$(BIN)/%$(EXECUTABLE_SUFFIX),$(wildcard bin/*.c))
GENERATED = $(patsubst proto/%.proto,$(BUILD)/proto/%.pb-c.c,$(wildcard proto/*.proto))
LIBRARY_SOURCES := $(sort $(shell find lib -name '*.c' ! -path 'lib/os/*/*') \
	$(wildcard $(OS_DIRECTORIES_$(SYSTEM):%=lib/os/%/*.c)))
OBJECTS = $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o) $(GENERATED:.c=.o)
LIBRARY = $(BUILD)/libpir2onnx.a

.PHONY: all programs clean
.SECONDARY:
.DELETE_ON_ERROR:

all: programs

programs: $(PROGRAMS)

$(PROGRAMS): $(BIN)/%$(EXECUTABLE_SUFFIX): $(BUILD)/bin/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(LIBRARY): $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/proto/%.o: $(BUILD)/proto/%.c | $(GENERATED)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

$(BUILD)/proto/%.pb-c.c: proto/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=proto --c_out=$(@D) $<

# stb_ds shifts into the sign bit when it hashes.
$(BUILD)/lib/base/containers.o: ALL_CFLAGS += -fno-sanitize=shift

clean:
	rm -rf $(BUILD) $(PROGRAMS)

include $(wildcard mk/*.mk)
-include $(wildcard $(BUILD)/bin/*.d $(OBJECTS:.o=.d))
