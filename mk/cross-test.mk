# Tests of the cross-compiled programs. They need `mk/setup test` and `mk/setup dist`.

CROSS_TEST_ENV = $(TEST_ENV) CROSS=$(abspath $(BUILD))/cross
# Tests of the repository itself, or of programs that are not cross-compiled.
NATIVE_TESTS = $(addprefix tests/,examples.bats harness.bats library.bats manual.bats pir-verify.bats)

.PHONY: test-cross test-cross-formats test-cross-wine lint-cross

test-cross: test-cross-formats test-cross-wine

test-cross-formats: all cross
	$(CROSS_TEST_ENV) tests/cross/with-wine bats tests/cross/portability.bats tests/cross/macos.bats

test-cross-wine: all cross-windows-x86_64
	$(CROSS_TEST_ENV) tests/cross/with-wine tests/cross/run-windows-tests tests/cross/windows.bats \
		$(filter-out $(NATIVE_TESTS),$(wildcard tests/*.bats))

# The native linters see only this system's part of lib/os. `make cross` compiles the rest with -Werror.
lint-cross:
	@clang-format-22 --dry-run --Werror lib/os/*/*.c mk/cross/*.[ch]
	@printf '%s\n' lib/os/windows/*.c | $(call run_cross_tidy,x86_64-w64-windows-gnu -D_UCRT,any-windows-any)
	@printf '%s\n' lib/os/macos/*.c | $(call run_cross_tidy,arm64-apple-macos11,any-darwin-any)

# Its arguments are the target, and zig's directory of headers for it.
run_cross_tidy = xargs -P $(JOBS) -I {} clang-tidy-22 --quiet {} -- -target $(1) -std=gnu23 -Wall -Wextra -Ilib \
	-fno-caret-diagnostics -nostdlibinc -isystem $(ZIG_DIRECTORY)/lib/libc/include/$(2)
