---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: poolgrants.resource.vsphere.kubeform.com
spec:
  group: resource.vsphere.kubeform.com
  names:
    categories:
    - poolwright
    kind: PoolGrant
    listKind: PoolGrantList
    plural: poolgrants
    shortNames:
    - rpgrant
    singular: poolgrant
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - description: The other columns show the first
      jsonPath: .status.budgetCount
      name: Budgets
      type: integer
    - jsonPath: .status.budgets[0].path
      name: Path
      type: string
    - jsonPath: .status.budgets[0].cpuMHz.size
      name: MHz
      type: integer
    - jsonPath: .status.budgets[0].cpuMHz.left
      name: Left-MHz
      type: integer
    - jsonPath: .status.budgets[0].memoryMB.size
      name: MB
      type: integer
    - jsonPath: .status.budgets[0].memoryMB.left
      name: Left-MB
      type: integer
    - jsonPath: .status.budgets[0].roles
      name: Roles
      priority: 1
      type: string
    - jsonPath: .status.budgets[0].tagCategories
      name: Tag-Categories
      priority: 1
      type: string
    - jsonPath: .status.budgets[0].attributes
      name: Attributes
      priority: 1
      type: string
    - jsonPath: .status.budgets[0].vmFolders
      name: VM-Folders
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          PoolGrant shows a namespace what the VSphereAccount of the same name grants to it. The operator keeps it.
          It is only for reading: making, editing or deleting one changes nothing that the namespace may do.
        properties:
          apiVersion:
            description: >-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: >-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            default: {}
            description: status is what the namespace is granted.
            properties:
              budgetCount:
                description: budgetCount is the number of granted pools.
                format: int32
                type: integer
              budgets:
                description: >-
                  budgets are the granted pools, in the account's order, up to 128. While vCenter
                  cannot be asked, their paths and figures are the last that were seen.
                items:
                  description: Budget is a granted pool, and what the Pools below
                    it may use.
                  properties:
                    attributes:
                      description: attributes are the custom attributes that may be
                        set.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    cpuMHz:
                      description: cpuMHz is the pool's CPU reservation, and how much
                        of it is taken. It is absent with path.
                      properties:
                        expandable:
                          description: expandable says that the budget can borrow
                            from the pools above it, so that more than left may fit.
                          type: boolean
                        left:
                          description: left is size less taken. VMs that reserve from
                            the budget itself, outside any pool's reservation, may
                            use some of it.
                          format: int64
                          type: integer
                        limit:
                          description: limit caps what the budget's VMs use together,
                            and what it can borrow up to. It is absent if there is
                            none.
                          format: int64
                          type: integer
                        size:
                          description: size is the budget's reservation.
                          format: int64
                          type: integer
                        taken:
                          description: taken is what the pools in the budget reserve,
                            whoever owns them.
                          format: int64
                          type: integer
                        unowned:
                          description: unowned is the part of taken that goes to pools
                            with no owner mark, such as one that was orphaned.
                          format: int64
                          type: integer
                      required:
                      - left
                      - size
                      - taken
                      type: object
                    id:
                      description: id is the pool's managed object id.
                      type: string
                    memoryMB:
                      description: memoryMB is the same for memory.
                      properties:
                        expandable:
                          description: expandable says that the budget can borrow
                            from the pools above it, so that more than left may fit.
                          type: boolean
                        left:
                          description: left is size less taken. VMs that reserve from
                            the budget itself, outside any pool's reservation, may
                            use some of it.
                          format: int64
                          type: integer
                        limit:
                          description: limit caps what the budget's VMs use together,
                            and what it can borrow up to. It is absent if there is
                            none.
                          format: int64
                          type: integer
                        size:
                          description: size is the budget's reservation.
                          format: int64
                          type: integer
                        taken:
                          description: taken is what the pools in the budget reserve,
                            whoever owns them.
                          format: int64
                          type: integer
                        unowned:
                          description: unowned is the part of taken that goes to pools
                            with no owner mark, such as one that was orphaned.
                          format: int64
                          type: integer
                      required:
                      - left
                      - size
                      - taken
                      type: object
                    path:
                      description: path is the pool's inventory path, which works
                        as a parentPath. It is absent while the pool does not exist.
                      type: string
                    roles:
                      description: roles are those that spec.permissions may hand
                        out.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    tagCategories:
                      description: tagCategories are those whose tags may be attached.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    under:
                      description: under is the entry of the account that grants it.
                      properties:
                        path:
                          description: path is the inventory path of a cluster or
                            a pool, written as a Pool's parentPath.
                          maxLength: 2048
                          minLength: 1
                          type: string
                        poolRef:
                          description: poolRef names a Pool on the account's vCenter.
                          properties:
                            name:
                              description: name is that object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            namespace:
                              description: namespace is that object's namespace.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - name
                          - namespace
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of poolRef and path
                        rule: has(self.poolRef) != has(self.path)
                    vmFolders:
                      description: vmFolders are the VM folders below which a Pool
                        may have its folder, and select VMs.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - under
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions has Ready, whose message says what is wrong
                  and what to do.
                items:
                  description: Condition defines an observation of a object operational
                    state.
                  properties:
                    lastTransitionTime:
                      description: >-
                        Last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed. If that is not known, then using the time when
                        the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        A human-readable message indicating details about the transition.
                        This field may be empty.
                      type: string
                    observedGeneration:
                      description: >-
                        If set, this represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.condition[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        The reason for the condition's last transition in CamelCase.
                        The specific API may choose whether this field is considered a guaranteed API.
                        This field may not be empty.
                      type: string
                    severity:
                      description: >-
                        Severity provides an explicit classification of Reason code, so the users or machines can immediately
                        understand the current situation and act accordingly.
                        The Severity field MUST be set only when Status=False.
                      type: string
                    status:
                      description: Status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: >-
                        Type of condition in CamelCase or in foo.example.com/CamelCase.
                        Many .condition.type values are consistent across resources like Available, but because arbitrary util
                        can be useful (see .node.status.util), the ability to deconflict is important.
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: observedGeneration is the metadata.generation that this
                  status speaks of.
                format: int64
                type: integer
              phase:
                default: InProgress
                description: phase is Current, InProgress (clears by itself), Failed
                  (needs a person) or Terminating.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
