# Run by make release, which sets the environment and narrows each line of targets to PLATFORMS.
version: 2
project_name: poolwright
dist: dist/goreleaser

# A snapshot needs no tag, and publishes nothing.
snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - id: plugin
    main: ./cmd/kubectl-pool
    binary: kubectl-pool
    ldflags: &ldflags ["-s -w -X main.version={{ .Env.VERSION }}"]
    targets: [PLUGIN_TARGETS]
  # For poolwright verify. The cluster runs the same binary from the image.
  - id: operator
    binary: poolwright
    ldflags: *ldflags
    targets: [OPERATOR_TARGETS]

archives:
  - id: plugin
    ids: [plugin]
    name_template: "kubectl-pool_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [README.md]
  - id: operator
    ids: [operator]
    name_template: "poolwright_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    files: [README.md]

krews:
  - name: pool
    ids: [plugin]
    short_description: See, import and preview vSphere resource pools
    description: Shows, imports, previews and exports the vSphere resource pools that Poolwright keeps. It never writes to vCenter.
    url_template: "{{ .Env.DOWNLOAD_PREFIX }}{{ .ArtifactName }}"
    skip_upload: true
    # goreleaser writes no manifest unless it has the name of an index.
    repository: {name: unpublished}

# One document for the Go modules in every binary.
sboms:
  - artifacts: any
    documents: ["poolwright_{{ .Env.VERSION }}.spdx.json"]
    args: [scan, "dir:.", --source-name=poolwright, "--source-version={{ .Env.VERSION }}", --output, "spdx-json=$document"]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

# make release sums the files itself, since the chart, the image and the krew manifest must be among them.
checksum: {disable: true}
changelog: {disable: true}
release: {disable: true}
