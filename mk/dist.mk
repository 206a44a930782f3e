# The files of a release, in $(DIST). `mk/setup dist` installs what this needs.

DIST = dist
DIST_CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pir2onnx
DIST_ENVIRONMENT = $(DIST_CACHE)/dist
HATCHLING = $(DIST_ENVIRONMENT)/bin/python -m hatchling build -d $(DIST)

WHEEL_TAG_manylinux-x86_64 = manylinux_2_17_x86_64.manylinux2014_x86_64
WHEEL_TAG_manylinux-aarch64 = manylinux_2_17_aarch64.manylinux2014_aarch64
WHEEL_TAG_linux-x86_64 = musllinux_1_1_x86_64
WHEEL_TAG_linux-aarch64 = musllinux_1_1_aarch64
WHEEL_TAG_windows-x86_64 = win_amd64
WHEEL_TAG_macos-arm64 = macosx_11_0_arm64
WHEEL_TAG_macos-x86_64 = macosx_11_0_x86_64

WHEEL_GOALS = $(ALL_CROSS_TARGETS:%=dist-wheel-%)
TARBALL_GOALS = $(patsubst %,dist-tarball-%,$(filter linux-%,$(CROSS_TARGETS)))
ZIP_GOALS = $(patsubst %,dist-zip-%,$(filter windows-%,$(CROSS_TARGETS)))
DIST_GOALS = dist-source dist-deb $(WHEEL_GOALS) $(TARBALL_GOALS) $(ZIP_GOALS)
# In this, $* is the target.
DIST_STAGE = $(BUILD)/dist/$(NAME)-$*

.PHONY: dist dist-directory $(DIST_GOALS) test-dist lint-workflows

# The time of every file in the archives: that of the last commit, or without git, of the change log.
$(DIST_GOALS): export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date -r CHANGELOG.md +%s)

dist: $(DIST_GOALS)
	cd $(DIST) && sha256sum pir2onnx[-_]* >SHA256SUMS

$(DIST_GOALS): dist-directory
dist-directory:
	@test -x $(DIST_ENVIRONMENT)/bin/python || { echo 'make dist needs the tools of `mk/setup dist`' >&2; exit 1; }
	mkdir -p $(DIST)
	rm -rf $(DIST)/pir2onnx[-_]* $(DIST)/SHA256SUMS $(BUILD)/dist

dist-source:
	$(HATCHLING) -t sdist

dist-deb: all library
	$(MAKE) deb
	cp $(BUILD)/pir2onnx_$(VERSION)_*.deb $(DIST)

$(WHEEL_GOALS): dist-wheel-%: cross-%
	PIR2ONNX_PROGRAMS=$(BUILD)/cross/$*/programs PIR2ONNX_LICENSES=$(BUILD)/cross/licenses \
		PIR2ONNX_PLATFORM_TAG=$(WHEEL_TAG_$*) $(HATCHLING) -t wheel

$(TARBALL_GOALS): dist-tarball-%: cross-%
	$(MAKE) install-data DESTDIR=$(DIST_STAGE) PREFIX=
	cp $(addprefix $(BUILD)/cross/$*/programs/,$(notdir $(PROGRAMS))) $(DIST_STAGE)/bin
	cp -r $(BUILD)/cross/licenses $(DIST_STAGE)/share/doc/pir2onnx
	mk/dist/pack $(DIST_STAGE) $(DIST)/$(NAME)-$*.tar.gz

# Windows has no man command, so the manual is in HTML.
$(ZIP_GOALS): dist-zip-%: cross-%
	mkdir -p $(DIST_STAGE)/manual $(DIST_STAGE)/examples
	cp -r $(BUILD)/cross/$*/programs/*.exe $(BUILD)/cross/licenses $(DOCUMENTS) $(DIST_STAGE)
	cp -r examples/tiny $(DIST_STAGE)/examples
	for page in $(MAN_PAGES); do \
		mandoc -Thtml -Ios=pir2onnx -Oman=%N.%S.html share/man/$$page >$(DIST_STAGE)/manual/$$page.html || exit; done
	mk/dist/pack $(DIST_STAGE) $(DIST)/$(NAME)-$*.zip

# These need micromamba, to install programs from conda-forge.
CREATE_CONDA_ENVIRONMENT = micromamba create -q -y -r $(DIST_CACHE)/conda -c conda-forge --override-channels -p
# Later versions of Python call CopyFile2 and VariantToString, which Wine 8 lacks.
WINDOWS_PYTHON = $(DIST_CACHE)/python-3.11-windows/python.exe
OLDEST_PYTHON = $(DIST_CACHE)/python-3.8/bin/python
ACTIONLINT = $(DIST_CACHE)/actionlint-1.7.12/bin/actionlint

$(WINDOWS_PYTHON):
	$(CREATE_CONDA_ENVIRONMENT) $(@D) --platform win-64 python=3.11

$(OLDEST_PYTHON):
	$(CREATE_CONDA_ENVIRONMENT) $(@:/bin/python=) python=3.8 pip

$(ACTIONLINT):
	$(CREATE_CONDA_ENVIRONMENT) $(@:/bin/actionlint=) actionlint=1.7.12

test-dist: all dist $(WINDOWS_PYTHON) $(OLDEST_PYTHON)
	$(CROSS_TEST_ENV) DIST=$(abspath $(DIST)) DIST_ENVIRONMENT=$(DIST_ENVIRONMENT) WINDOWS_PYTHON=$(WINDOWS_PYTHON) \
		OLDEST_PYTHON=$(OLDEST_PYTHON) tests/cross/with-wine bats tests/dist

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml
