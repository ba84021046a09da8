# Building and pushing the Crossplane package. See docs/shipping.md.
ARCHS ?= amd64 arm64
DIST ?= dist
DOCKER ?= docker

RUNTIMES := $(ARCHS:%=$(DIST)/runtime-%.tar)
XPKGS := $(ARCHS:%=$(DIST)/function-ytt-%.xpkg)
space := $() $()
comma := ,

# The Crossplane CLI's module needs Go 1.26, and the programs of `make e2e` a late patch of it.
# The go command downloads this toolchain, so any Go from 1.21 on will do.
PINNED_GO := GOTOOLCHAIN=go1.27.3 CGO_ENABLED=0 go
CROSSPLANE_VERSION := v2.5.0
CROSSPLANE ?= .tools/bin/crossplane

# The linker flags of Crossplane's own releases. Without them its programs do not know their version.
stamp = -ldflags '-s -w -X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=$(1)'

.PHONY: xpkg push requirements $(RUNTIMES)

xpkg: $(XPKGS)

ifneq ($(filter push,$(MAKECMDGOALS)),)
$(if $(PACKAGE),,$(error Say where to push: make push PACKAGE=registry.example.org/team/function-ytt:v0.1.0))
endif

push: $(XPKGS)
	$(CROSSPLANE) xpkg push --package-files $(subst $(space),$(comma),$(XPKGS)) $(PACKAGE)

# Always run: Docker's own cache knows what has changed.
$(RUNTIMES): $(DIST)/runtime-%.tar:
	mkdir -p $(@D)
	$(DOCKER) build --platform linux/$* $(if $(BASE),--build-arg BASE=$(BASE)) --tag function-ytt:$* .
	rm -f $@
	$(DOCKER) save --output $@ function-ytt:$*

$(XPKGS): $(DIST)/function-ytt-%.xpkg: $(DIST)/runtime-%.tar $(filter .tools/%,$(CROSSPLANE))
	$(CROSSPLANE) xpkg build --package-root package --embed-runtime-image-tarball $< --package-file $@

.tools/bin/crossplane:
	GOBIN=$(CURDIR)/$(@D) $(PINNED_GO) install $(call stamp,$(CROSSPLANE_VERSION)) \
		github.com/crossplane/cli/v2/cmd/crossplane@$(CROSSPLANE_VERSION)

# Pins the image's dependencies. It keeps the pins that still fit; delete the file to renew all.
requirements: $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
		--generate-hashes --custom-compile-command 'make requirements' --output-file requirements.txt
