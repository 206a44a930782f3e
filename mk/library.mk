# The C library, and its test program.

SONAME = libpir2onnx.so.0
# A shared library can't contain Debian's static libraries, and start-up time matters less to it.
SHARED_LIBRARIES = -larchive -llzma -lz -lutf8proc -lyajl -lprotobuf-c -lyaml -lm

# The programs use the same objects, and these options keep their code as fast.
ALL_CFLAGS += -fPIC -fno-semantic-interposition -ftls-model=initial-exec

.PHONY: library install-library uninstall-library

library: $(BUILD)/$(SONAME)

$(BUILD)/$(SONAME): $(BUILD)/lib/api/pir2onnx.o $(LIBRARY) lib/api/exports.map
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=lib/api/exports.map,-z,defs \
		-o $@ $(filter-out %.map,$^) $(SHARED_LIBRARIES) $(LDLIBS)

install: install-library
install-library: library
	install -D -m 644 $(BUILD)/$(SONAME) "$(ROOT)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)/lib/libpir2onnx.so"
	install -D -m 644 lib/api/pir2onnx.h "$(ROOT)/include/pir2onnx.h"
	install -d "$(ROOT)/lib/pkgconfig"
	{ printf 'prefix=%s\n' "$(PREFIX)" | sed 's/ /\\ /g'; sed 's/@VERSION@/$(VERSION)/' lib/api/pir2onnx.pc.in; } \
		>"$(ROOT)/lib/pkgconfig/pir2onnx.pc"

uninstall: uninstall-library
uninstall-library:
	rm -f "$(ROOT)/lib/$(SONAME)" "$(ROOT)/lib/libpir2onnx.so" "$(ROOT)/include/pir2onnx.h" \
		"$(ROOT)/lib/pkgconfig/pir2onnx.pc"

$(BUILD)/library-stress:  $(BUILD)/tests/library-stress.o $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES) $(LDLIBS)

test-programs: $(BUILD)/library-stress
test-programs: export LIBRARY_STRESS = $(abspath $(BUILD))/library-stress

-include $(BUILD)/tests/library-stress.d
