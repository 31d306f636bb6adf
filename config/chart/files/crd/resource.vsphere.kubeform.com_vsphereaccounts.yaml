---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: vsphereaccounts.resource.vsphere.kubeform.com
spec:
  group: resource.vsphere.kubeform.com
  names:
    categories:
    - poolwright
    kind: VSphereAccount
    listKind: VSphereAccountList
    plural: vsphereaccounts
    shortNames:
    - rpaccount
    singular: vsphereaccount
  scope: Cluster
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
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: VSphereAccount lets namespaces use parts of a vCenter without
          holding its password.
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
            description: spec says whose credentials these are, and who may use them
              for what.
            properties:
              grants:
                description: >-
                  grants say which namespaces may do what. With none, no Pool can use the account.
                  Withdrawing one destroys nothing: its Pools stop changing.
                items:
                  description: Grant opens some pools, tags, attributes and roles
                    to some namespaces.
                  properties:
                    attributes:
                      description: attributes names the custom attributes that may
                        be set. The default is none.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    namespaceSelector:
                      description: namespaceSelector picks the namespaces by label.
                        {} picks them all.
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
                    roles:
                      description: roles are those that may be handed out, by name
                        or label. The default is none.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    tagCategories:
                      description: tagCategories names the categories whose tags may
                        be attached. The default is none.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    under:
                      description: under lists the pools below which Pools may live.
                        Those pools themselves are not granted.
                      items:
                        description: GrantRoot names a pool, by its Pool or by its
                          path.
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
                      maxItems: 128
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    vmFolders:
                      description: >-
                        vmFolders lists VM folders by path, such as /DC0/vm/shop. The namespaces' selectors may
                        take the VMs below them from a cluster's root. The default is none.
                      items:
                        maxLength: 2048
                        minLength: 1
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - namespaceSelector
                  - under
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-type: atomic
              secretRef:
                description: secretRef names the Secret, in the operator's namespace,
                  with vCenter's address and credentials.
                properties:
                  name:
                    description: name is that object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - secretRef
            type: object
          status:
            default: {}
            description: status says whether the credentials work, and whether each
              grant's pools exist.
            properties:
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
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
