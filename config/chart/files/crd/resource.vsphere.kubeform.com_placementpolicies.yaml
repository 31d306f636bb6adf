---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: placementpolicies.resource.vsphere.kubeform.com
spec:
  group: resource.vsphere.kubeform.com
  names:
    categories:
    - poolwright
    kind: PlacementPolicy
    listKind: PlacementPolicyList
    plural: placementpolicies
    shortNames:
    - rppolicy
    singular: placementpolicy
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
    - jsonPath: .spec.preemption
      name: Preemption
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          PlacementPolicy says how a parent is chosen for the Pools that name it. Editing or
          deleting it affects only Pools that have no parent yet.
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
            description: spec says which targets there are, and how they are filtered
              and scored.
            properties:
              clusterAffinity:
                description: clusterAffinity limits the clusters that are used. Leave
                  it out for all of them.
                properties:
                  clusterNames:
                    description: clusterNames lists the clusters to choose from, each
                      by its name or its inventory path.
                    items:
                      type: string
                    maxItems: 1024
                    type: array
                    x-kubernetes-list-type: atomic
                  exclude:
                    description: exclude lists clusters never to choose, in the same
                      way.
                    items:
                      type: string
                    maxItems: 1024
                    type: array
                    x-kubernetes-list-type: atomic
                  fieldSelector:
                    description: fieldSelector picks clusters by provider (always
                      vsphere), region and zone.
                    properties:
                      matchExpressions:
                        description: matchExpressions must all hold. A key is provider,
                          region or zone, and an operator In or NotIn.
                        items:
                          description: >-
                            A node selector requirement is a selector that contains values, a key, and an operator
                            that relates the key and values.
                          properties:
                            key:
                              description: The label key that the selector applies
                                to.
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
                        maxItems: 32
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  labelSelector:
                    description: >-
                      labelSelector picks clusters by their vSphere tags, as category: tag, and by
                      vsphere.kubeform.com/datacenter and vsphere.kubeform.com/cluster.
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
                type: object
              extenders:
                description: extenders are kube-scheduler extenders to consult. The
                  operator's --allowed-extenders must list them.
                items:
                  description: Extender is a kube-scheduler extender. It is sent the
                    Pool as a Pod, and the targets as Nodes.
                  properties:
                    bindVerb:
                      description: bindVerb is the call that approves the choice.
                        The operator still creates the pool.
                      type: string
                    enableHTTPS:
                      description: enableHTTPS insists on an https urlPrefix, which
                        uses TLS with or without it.
                      type: boolean
                    filterVerb:
                      description: filterVerb is the call that rules targets out.
                        Leave a verb out to skip that call.
                      type: string
                    httpTimeout:
                      description: httpTimeout bounds each call, as a duration such
                        as 500ms, up to 1m. The default is 5s.
                      type: string
                    ignorable:
                      description: ignorable lets placement go on when a filter or
                        preempt call fails. A failed bind always stops it.
                      type: boolean
                    managedResources:
                      description: managedResources limits the extender to Pools that
                        ask for one of these extended resources.
                      items:
                        description: ManagedResource is an extended resource that
                          an extender looks after.
                        properties:
                          ignoredByScheduler:
                            description: ignoredByScheduler leaves it to the extender
                              to say whether a target has enough.
                            type: boolean
                          name:
                            description: name has a domain prefix, as in example.com/gpu.
                            type: string
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    nodeCacheCapable:
                      description: nodeCacheCapable sends the targets' names in place
                        of whole Nodes.
                      type: boolean
                    preemptVerb:
                      description: preemptVerb is the call that edits the lists of
                        Pools to borrow from.
                      type: string
                    prioritizeVerb:
                      description: prioritizeVerb is the call that scores targets,
                        from 0 to 10.
                      type: string
                    tlsConfig:
                      description: tlsConfig says whom to trust, and who we are. Leave
                        it out to trust the system's roots.
                      properties:
                        caData:
                          description: caData is the PEM certificates to trust in
                            place of the system's roots, in base64.
                          format: byte
                          type: string
                        insecure:
                          description: insecure accepts any certificate. Leave it
                            out to verify.
                          type: boolean
                        secretRef:
                          description: >-
                            secretRef names a Secret, in this namespace, with ca.crt to trust, or a client
                            certificate in tls.crt and tls.key, or all three.
                          properties:
                            name:
                              description: name is that object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        serverName:
                          description: serverName is the name to expect in the certificate.
                            The default is the host of urlPrefix.
                          type: string
                      type: object
                    urlPrefix:
                      description: urlPrefix is the http or https URL to which each
                        verb is appended.
                      maxLength: 2048
                      type: string
                    weight:
                      description: weight multiplies the scores, after they are scaled
                        to 100. prioritizeVerb needs it.
                      format: int64
                      type: integer
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              parentSelector:
                description: >-
                  parentSelector makes the targets those Pools of this namespace that it picks,
                  in place of the clusters that they are in. {} picks all of them.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
              plugins:
                description: >-
                  plugins filter and score the targets. A list replaces the default, which is
                  LeastAllocated, BalancedAllocated, NodeAffinity, InterPodAffinity and, at weight 2, PodTopologySpread.
                items:
                  description: Plugin is one filter or scorer.
                  properties:
                    args:
                      description: args are the plugin's own, as in a kube-scheduler
                        configuration. Leave them out for its defaults.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: >-
                        name is LeastAllocated, MostAllocated, BalancedAllocated, RequestedToCapacityRatio,
                        LoadAware, LocalStoragePoolChecker, NodeLabel, NodeAffinity, NodeResourcesAffinity,
                        PodTopologySpread, InterPodAffinity, ServiceAffinity or ServiceAntiAffinity.
                      type: string
                    weight:
                      description: >-
                        weight multiplies the plugin's score of 0 to 100. It is from 0, which leaves only
                        the plugin's filter, to 1000000. The default is 1.
                      format: int64
                      type: integer
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              preemption:
                description: >-
                  preemption is Never, the default, or LowerPriority: a Pool that fits nowhere borrows
                  reservation from preemptible Pools of lower priority. Nothing is destroyed.
                type: string
              serviceLabel:
                description: >-
                  serviceLabel is the label whose value makes Pools of a namespace one service, for
                  ServiceAffinity, ServiceAntiAffinity and default spread constraints. The default is app.
                type: string
            type: object
          status:
            default: {}
            description: status says whether the policy can be used.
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
        type: object
    served: true
    storage: true
    subresources:
      status: {}
