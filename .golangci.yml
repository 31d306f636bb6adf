version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - ginkgolinter
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [lll]
        source: '^\s*// \+' # a marker for a generator cannot be split

  settings:
    ginkgolinter:
      suppress-err-assertion: true # a refusal is an error value, and a nil pointer to one is not a nil error
      suppress-len-assertion: true
      suppress-async-assertion: true # it misreads helpers that return an Eventually

    lll:
      line-length: 140
      tab-width: 4

    nolintlint:
      require-explanation: true
      require-specific: true

    staticcheck:
      checks:
        - all
        - -ST1000 # package comments
        - -ST1003 # names such as CpuLimit are Kubeform's
        - -ST1005 # messages for people are whole sentences
        - -QF1008 # an embedded field may be named for clarity
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/poolwright/poolwright/test/harness

    # Imports point one way; docs/architecture.md has the picture. In a lax list the
    # longer match wins, so a rule can deny this module and allow some of it back.
    # No entry of a list may be a prefix of another: depguard then misses matches.
    # A final $ means that package and not those below it. Tests may import anything.
    depguard:
      rules:
        apis:
          list-mode: lax
          files: ["**/apis/resource/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: the API imports nothing else of ours
        providers:
          list-mode: lax
          files: ["**/providers/*.go", "**/providers/providertest/**", "**/providers/vsphere/*.go", "!$test"]
          allow:
            - github.com/poolwright/poolwright/providers$
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: a provider imports only the boundary
            - pkg: k8s.io
              desc: providers know nothing of Kubernetes
            - pkg: sigs.k8s.io
              desc: providers know nothing of Kubernetes
        simulator:
          list-mode: lax
          files: ["**/providers/vsphere/sim/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: the simulator shares no code with what it tests
        leaves:
          list-mode: lax
          files: ["**/internal/{netguard,text}/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: a leaf imports nothing of ours
        problem:
          list-mode: lax
          files: ["**/internal/problem/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: problem only maps provider errors to reasons
        decisions:
          list-mode: lax
          files: ["**/internal/{compute,poolset/division,scheduler/framework,pool/plan,pool/owner,vms,audit,capacity,usage}/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
            - github.com/poolwright/poolwright/internal/audit
            - github.com/poolwright/poolwright/internal/capacity
            - github.com/poolwright/poolwright/internal/compute
            - github.com/poolwright/poolwright/internal/pool/owner
            - github.com/poolwright/poolwright/internal/pool/plan
            - github.com/poolwright/poolwright/internal/poolset/division
            - github.com/poolwright/poolwright/internal/scheduler/framework
            - github.com/poolwright/poolwright/internal/usage
            - github.com/poolwright/poolwright/internal/vms
            - github.com/poolwright/poolwright/internal/problem
            - github.com/poolwright/poolwright/internal/text
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: decisions import only values and other decisions
            - pkg: net
              desc: decisions do no I/O
            - pkg: os
              desc: decisions do no I/O
            - pkg: sigs.k8s.io/controller-runtime
              desc: decisions do no I/O
        connect:
          list-mode: lax
          files: ["**/internal/connect/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
            - github.com/poolwright/poolwright/internal/netguard
            - github.com/poolwright/poolwright/internal/problem
            - github.com/poolwright/poolwright/internal/text
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: connect lies below observe and the controllers
        capabilities:
          list-mode: lax
          files: ["**/internal/{pool,poolgrant,poolset,scheduler,suggest,tfstate}/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/controllers
              desc: the plugin shares this package, so it knows nothing of the operator
            - pkg: github.com/poolwright/poolwright/internal/controllerenv
              desc: the plugin shares this package, so it knows nothing of the operator
            - pkg: github.com/poolwright/poolwright/internal/operator
              desc: the plugin shares this package, so it knows nothing of the operator
            - pkg: github.com/poolwright/poolwright/webhooks
              desc: the plugin shares this package, so it knows nothing of the operator
            - pkg: github.com/poolwright/poolwright/internal/poolgrant
              desc: a PoolGrant is for reading, and must never decide what a tenant may do
            - pkg: github.com/poolwright/poolwright/internal/plugin
              desc: this lies above the capabilities
            - pkg: github.com/poolwright/poolwright/providers/
              desc: only main chooses the provider
        access:
          list-mode: lax
          files: ["**/internal/access/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
            - github.com/poolwright/poolwright/internal/problem
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: the tenant boundary rests on nothing that it confines
        pool:
          list-mode: lax
          files: ["**/internal/pool/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/internal/poolset
              desc: this is built on Pools
            - pkg: github.com/poolwright/poolwright/internal/scheduler
              desc: this is built on Pools
            - pkg: github.com/poolwright/poolwright/internal/tfstate
              desc: this is built on Pools
            - pkg: github.com/poolwright/poolwright/internal/poolgrant
              desc: a PoolGrant gives no right
        scheduler:
          list-mode: lax
          files: ["**/internal/scheduler/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/internal/poolset
              desc: sets are built on the scheduler
            - pkg: github.com/poolwright/poolwright/internal/poolgrant
              desc: a PoolGrant gives no right
        converge:
          list-mode: lax
          files: ["$all", "!**/controllers/pool/**", "!**/internal/pool/**", "!**/internal/plugin/cmd/plan/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/internal/pool/converge
              desc: only the Pool controller writes to vCenter, and only plan rehearses that
        controllerenv:
          list-mode: lax
          files: ["**/internal/controllerenv/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
            - github.com/poolwright/poolwright/internal/connect
            - github.com/poolwright/poolwright/internal/problem
            - github.com/poolwright/poolwright/internal/text
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: controllerenv holds only what all controllers share
        controllers:
          list-mode: lax
          files: ["**/controllers/*/*.go", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/controllers
              desc: controllers do not import each other
            - pkg: github.com/poolwright/poolwright/internal/operator
              desc: this lies above or beside the controllers
            - pkg: github.com/poolwright/poolwright/internal/plugin
              desc: this lies above or beside the controllers
            - pkg: github.com/poolwright/poolwright/webhooks
              desc: this lies above or beside the controllers
            - pkg: github.com/poolwright/poolwright/providers/
              desc: only main chooses the provider
        webhooks:
          list-mode: lax
          files: ["**/webhooks/*.go", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/internal/access
            - github.com/poolwright/poolwright/internal/poolgrant
            - github.com/poolwright/poolwright/internal/problem
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: admission needs only the API and the grants
        operator:
          list-mode: lax
          files: ["**/internal/operator/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/internal/plugin
              desc: the operator does not carry the plugin
            - pkg: github.com/poolwright/poolwright/providers/
              desc: only main chooses the provider
        plugin:
          list-mode: lax
          files: ["**/internal/plugin/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/controllers
              desc: the plugin has no part of the operator
            - pkg: github.com/poolwright/poolwright/internal/operator
              desc: the plugin has no part of the operator
            - pkg: github.com/poolwright/poolwright/webhooks
              desc: the plugin has no part of the operator
            - pkg: github.com/poolwright/poolwright/providers/
              desc: only main chooses the provider
        plugin-main:
          list-mode: lax
          files: ["**/cmd/kubectl-pool/**", "!$test"]
          allow:
            - github.com/poolwright/poolwright/apis
            - github.com/poolwright/poolwright/providers$
            - github.com/poolwright/poolwright/internal/buildinfo
            - github.com/poolwright/poolwright/internal/plugin
            - github.com/poolwright/poolwright/providers/vsphere$
          deny:
            - pkg: github.com/poolwright/poolwright
              desc: the plugin has no controllers and no simulator
        product:
          list-mode: lax
          files: ["$all", "!**/hack/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/poolwright/poolwright/hack
              desc: only tests and tools use this
            - pkg: github.com/poolwright/poolwright/test
              desc: only tests use this
            - pkg: github.com/poolwright/poolwright/providers/vsphere/sim
              desc: the simulator is never shipped
        govmomi:
          list-mode: lax
          files: ["$all", "!**/providers/vsphere/**", "!**/hack/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/vmware/govmomi
              desc: govmomi stays behind the provider boundary

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
