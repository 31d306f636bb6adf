---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: pools.resource.vsphere.kubeform.com
spec:
  group: resource.vsphere.kubeform.com
  names:
    categories:
    - poolwright
    kind: Pool
    listKind: PoolList
    plural: pools
    shortNames:
    - rp
    singular: pool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.path
      name: Path
      type: string
    - jsonPath: .status.id
      name: ID
      priority: 1
      type: string
    - jsonPath: .status.observed.cpuReservation
      name: Reserved-MHz
      priority: 1
      type: integer
    - jsonPath: .status.observed.memoryReservation
      name: Reserved-MB
      priority: 1
      type: integer
    - jsonPath: .status.vms
      name: VMs
      priority: 1
      type: integer
    - jsonPath: .status.displacedVMs
      name: Displaced
      type: integer
    - jsonPath: .status.misplacedVMs
      name: Misplaced
      priority: 1
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Pool is a vSphere resource pool, kept as written here.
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
          spec:
            description: spec is the resource pool as it should be. The operator never
              writes it.
            properties:
              accountRef:
                description: >-
                  accountRef names the VSphereAccount to work through, within what it grants to
                  this namespace. Set this or providerRef. If the namespace is granted one pool,
                  the parent may be left out, and is then that pool. kubectl get poolgrants shows both.
                properties:
                  name:
                    description: name is that object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              backendRef:
                description: >-
                  backendRef names the Secret, in this namespace, of a Terraform back end in which
                  to mirror the pool. Leave it out for no mirror.
                properties:
                  name:
                    default: ""
                    description: >-
                      Name of the referent.
                      This field is effectively required, but due to backwards compatibility is
                      allowed to be empty. Instances of this type with an empty value here are
                      almost certainly wrong.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .name
                  message: name the back end's Secret, or remove backendRef
                  optionalOldSelf: true
                  rule: (self.?name.orValue('') != '') || (oldSelf.hasValue() && oldSelf.value()
                    == self)
              configMap:
                description: >-
                  configMap names a ConfigMap, in this namespace, in which to publish server, datacenter,
                  cluster, resourcePool, resourcePoolID and folder. It goes when the Pool does.
                  One that this Pool did not make is never overwritten.
                properties:
                  name:
                    description: name is that object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              folder:
                description: >-
                  folder is the inventory path of a VM folder, such as /DC0/vm/shop, written as
                  parentPath is. It is made if it is missing, and gets the permissions too. It is never
                  renamed, moved or destroyed. Leave it out for no folder.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: give a folder below a datacenter's vm, such as /DC0/vm/shop
                  optionalOldSelf: true
                  rule: (self.matches('[^/]/+vm/+[^/]')) || (oldSelf.hasValue() &&
                    oldSelf.value() == self)
              managementPolicy:
                description: >-
                  managementPolicy is Manage, the default, or Observe, which reports on an existing
                  pool and never writes to vCenter, not even when this object is deleted.
                enum:
                - Manage
                - Observe
                type: string
              parentPath:
                description: >-
                  parentPath is the inventory path of the parent: a cluster or host, such as
                  /DC0/host/Cluster1, or a pool below its Resources. Write /, \ and % inside a
                  name as %2f, %5c and %25. Within a cluster, a change moves the pool.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: give a path such as /DC0/host/Cluster1
                  optionalOldSelf: true
                  rule: (self.matches('[^/ ]')) || (oldSelf.hasValue() && oldSelf.value()
                    == self)
              parentRef:
                description: >-
                  parentRef names the Pool, in this namespace, whose pool is the parent.
                  The two can be applied and deleted in any order.
                properties:
                  name:
                    description: name is that object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              permissions:
                description: >-
                  permissions gives users and groups a role on the pool. Entries in vCenter that
                  were never listed here are left alone.
                items:
                  description: Permission gives one user or group a role on a pool.
                  properties:
                    group:
                      description: group says that the principal is a group. Leave
                        it out for a user.
                      type: boolean
                    principal:
                      description: principal is the user or group as vCenter accepts
                        it, such as CORP\ann or ann@corp.example.com. Letter case
                        does not matter.
                      maxLength: 255
                      minLength: 1
                      type: string
                    propagate:
                      description: propagate extends the role to the VMs and pools
                        inside. Leave it out for the pool alone.
                      type: boolean
                    role:
                      description: role is a role in vCenter, by its name (ReadOnly)
                        or, if no other role has it, its label (Read-only).
                      maxLength: 255
                      minLength: 1
                      type: string
                  required:
                  - principal
                  - role
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              placement:
                description: >-
                  placement lets the operator choose the parent, from live capacity. {} takes the
                  default policy. The choice is made once, and never revisited.
                properties:
                  affinity:
                    description: affinity draws the Pool to targets, and to or away
                      from other Pools, as a Pod's does.
                    properties:
                      nodeAffinity:
                        description: nodeAffinity selects and prefers targets by their
                          labels.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: >-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node matches the corresponding matchExpressions; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: >-
                                An empty preferred scheduling term matches all objects with implicit weight 0
                                (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                              properties:
                                preference:
                                  description: A node selector term, associated with
                                    the corresponding weight.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: >-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: >-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: >-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: >-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  description: Weight associated with matching the
                                    corresponding nodeSelectorTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: >-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to an update), the system
                              may or may not try to eventually evict the pod from its node.
                            properties:
                              nodeSelectorTerms:
                                description: Required. A list of node selector terms.
                                  The terms are ORed.
                                items:
                                  description: >-
                                    A null or empty node selector term matches no objects. The requirements of
                                    them are ANDed.
                                    The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: >-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: >-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: >-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: >-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        description: podAffinity puts the Pool near other Pools.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: preferredDuringSchedulingIgnoredDuringExecution
                              lists terms that InterPodAffinity scores.
                            items:
                              description: WeightedAffinityTerm is a preference.
                              properties:
                                podAffinityTerm:
                                  description: podAffinityTerm is what is preferred.
                                  properties:
                                    labelSelector:
                                      description: labelSelector picks the Pools by
                                        their labels. {} picks all of them.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: >-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: >-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: >-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: >-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: >-
                                        namespaces is where to look for them. The default is this Pool's own, which
                                        is the only one that a Pool with an accountRef may name.
                                      items:
                                        type: string
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: topologyKey is a target label.
                                        Targets with the same value of it are near
                                        each other.
                                      type: string
                                  type: object
                                weight:
                                  description: weight is from 1 to 100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: requiredDuringSchedulingIgnoredDuringExecution
                              lists terms that must all hold.
                            items:
                              description: AffinityTerm names some Pools, and says
                                what counts as near them.
                              properties:
                                labelSelector:
                                  description: labelSelector picks the Pools by their
                                    labels. {} picks all of them.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: >-
                                    namespaces is where to look for them. The default is this Pool's own, which
                                    is the only one that a Pool with an accountRef may name.
                                  items:
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: topologyKey is a target label. Targets
                                    with the same value of it are near each other.
                                  type: string
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        description: podAntiAffinity keeps the Pool away from other
                          Pools, and them away from it.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: preferredDuringSchedulingIgnoredDuringExecution
                              lists terms that InterPodAffinity scores.
                            items:
                              description: WeightedAffinityTerm is a preference.
                              properties:
                                podAffinityTerm:
                                  description: podAffinityTerm is what is preferred.
                                  properties:
                                    labelSelector:
                                      description: labelSelector picks the Pools by
                                        their labels. {} picks all of them.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: >-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: >-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: >-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: >-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: >-
                                        namespaces is where to look for them. The default is this Pool's own, which
                                        is the only one that a Pool with an accountRef may name.
                                      items:
                                        type: string
                                      maxItems: 32
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: topologyKey is a target label.
                                        Targets with the same value of it are near
                                        each other.
                                      type: string
                                  type: object
                                weight:
                                  description: weight is from 1 to 100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: requiredDuringSchedulingIgnoredDuringExecution
                              lists terms that must all hold.
                            items:
                              description: AffinityTerm names some Pools, and says
                                what counts as near them.
                              properties:
                                labelSelector:
                                  description: labelSelector picks the Pools by their
                                    labels. {} picks all of them.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: >-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: >-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: >-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: >-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: >-
                                    namespaces is where to look for them. The default is this Pool's own, which
                                    is the only one that a Pool with an accountRef may name.
                                  items:
                                    type: string
                                  maxItems: 32
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: topologyKey is a target label. Targets
                                    with the same value of it are near each other.
                                  type: string
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  extendedResources:
                    additionalProperties:
                      format: int64
                      type: integer
                    description: >-
                      extendedResources asks for things that vSphere does not reserve, such as example.com/gpu.
                      A target has as many as its label of that name says. Only placement counts them.
                    maxProperties: 32
                    type: object
                  floor:
                    description: floor is the reservation that a preemptible Pool
                      never lends. The default is none.
                    properties:
                      cpuReservation:
                        description: cpuReservation is in MHz.
                        format: int64
                        type: integer
                      memoryReservation:
                        description: memoryReservation is in MB.
                        format: int64
                        type: integer
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: nodeSelector lists labels that the target must have.
                    maxProperties: 32
                    type: object
                  policyRef:
                    description: policyRef names the PlacementPolicy, in this namespace.
                      Leave it out for the default policy.
                    properties:
                      name:
                        description: name is that object's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  preemptible:
                    description: >-
                      preemptible lets a Pool of higher priority, in any namespace, borrow the reservation
                      that this pool's VMs have not reserved themselves. Leave it out to lend nothing.
                    type: boolean
                  priority:
                    description: >-
                      priority orders the Pools that wait for room, highest first, and decides who may
                      borrow from whom. The default is 0.
                    format: int32
                    type: integer
                  storageGB:
                    additionalProperties:
                      format: int64
                      type: integer
                    description: >-
                      storageGB asks for free space, in GB, on one datastore of each class. A class is a
                      datastore's type, such as vsan, or one of its tags. The space is checked, not reserved.
                    maxProperties: 32
                    type: object
                  topologySpreadConstraints:
                    description: topologySpreadConstraints even Pools out over the
                      values of a target label.
                    items:
                      description: TopologySpreadConstraint has the shape of a Pod's.
                      properties:
                        labelSelector:
                          description: labelSelector picks the Pools of this namespace
                            that are counted.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: >-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: >-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: >-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: >-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        maxSkew:
                          description: 'maxSkew is how many more Pools one domain
                            may hold than the emptiest: 1 or more.'
                          format: int32
                          type: integer
                        topologyKey:
                          description: topologyKey is the target label whose values
                            are the domains.
                          type: string
                        whenUnsatisfiable:
                          description: whenUnsatisfiable is DoNotSchedule, for a rule,
                            or ScheduleAnyway, for a preference.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              providerRef:
                description: >-
                  providerRef names the Secret, in this namespace, with vCenter's address and
                  credentials. Set this or accountRef.
                properties:
                  name:
                    default: ""
                    description: >-
                      Name of the referent.
                      This field is effectively required, but due to backwards compatibility is
                      allowed to be empty. Instances of this type with an empty value here are
                      almost certainly wrong.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .name
                  message: name the Secret that holds the vCenter credentials
                  optionalOldSelf: true
                  rule: (self.?name.orValue('') != '') || (oldSelf.hasValue() && oldSelf.value()
                    == self)
              resource:
                description: >-
                  resource is the pool's name and settings. A setting that is left out has
                  vSphere's default, so removing a line undoes it.
                properties:
                  cpuExpandable:
                    description: >-
                      cpuExpandable lets what is inside the pool reserve more CPU than cpuReservation,
                      by borrowing from the parent. The default is true.
                    type: boolean
                  cpuLimit:
                    description: >-
                      cpuLimit caps the CPU that the pool's VMs can use together, in MHz, not cores.
                      Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  cpuReservation:
                    description: >-
                      cpuReservation is the CPU guaranteed to the pool, in MHz. It is taken from the
                      parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  cpuShareLevel:
                    description: >-
                      cpuShareLevel is the pool's claim on contended CPU, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  cpuShares:
                    description: cpuShares is the number of shares when cpuShareLevel
                      is custom. Normal is 4000.
                    format: int64
                    type: integer
                  customAttributes:
                    additionalProperties:
                      type: string
                    description: >-
                      customAttributes are values for existing custom attributes, at most 64, by name or
                      numeric key. An empty value clears one. Those never listed here are left alone.
                    type: object
                  id:
                    description: >-
                      id names an existing pool to take over, such as resgroup-42. With it, a pool that
                      is removed in vCenter is not created again. Leave it out to create a pool.
                    type: string
                  memoryExpandable:
                    description: >-
                      memoryExpandable lets what is inside the pool reserve more memory than
                      memoryReservation, by borrowing from the parent. The default is true.
                    type: boolean
                  memoryLimit:
                    description: >-
                      memoryLimit caps the host memory that the pool's VMs can use together, in MB.
                      It is no quota: past it they balloon and swap. Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  memoryReservation:
                    description: >-
                      memoryReservation is the memory guaranteed to the pool, in MB. It is taken from
                      the parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  memoryShareLevel:
                    description: >-
                      memoryShareLevel is the pool's claim on contended memory, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  memoryShares:
                    description: memoryShares is the number of shares when memoryShareLevel
                      is custom. Normal is 163840.
                    format: int64
                    type: integer
                  name:
                    description: >-
                      name is the pool's name as people see it in vCenter, 1 to 79 characters, with no
                      escapes. It is required. A change renames the pool in place.
                    type: string
                  parentResourcePoolID:
                    description: >-
                      parentResourcePoolID is the parent pool's id, such as resgroup-8. Prefer
                      spec.parentPath or spec.parentRef: ids do not outlive a rebuilt vCenter.
                    type: string
                  scaleDescendantsShares:
                    description: >-
                      scaleDescendantsShares is scaleCpuAndMemoryShares, to make the shares of the pools
                      below grow with their VMs, or disabled. It needs vSphere 7 and a cluster. vCenter's
                      value is left alone until this is first set; removing it later means disabled.
                    type: string
                  tags:
                    description: >-
                      tags are existing tags to attach, at most 64, each as category/name or as an id.
                      Tags that were never listed here are left alone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - fieldPath: .name
                  message: give the pool a name of 1 to 79 characters
                  optionalOldSelf: true
                  rule: (has(self.name) && size(self.name) > 0 && size(self.name)
                    < 80) || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .parentResourcePoolID
                  message: give an id such as resgroup-8, or remove the line and set
                    spec.parentPath
                  optionalOldSelf: true
                  rule: (!has(self.parentResourcePoolID) || size(self.parentResourcePoolID)
                    > 0) || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .cpuReservation
                  message: must be 0 or more MHz; leave it out to reserve nothing
                  optionalOldSelf: true
                  rule: (self.?cpuReservation.orValue(0) >= 0) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .memoryReservation
                  message: must be 0 or more MB; leave it out to reserve nothing
                  optionalOldSelf: true
                  rule: (self.?memoryReservation.orValue(0) >= 0) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .cpuLimit
                  message: must be 0 or more MHz, or -1 for no limit
                  optionalOldSelf: true
                  rule: (self.?cpuLimit.orValue(-1) >= -1) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .memoryLimit
                  message: must be 0 or more MB, or -1 for no limit
                  optionalOldSelf: true
                  rule: (self.?memoryLimit.orValue(-1) >= -1) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .cpuLimit
                  message: is below cpuReservation; raise the limit, lower the reservation,
                    or give -1 for no limit
                  optionalOldSelf: true
                  rule: (self.?cpuLimit.orValue(-1) < 0 || self.cpuLimit >= self.?cpuReservation.orValue(0))
                    || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .memoryLimit
                  message: is below memoryReservation; raise the limit, lower the
                    reservation, or give -1 for no limit
                  optionalOldSelf: true
                  rule: (self.?memoryLimit.orValue(-1) < 0 || self.memoryLimit >=
                    self.?memoryReservation.orValue(0)) || (oldSelf.hasValue() &&
                    oldSelf.value() == self)
                - fieldPath: .cpuShareLevel
                  message: must be low, normal, high or custom
                  optionalOldSelf: true
                  rule: (!has(self.cpuShareLevel) || self.cpuShareLevel.lowerAscii()
                    in ['low', 'normal', 'high', 'custom']) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .memoryShareLevel
                  message: must be low, normal, high or custom
                  optionalOldSelf: true
                  rule: (!has(self.memoryShareLevel) || self.memoryShareLevel.lowerAscii()
                    in ['low', 'normal', 'high', 'custom']) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .cpuShares
                  message: must be from 0 to 2147483647
                  optionalOldSelf: true
                  rule: (!has(self.cpuShares) || (self.cpuShares >= 0 && self.cpuShares
                    <= 2147483647)) || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .memoryShares
                  message: must be from 0 to 2147483647
                  optionalOldSelf: true
                  rule: (!has(self.memoryShares) || (self.memoryShares >= 0 && self.memoryShares
                    <= 2147483647)) || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .cpuShares
                  message: is needed with cpuShareLevel custom; give a number, or
                    choose low, normal or high
                  optionalOldSelf: true
                  rule: (has(self.cpuShares) || !has(self.cpuShareLevel) || self.cpuShareLevel.lowerAscii()
                    != 'custom') || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .memoryShares
                  message: is needed with memoryShareLevel custom; give a number,
                    or choose low, normal or high
                  optionalOldSelf: true
                  rule: (has(self.memoryShares) || !has(self.memoryShareLevel) ||
                    self.memoryShareLevel.lowerAscii() != 'custom') || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .cpuShares
                  message: contradicts cpuShareLevel; set cpuShareLevel to custom,
                    or remove cpuShares
                  optionalOldSelf: true
                  rule: '(self.?cpuShares.orValue(0) <= 0 || (has(self.cpuShareLevel)
                    ? {''low'': 2000, ''normal'': 4000, ''high'': 8000}[?self.cpuShareLevel.lowerAscii()].orValue(self.cpuShares)
                    : 4000) == self.cpuShares) || (oldSelf.hasValue() && oldSelf.value()
                    == self)'
                - fieldPath: .memoryShares
                  message: contradicts memoryShareLevel; set memoryShareLevel to custom,
                    or remove memoryShares
                  optionalOldSelf: true
                  rule: '(self.?memoryShares.orValue(0) <= 0 || (has(self.memoryShareLevel)
                    ? {''low'': 81920, ''normal'': 163840, ''high'': 327680}[?self.memoryShareLevel.lowerAscii()].orValue(self.memoryShares)
                    : 163840) == self.memoryShares) || (oldSelf.hasValue() && oldSelf.value()
                    == self)'
                - fieldPath: .scaleDescendantsShares
                  message: must be disabled or scaleCpuAndMemoryShares
                  optionalOldSelf: true
                  rule: (!has(self.scaleDescendantsShares) || self.scaleDescendantsShares
                    in ['disabled', 'scaleCpuAndMemoryShares']) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .tags
                  message: list at most 64 tags
                  optionalOldSelf: true
                  rule: (!has(self.tags) || size(self.tags) <= 64) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
                - fieldPath: .customAttributes
                  message: list at most 64 attributes
                  optionalOldSelf: true
                  rule: (!has(self.customAttributes) || size(self.customAttributes)
                    <= 64) || (oldSelf.hasValue() && oldSelf.value() == self)
                - fieldPath: .customAttributes
                  message: attributes named poolwright.* belong to the operator; remove
                    the line
                  optionalOldSelf: true
                  rule: (!has(self.customAttributes) || self.customAttributes.all(key,
                    !key.lowerAscii().startsWith('poolwright.'))) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
              state:
                description: >-
                  state is what Kubeform last applied. Only its id is read, to find the pool
                  that Kubeform made. Leave it out of new manifests.
                properties:
                  cpuExpandable:
                    description: >-
                      cpuExpandable lets what is inside the pool reserve more CPU than cpuReservation,
                      by borrowing from the parent. The default is true.
                    type: boolean
                  cpuLimit:
                    description: >-
                      cpuLimit caps the CPU that the pool's VMs can use together, in MHz, not cores.
                      Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  cpuReservation:
                    description: >-
                      cpuReservation is the CPU guaranteed to the pool, in MHz. It is taken from the
                      parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  cpuShareLevel:
                    description: >-
                      cpuShareLevel is the pool's claim on contended CPU, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  cpuShares:
                    description: cpuShares is the number of shares when cpuShareLevel
                      is custom. Normal is 4000.
                    format: int64
                    type: integer
                  customAttributes:
                    additionalProperties:
                      type: string
                    description: >-
                      customAttributes are values for existing custom attributes, at most 64, by name or
                      numeric key. An empty value clears one. Those never listed here are left alone.
                    type: object
                  id:
                    description: >-
                      id names an existing pool to take over, such as resgroup-42. With it, a pool that
                      is removed in vCenter is not created again. Leave it out to create a pool.
                    type: string
                  memoryExpandable:
                    description: >-
                      memoryExpandable lets what is inside the pool reserve more memory than
                      memoryReservation, by borrowing from the parent. The default is true.
                    type: boolean
                  memoryLimit:
                    description: >-
                      memoryLimit caps the host memory that the pool's VMs can use together, in MB.
                      It is no quota: past it they balloon and swap. Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  memoryReservation:
                    description: >-
                      memoryReservation is the memory guaranteed to the pool, in MB. It is taken from
                      the parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  memoryShareLevel:
                    description: >-
                      memoryShareLevel is the pool's claim on contended memory, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  memoryShares:
                    description: memoryShares is the number of shares when memoryShareLevel
                      is custom. Normal is 163840.
                    format: int64
                    type: integer
                  name:
                    description: >-
                      name is the pool's name as people see it in vCenter, 1 to 79 characters, with no
                      escapes. It is required. A change renames the pool in place.
                    type: string
                  parentResourcePoolID:
                    description: >-
                      parentResourcePoolID is the parent pool's id, such as resgroup-8. Prefer
                      spec.parentPath or spec.parentRef: ids do not outlive a rebuilt vCenter.
                    type: string
                  scaleDescendantsShares:
                    description: >-
                      scaleDescendantsShares is scaleCpuAndMemoryShares, to make the shares of the pools
                      below grow with their VMs, or disabled. It needs vSphere 7 and a cluster. vCenter's
                      value is left alone until this is first set; removing it later means disabled.
                    type: string
                  tags:
                    description: >-
                      tags are existing tags to attach, at most 64, each as category/name or as an id.
                      Tags that were never listed here are left alone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              takeoverPolicy:
                description: >-
                  takeoverPolicy says what to do if the parent already has a pool of this name.
                  Never, the default, stops. ByName takes it over if that would change nothing.
                enum:
                - Never
                - ByName
                type: string
              terminationPolicy:
                description: >-
                  terminationPolicy says what deleting this object does. Delete, the default,
                  destroys the pool once it is empty. DoNotTerminate refuses. Orphan leaves the
                  pool in vCenter, and can be set on a Pool whose deletion is stuck.
                enum:
                - Delete
                - DoNotTerminate
                - Orphan
                type: string
              updatePolicy:
                description: >-
                  updatePolicy says what happens when the parent is in another cluster, where a
                  pool cannot be moved. DoNotDestroy, the default, stops and says so. Destroy
                  replaces the pool, if it is empty and terminationPolicy is Delete.
                enum:
                - Destroy
                - DoNotDestroy
                type: string
              vms:
                description: >-
                  vms says which VMs belong in the pool, and whether the operator puts them there.
                  Leave it out, and no VM is ever moved.
                properties:
                  assign:
                    description: >-
                      assign says what happens to a VM that matches a selector and is not in or below the pool.
                      Report, the default, lists it in the condition VMsMisplaced. Move also moves it in, if it
                      is in a pool above this one. No VM is ever moved out for not matching.
                    enum:
                    - Report
                    - Move
                    type: string
                  restore:
                    description: >-
                      restore says what happens to the pool's VMs after the pool was removed in vCenter, as it
                      is when DRS goes off. Manual, the default, reports them in the condition VMsDisplaced.
                      Automatic moves them back. It can be set after the event.
                    enum:
                    - Manual
                    - Automatic
                    type: string
                  selectors:
                    description: selectors pick the VMs of the pool's cluster that
                      belong in it. Any one may match.
                    items:
                      description: VMSelector matches the VMs of which all that it
                        gives is true.
                      properties:
                        folder:
                          description: folder is the inventory path of a VM folder,
                            such as /DC0/vm/shop. It includes its subfolders.
                          maxLength: 2048
                          minLength: 1
                          type: string
                        name:
                          description: name is the VM's whole name, in which * stands
                            for any text. Letter case matters.
                          maxLength: 255
                          minLength: 1
                          type: string
                        tags:
                          description: tags must all be on the VM. Write each as category/name,
                            or as its id.
                          items:
                            maxLength: 1024
                            type: string
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - message: 'give a folder, tags or a name; to match every VM,
                          write name: ''*'''
                        rule: has(self.folder) || has(self.name) || has(self.tags)
                          && size(self.tags) > 0
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            required:
            - resource
            type: object
            x-kubernetes-validations:
            - fieldPath: .parentPath
              message: set exactly one of parentPath, parentRef, placement and resource.parentResourcePoolID
              optionalOldSelf: true
              rule: '([has(self.parentPath), has(self.parentRef), has(self.placement),
                has(self.resource.parentResourcePoolID)].filter(set, set).size() in
                (has(self.accountRef) ? [0, 1] : [1])) || (oldSelf.hasValue() && oldSelf.value()
                == self)'
            - fieldPath: .providerRef
              message: set exactly one of providerRef (a Secret) and accountRef (a
                VSphereAccount)
              optionalOldSelf: true
              rule: (has(self.providerRef) != has(self.accountRef)) || (oldSelf.hasValue()
                && oldSelf.value() == self)
          status:
            default: {}
            description: status is what the operator last saw and did.
            properties:
              account:
                description: account is the VSphereAccount whose grant last covered
                  the pool.
                type: string
              binding:
                description: binding is set while this object owns the pool that id
                  names.
                properties:
                  appliedGeneration:
                    description: >-
                      appliedGeneration is the last metadata.generation that vCenter matched.
                      While it is the current one, any difference is drift.
                    format: int64
                    type: integer
                  marked:
                    description: marked says that the pool was seen to carry owner.
                    type: boolean
                  owner:
                    description: owner is <instance>/<namespace>/<name>, as in the
                      pool's attribute poolwright.owner.
                    type: string
                  parentPath:
                    description: >-
                      parentPath is the spec.parentPath that last led to the pool's parent. If the manifest
                      still has it and it leads elsewhere, then vCenter has changed, not the manifest.
                    type: string
                  replaces:
                    description: replaces is another owner's mark, which a person
                      has agreed to overwrite.
                    type: string
                required:
                - owner
                type: object
                x-kubernetes-map-type: atomic
              budget:
                description: budget is the grant's entry whose pool is the parent
                  of a Pool that gives none.
                properties:
                  path:
                    description: path is the inventory path of a cluster or a pool,
                      written as a Pool's parentPath.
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
                  optionalOldSelf: true
                  rule: (has(self.poolRef) != has(self.path)) || (oldSelf.hasValue()
                    && oldSelf.value() == self)
              childPools:
                description: childPools is the number of pools and vApps directly
                  in the pool.
                format: int32
                type: integer
              conditions:
                description: >-
                  conditions has Ready, whose message says what is wrong and what to do. Reconciling,
                  Stalled, Marked, Paused, Drifted, VMsDisplaced, VMsMisplaced and StateSynced appear when they apply.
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
              confirmed:
                description: confirmed is the last confirm token that was acted on.
                  It does not work twice.
                type: string
              displacedVMs:
                description: displacedVMs is how many of the VMs that the pool held
                  when it was removed in vCenter are still out.
                format: int32
                type: integer
              folder:
                description: folder is the VM folder that spec.folder led to.
                properties:
                  account:
                    description: account is the VSphereAccount whose grant covered
                      the folder.
                    type: string
                  id:
                    description: id is the folder's managed object id, such as group-v42.
                    type: string
                  owner:
                    description: owner is the Pool that made this record, written
                      as binding.owner. A copy in another cluster ignores the record.
                    type: string
                  path:
                    description: path is where the folder is now. It follows a rename
                      or a move in vCenter.
                    type: string
                  principals:
                    description: principals are those whose entries on the folder
                      are this Pool's, written as in managed.principals.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  requested:
                    description: requested is the spec.folder that led to this folder.
                    type: string
                  vcenterUUID:
                    description: vcenterUUID identifies the vCenter on which id holds.
                    type: string
                required:
                - id
                - owner
                - path
                - requested
                - vcenterUUID
                type: object
              id:
                description: id is the pool's managed object id, such as resgroup-42.
                type: string
              intent:
                description: intent is a create that was, or was about to be, sent,
                  and whose outcome is not yet known.
                properties:
                  resource:
                    description: resource is the name, parent and settings that were
                      sent.
                    properties:
                      cpuExpandable:
                        description: >-
                          cpuExpandable lets what is inside the pool reserve more CPU than cpuReservation,
                          by borrowing from the parent. The default is true.
                        type: boolean
                      cpuLimit:
                        description: >-
                          cpuLimit caps the CPU that the pool's VMs can use together, in MHz, not cores.
                          Leave it out, or give -1, for no cap.
                        format: int64
                        type: integer
                      cpuReservation:
                        description: >-
                          cpuReservation is the CPU guaranteed to the pool, in MHz. It is taken from the
                          parent even while the pool is empty. The default is 0.
                        format: int64
                        type: integer
                      cpuShareLevel:
                        description: >-
                          cpuShareLevel is the pool's claim on contended CPU, against its siblings: low,
                          normal or high (1:2:4), or custom, in any letter case. The default is normal.
                        type: string
                      cpuShares:
                        description: cpuShares is the number of shares when cpuShareLevel
                          is custom. Normal is 4000.
                        format: int64
                        type: integer
                      customAttributes:
                        additionalProperties:
                          type: string
                        description: >-
                          customAttributes are values for existing custom attributes, at most 64, by name or
                          numeric key. An empty value clears one. Those never listed here are left alone.
                        type: object
                      id:
                        description: >-
                          id names an existing pool to take over, such as resgroup-42. With it, a pool that
                          is removed in vCenter is not created again. Leave it out to create a pool.
                        type: string
                      memoryExpandable:
                        description: >-
                          memoryExpandable lets what is inside the pool reserve more memory than
                          memoryReservation, by borrowing from the parent. The default is true.
                        type: boolean
                      memoryLimit:
                        description: >-
                          memoryLimit caps the host memory that the pool's VMs can use together, in MB.
                          It is no quota: past it they balloon and swap. Leave it out, or give -1, for no cap.
                        format: int64
                        type: integer
                      memoryReservation:
                        description: >-
                          memoryReservation is the memory guaranteed to the pool, in MB. It is taken from
                          the parent even while the pool is empty. The default is 0.
                        format: int64
                        type: integer
                      memoryShareLevel:
                        description: >-
                          memoryShareLevel is the pool's claim on contended memory, against its siblings: low,
                          normal or high (1:2:4), or custom, in any letter case. The default is normal.
                        type: string
                      memoryShares:
                        description: memoryShares is the number of shares when memoryShareLevel
                          is custom. Normal is 163840.
                        format: int64
                        type: integer
                      name:
                        description: >-
                          name is the pool's name as people see it in vCenter, 1 to 79 characters, with no
                          escapes. It is required. A change renames the pool in place.
                        type: string
                      parentResourcePoolID:
                        description: >-
                          parentResourcePoolID is the parent pool's id, such as resgroup-8. Prefer
                          spec.parentPath or spec.parentRef: ids do not outlive a rebuilt vCenter.
                        type: string
                      scaleDescendantsShares:
                        description: >-
                          scaleDescendantsShares is scaleCpuAndMemoryShares, to make the shares of the pools
                          below grow with their VMs, or disabled. It needs vSphere 7 and a cluster. vCenter's
                          value is left alone until this is first set; removing it later means disabled.
                        type: string
                      tags:
                        description: >-
                          tags are existing tags to attach, at most 64, each as category/name or as an id.
                          Tags that were never listed here are left alone.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  time:
                    description: time is when the attempt began.
                    format: date-time
                    type: string
                  uid:
                    description: uid is that of the object that made the attempt.
                      A restored copy has another, and ignores the intent.
                    type: string
                required:
                - resource
                - time
                - uid
                type: object
                x-kubernetes-map-type: atomic
              loan:
                description: loan is the part of the reservation that is lent to a
                  Pool of higher priority.
                properties:
                  borrowers:
                    description: borrowers has the metadata.uid of each Pool that
                      it was lent to.
                    items:
                      description: >-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  cpuReservation:
                    description: cpuReservation is the lent CPU, in MHz.
                    format: int64
                    type: integer
                  memoryReservation:
                    description: memoryReservation is the lent memory, in MB.
                    format: int64
                    type: integer
                type: object
              managed:
                description: managed lists what this Pool has set, and so will undo
                  when the manifest drops it.
                properties:
                  attributes:
                    description: attributes are custom attribute keys.
                    items:
                      format: int32
                      type: integer
                    type: array
                    x-kubernetes-list-type: atomic
                  principals:
                    description: principals are users and groups, as user:<name> or
                      group:<name> in lower case.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  scaling:
                    description: scaling says that a manifest has set scaleDescendantsShares.
                    type: boolean
                  tags:
                    description: tags are tag ids.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              misplacedVMs:
                description: misplacedVMs is the number of VMs that match a selector
                  and are not in or below the pool.
                format: int32
                type: integer
              names:
                description: names gives the name of each tag and attribute that observed
                  has by id or key.
                items:
                  description: NamedID is a tag or a custom attribute.
                  properties:
                    id:
                      description: id is the tag's id, or the attribute's numeric
                        key.
                      type: string
                    name:
                      description: name is the tag as category/name, or the attribute's
                        name.
                      type: string
                  required:
                  - id
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observed:
                description: >-
                  observed is what vCenter holds. Of tags and attributes it has those that this
                  Pool lists, by id and key.
                properties:
                  cpuExpandable:
                    description: >-
                      cpuExpandable lets what is inside the pool reserve more CPU than cpuReservation,
                      by borrowing from the parent. The default is true.
                    type: boolean
                  cpuLimit:
                    description: >-
                      cpuLimit caps the CPU that the pool's VMs can use together, in MHz, not cores.
                      Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  cpuReservation:
                    description: >-
                      cpuReservation is the CPU guaranteed to the pool, in MHz. It is taken from the
                      parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  cpuShareLevel:
                    description: >-
                      cpuShareLevel is the pool's claim on contended CPU, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  cpuShares:
                    description: cpuShares is the number of shares when cpuShareLevel
                      is custom. Normal is 4000.
                    format: int64
                    type: integer
                  customAttributes:
                    additionalProperties:
                      type: string
                    description: >-
                      customAttributes are values for existing custom attributes, at most 64, by name or
                      numeric key. An empty value clears one. Those never listed here are left alone.
                    type: object
                  id:
                    description: >-
                      id names an existing pool to take over, such as resgroup-42. With it, a pool that
                      is removed in vCenter is not created again. Leave it out to create a pool.
                    type: string
                  memoryExpandable:
                    description: >-
                      memoryExpandable lets what is inside the pool reserve more memory than
                      memoryReservation, by borrowing from the parent. The default is true.
                    type: boolean
                  memoryLimit:
                    description: >-
                      memoryLimit caps the host memory that the pool's VMs can use together, in MB.
                      It is no quota: past it they balloon and swap. Leave it out, or give -1, for no cap.
                    format: int64
                    type: integer
                  memoryReservation:
                    description: >-
                      memoryReservation is the memory guaranteed to the pool, in MB. It is taken from
                      the parent even while the pool is empty. The default is 0.
                    format: int64
                    type: integer
                  memoryShareLevel:
                    description: >-
                      memoryShareLevel is the pool's claim on contended memory, against its siblings: low,
                      normal or high (1:2:4), or custom, in any letter case. The default is normal.
                    type: string
                  memoryShares:
                    description: memoryShares is the number of shares when memoryShareLevel
                      is custom. Normal is 163840.
                    format: int64
                    type: integer
                  name:
                    description: >-
                      name is the pool's name as people see it in vCenter, 1 to 79 characters, with no
                      escapes. It is required. A change renames the pool in place.
                    type: string
                  parentResourcePoolID:
                    description: >-
                      parentResourcePoolID is the parent pool's id, such as resgroup-8. Prefer
                      spec.parentPath or spec.parentRef: ids do not outlive a rebuilt vCenter.
                    type: string
                  scaleDescendantsShares:
                    description: >-
                      scaleDescendantsShares is scaleCpuAndMemoryShares, to make the shares of the pools
                      below grow with their VMs, or disabled. It needs vSphere 7 and a cluster. vCenter's
                      value is left alone until this is first set; removing it later means disabled.
                    type: string
                  tags:
                    description: >-
                      tags are existing tags to attach, at most 64, each as category/name or as an id.
                      Tags that were never listed here are left alone.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                default: -1
                description: observedGeneration is the metadata.generation that this
                  status speaks of.
                format: int64
                type: integer
              path:
                description: path is the pool's inventory path. It works as another
                  Pool's parentPath.
                type: string
              phase:
                default: InProgress
                description: phase is Current, InProgress (clears by itself), Failed
                  (needs a person) or Terminating.
                type: string
              placement:
                description: placement is the parent that was chosen for spec.placement,
                  or why there is none.
                properties:
                  held:
                    description: >-
                      held is the most room that is kept for this Pool while vCenter does not show it as reserved.
                      An edit that asks for more does not raise it.
                    properties:
                      cpuReservation:
                        description: cpuReservation is in MHz.
                        format: int64
                        type: integer
                      memoryReservation:
                        description: memoryReservation is in MB.
                        format: int64
                        type: integer
                    type: object
                  message:
                    description: message says the same for people.
                    type: string
                  nominatedParentID:
                    description: nominatedParentID is where room is being borrowed,
                      and held, for this Pool.
                    type: string
                  parentID:
                    description: parentID is the id of the chosen parent pool.
                    type: string
                  reason:
                    description: reason says why no parent is chosen. Left out, it
                      is Unschedulable.
                    type: string
                  refusal:
                    description: refusal is why vCenter refused the create under parentID,
                      which is therefore given up.
                    type: string
                  refusedBy:
                    description: refusedBy lists parents that refused this Pool, and
                      are passed over for a while.
                    items:
                      description: ParentRefusal is a parent under which vCenter,
                        or the extender that binds, refused a Pool.
                      properties:
                        count:
                          description: count is the number of refusals. The wait doubles
                            with each.
                          format: int32
                          type: integer
                        generation:
                          description: generation is the Pool's at that time. After
                            an edit the parent is tried again at once.
                          format: int64
                          type: integer
                        message:
                          description: message is the last refusal.
                          type: string
                        parentID:
                          description: parentID is the parent's id.
                          type: string
                        retryAt:
                          description: retryAt is when the parent is a target again.
                          format: date-time
                          type: string
                      required:
                      - count
                      - generation
                      - message
                      - parentID
                      - retryAt
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  vcenterUUID:
                    description: vcenterUUID identifies the vCenter on which the ids
                      here hold.
                    type: string
                type: object
              vcenterUUID:
                description: vcenterUUID identifies the vCenter, or ESXi host, on
                  which id and intent hold.
                type: string
              vmRecord:
                description: vmRecord has the ids of the pool's VMs, and of those
                  that it has lost. It is left out if there are none.
                properties:
                  account:
                    description: account is the VSphereAccount through which the VMs
                      were seen.
                    type: string
                  clusterID:
                    description: clusterID is the cluster of the pool and its VMs.
                    type: string
                  displaced:
                    description: displaced are the VMs that were members when a pool
                      was removed, and are still where they fell.
                    items:
                      description: DisplacedVM is a VM that lost its pool.
                      properties:
                        fellTo:
                          description: fellTo is the id of the pool in which the VM
                            was first seen after the loss.
                          type: string
                        id:
                          description: id is the VM's managed object id, such as vm-42.
                          type: string
                        instanceUuid:
                          description: instanceUuid tells the VM from another that
                            comes to have its id. It is left out until the VM could
                            be read.
                          type: string
                      required:
                      - id
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  lostPoolID:
                    description: lostPoolID is the pool whose removal last displaced
                      VMs.
                    type: string
                  members:
                    description: members are the ids of the VMs directly in the pool,
                      and of any that have only just left it.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  owner:
                    description: owner is <instance>/<namespace>/<name> of the Pool
                      that the record was made for.
                    type: string
                  path:
                    description: path is where the pool is, or was last.
                    type: string
                  poolID:
                    description: poolID is the pool that the members are in. It is
                      left out while there is none.
                    type: string
                  unknown:
                    description: >-
                      unknown is a count of VMs that were displaced before their ids were recorded.
                      It returns to displacedVMs when the list is empty.
                    format: int32
                    type: integer
                  vcenterUUID:
                    description: vcenterUUID identifies the vCenter on which the ids
                      hold.
                    type: string
                required:
                - clusterID
                - owner
                - vcenterUUID
                type: object
                x-kubernetes-map-type: atomic
              vms:
                description: vms is the number of VMs directly in the pool.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
