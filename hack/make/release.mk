# The image's name in the chart, install.yaml and the image's archive.
REPOSITORY ?= localhost/poolwright
# Where the files will be served. Without it the krew manifest has bare file names, which is enough for krew's --archive.
DOWNLOAD_URL ?=
# Keeps the paths of the build machine out of the binaries.
RELEASE_GOFLAGS ?= -trimpath

comma := ,
ALL_PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# PLATFORMS' own default is the image's, which is Linux only.
RELEASE_PLATFORMS = $(sort $(if $(filter file,$(origin PLATFORMS)),$(ALL_PLATFORMS),$(subst $(comma), ,$(PLATFORMS))))
LINUX_PLATFORMS = $(filter linux/%,$(RELEASE_PLATFORMS))
joined = $(subst $() ,$(comma),$(1))

.PHONY: release
release: release-arguments ## Write the plugin, the operator, its image and both installs to dist/release (VERSION=v1.2.3; needs micromamba)
	@bin=$(call programs,release); PATH="$$bin:$$PATH" GOFLAGS="$$(go env GOFLAGS) $(RELEASE_GOFLAGS)" \
		$(MAKE) --no-print-directory release-files

.PHONY: release-arguments
release-arguments:
	@[[ '$(VERSION)' =~ ^v(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$$ ]] || \
		{ echo 'VERSION is "$(VERSION)": write VERSION=v1.2.3, or VERSION=v1.2.3-rc.1' >&2; exit 2; }
	@[[ '$(REPOSITORY)' =~ ^[a-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)+$$ ]] || \
		{ echo 'REPOSITORY is "$(REPOSITORY)": write registry/name with no tag, such as registry.example.com/poolwright' >&2; exit 2; }
	@[[ -z '$(filter-out $(ALL_PLATFORMS),$(RELEASE_PLATFORMS))' && -n '$(LINUX_PLATFORMS)' ]] || \
		{ echo 'PLATFORMS is "$(PLATFORMS)": choose from $(call joined,$(ALL_PLATFORMS)), with a Linux one for the image' >&2; exit 2; }

# The files are gathered aside, so that dist/release never holds half a release.
.PHONY: release-files
release-files: GATHERED = dist/goreleaser/release
release-files: .tools/image
	@echo "==> Building for $(RELEASE_PLATFORMS) (the first build takes a few minutes for each)"
	@mkdir -p dist
	@sed -e 's/PLUGIN_TARGETS/$(call joined,$(subst /,_,$(RELEASE_PLATFORMS)))/' \
		-e 's/OPERATOR_TARGETS/$(call joined,$(subst /,_,$(LINUX_PLATFORMS)))/' hack/goreleaser.yaml >dist/goreleaser.yaml
	@VERSION='$(VERSION)' DOWNLOAD_PREFIX='$(if $(DOWNLOAD_URL),$(DOWNLOAD_URL:/=)/)' \
		hack/with-progress goreleaser release --config dist/goreleaser.yaml --snapshot --clean --parallelism 1 --timeout 3h
	@mkdir $(GATHERED)
	@mv dist/goreleaser/*_$(VERSION)[_.]* dist/goreleaser/krew/pool.yaml $(GATHERED)
	@hack/with-progress .tools/image -version '$(VERSION)' -platforms '$(call joined,$(LINUX_PLATFORMS))' -name '$(REPOSITORY)'
	@tar -C dist/image -cf $(GATHERED)/poolwright_$(VERSION)_image.tar oci-layout index.json blobs
	@cp -R config dist/goreleaser/config
	@sed 's|^  repository: .*|  repository: $(REPOSITORY)|' config/chart/values.yaml >dist/goreleaser/config/chart/values.yaml
	@sed -e 's|newName: .*|newName: $(REPOSITORY)|' -e 's|newTag: .*|newTag: $(VERSION)|' \
		config/default/kustomization.yaml >dist/goreleaser/config/default/kustomization.yaml
	@helm package dist/goreleaser/config/chart --version '$(VERSION:v%=%)' --app-version '$(VERSION)' --destination $(GATHERED) >/dev/null
	@kubectl kustomize dist/goreleaser/config/default >$(GATHERED)/install.yaml
	@cd $(GATHERED) && sums=$$(sha256sum -- *) && echo "$$sums" >checksums.txt
	@rm -rf dist/release && mv $(GATHERED) dist/release && rm -r dist/goreleaser dist/goreleaser.yaml
	@echo "==> dist/release holds:" && ls -1 dist/release

.PHONY: vet-platforms
vet-platforms: ## Compile and vet the plugin for Windows and macOS (the first run takes minutes for each)
	for platform in windows/amd64 darwin/arm64; do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		hack/with-progress go build -o /dev/null ./cmd/kubectl-pool; \
		hack/with-progress go vet ./cmd/kubectl-pool ./internal/plugin/...; \
	done
