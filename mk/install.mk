# Installing and packaging.

PREFIX = /usr/local
NAME = pir2onnx-$(VERSION)
COMMANDS = $(notdir $(PROGRAMS)) pir-verify
MAN_PAGES = $(notdir $(wildcard share/man/*.[1-9]))
DOCUMENTS = $(wildcard README*.md) CHANGELOG.md LICENSE
PYTHON_FILES = $(patsubst lib/python/%,%,$(wildcard lib/python/*/*.py lib/python/*/py.typed))
EXAMPLE_FILES = $(shell find examples -type f ! -name '*.pyc')
ROOT = $(DESTDIR)$(PREFIX)
COMPLETIONS = $(ROOT)/share/bash-completion/completions

.PHONY: install install-data uninstall deb static op-table

install: all install-data
	install -m 755 $(PROGRAMS) "$(ROOT)/bin"

# Everything that needs no compiler.
install-data:
	install -D -m 755 -t "$(ROOT)/bin" bin/pir-verify
	for file in $(PYTHON_FILES); do install -D -m 644 lib/python/$$file "$(ROOT)/lib/pir2onnx/python/$$file" || exit; done
	install -D -m 644 -t "$(ROOT)/share/doc/pir2onnx" $(DOCUMENTS)
	for file in $(EXAMPLE_FILES); do mode=644; [ ! -x $$file ] || mode=755; \
		install -D -m $$mode $$file "$(ROOT)/share/doc/pir2onnx/$$file" || exit; done
	for page in $(MAN_PAGES); do \
		install -D -m 644 share/man/$$page "$(ROOT)/share/man/man$${page##*.}/$$page" || exit; done
	install -D -m 644 share/bash-completion/pir2onnx.bash "$(COMPLETIONS)/pir2onnx"
	for command in $(filter-out pir2onnx,$(COMMANDS)); do ln -sf pir2onnx "$(COMPLETIONS)/$$command" || exit; done

uninstall:
	for command in $(COMMANDS); do rm -f "$(ROOT)/bin/$$command" "$(COMPLETIONS)/$$command" || exit; done
	for page in $(MAN_PAGES); do rm -f "$(ROOT)/share/man/man$${page##*.}/$$page" || exit; done
	rm -rf "$(ROOT)/lib/pir2onnx" "$(ROOT)/share/doc/pir2onnx"

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	mk/deb $(BUILD)/deb $(VERSION) $(BUILD) $(patsubst -l%,%,$(ARCHIVE_LIBRARIES)) utf8proc

STATIC_LIBRARIES = -lyajl_s -lprotobuf-c -lyaml $(ARCHIVE_LIBRARIES) -lutf8proc -lm

static:
	$(MAKE) BUILD=$(BUILD)/static BIN=$(BUILD)/static/$(NAME) LDFLAGS='-static -s' \
		LIBRARIES='$(STATIC_LIBRARIES)' all

op-table: all
	$(BIN)/pir2onnx-nodes --list-ops | mk/op-table >share/man/pir2onnx-ops.7
