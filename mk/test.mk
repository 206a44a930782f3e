# Tests and linters. `mk/setup test` installs what they need.

SHARED ?= ../shared
PYTHON ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pir2onnx/reference/bin/python
JOBS ?= $(shell nproc)
# For `make models` and `make zoo`: which models, and which checks (tests/run-models --help lists them).
NAMES =
CHECKS = default
PROGRAM_COUNT = 100

TEST_ENV = BIN=$(abspath $(BIN)) SHARED=$(abspath $(SHARED)) PYTHON=$(PYTHON)
# One build serves the sanitized tests and the fuzzers, so it has edge coverage. More tracing would halve its speed.
# The pointer check is off because it reports nullptr + 0, which occurs for every empty list.
SANITIZERS = -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=pointer-overflow -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls
SANITIZED_BUILD = BUILD=$(BUILD)/sanitized BIN=$(BUILD)/sanitized/programs CC=clang-22 CPPFLAGS=-DSANITIZED \
	CFLAGS='-O1 -gline-tables-only $(SANITIZERS)'
# No program exits with 99, so no test can mistake a sanitizer error for a refusal. Arenas are never freed.
SANITIZER_ENV = ASAN_OPTIONS=exitcode=99:detect_leaks=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 SANITIZED=1

C_SOURCES = $(LIBRARY_SOURCES) $(wildcard bench/*.c bin/*.c tests/*.c tests/*/*.c)
C_HEADERS = $(shell find lib tests -name '*.h')
SHELL_SOURCES = $(wildcard tests/*.bash tests/fuzz/*.bash tests/*.bats tests/*/*.bats) \
	$(shell grep -rlE '^.!.*[/ ](ba)?sh$$' .ci mk tests examples share)

.PHONY: test test-programs test-python test-cases test-conversions test-sanitized test-random test-slow models zoo peers
.PHONY: lint lint-includes lint-format lint-tidy lint-warnings lint-shell lint-python lint-man

test: test-programs test-python test-cases

test-programs: all
	$(TEST_ENV) bats tests

test-python: all
	$(TEST_ENV) tests/python -m pytest -q

test-cases: all
	$(TEST_ENV) tests/run-cases -j $(JOBS)

# The oldest and the default opset take different paths through the builder; the opsets between them add few.
test-conversions: all
	$(TEST_ENV) tests/run-cases -j $(JOBS) --convert-only -o 10 -o 17

test-sanitized:
	$(SANITIZER_ENV) $(MAKE) $(SANITIZED_BUILD) test-programs test-conversions

test-random: all
	$(TEST_ENV) tests/run-random-programs -j $(JOBS) --count $(PROGRAM_COUNT)

test-slow: all
	$(TEST_ENV) bats tests/slow
	$(TEST_ENV) tests/python -m pytest -q tests/slow

models: all
	$(TEST_ENV) tests/run-models -j $(JOBS) -c $(CHECKS) $(or $(NAMES),models)

zoo: all
	$(TEST_ENV) tests/run-models -j $(JOBS) -c $(CHECKS) $(or $(NAMES),zoo vision-all)

# Needs `mk/setup bench`.
peers: all
	$(TEST_ENV) tests/run-cases -j $(JOBS) --score
	$(TEST_ENV) tests/run-models -j $(JOBS) --score models
	$(TEST_ENV) tests/run-models -j $(JOBS) --score zoo

lint: lint-includes lint-format lint-shell lint-python lint-man lint-warnings lint-tidy

# Outside lib/os, only ISO C, getopt, the compiler and the libraries may be included.
PORTABLE_HEADERS = std[a-z]+|ctype|errno|fenv|float|inttypes|limits|math|setjmp|string|getopt|immintrin|sanitizer/.*
PORTABLE_HEADERS := $(PORTABLE_HEADERS)|archive|archive_entry|lzma|zlib|stb/stb_ds|utf8proc|xxhash|yajl/.*|yaml

# tsort fails if the directories of lib/ include each other in a cycle.
lint-includes:
	@! grep -rn '^#include <' bin/*.c lib --exclude-dir=os | grep -vE '<($(PORTABLE_HEADERS))\.h>'
	@grep -ro '^#include "[^"]*/' lib | sed 's|^lib/\(.*\)/[^/]*:.*"\(.*\)/$$|\1 \2|' | tsort >/dev/null

lint-format:
	@clang-format-22 --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-tidy: $(GENERATED)
	@printf '%s\n' $(C_SOURCES) | xargs -P $(JOBS) -I {} clang-tidy-22 --quiet {} -- $(ALL_CPPFLAGS) $(ALL_CFLAGS) \
		-fno-caret-diagnostics

# gcc reports some warnings only when it optimizes; clang's warnings need no code generation.
lint-warnings: $(GENERATED)
	@$(MAKE) -s BUILD=$(BUILD)/strict BIN=$(BUILD)/strict/programs CFLAGS='-O2 -Werror' all
	@clang-22 -fsyntax-only -Werror $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(C_SOURCES)

lint-shell:
	@shellcheck -x $(SHELL_SOURCES)

lint-python:
	$(PYTHON) -m ruff check -q
	$(PYTHON) -m ruff format -q --check
	$(PYTHON) -m mypy

# Style messages are disabled: they report every reference to a page that isn't installed yet.
lint-man:
	mandoc -Tlint -W warning share/man/*.[1-9]
