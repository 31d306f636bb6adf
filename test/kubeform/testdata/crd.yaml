# A CRD of the shape that Kubeform's users have: no defaults, no ranges, and two policies with two values each.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.resource.vsphere.kubeform.com
  labels:
    app.kubernetes.io/name: vsphere.kubeform.com
    app.kubernetes.io/part-of: kubeform.com
spec:
  group: resource.vsphere.kubeform.com
  names: {kind: Pool, listKind: PoolList, plural: pools, singular: pool}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Phase, type: string, jsonPath: .status.phase}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion: &string {type: string}
            kind: *string
            metadata: {type: object}
            spec:
              type: object
              required: [providerRef, resource]
              properties:
                providerRef: &reference {type: object, properties: {name: *string}}
                backendRef: *reference
                updatePolicy: {type: string, enum: [Destroy, DoNotDestroy]}
                terminationPolicy: {type: string, enum: [Delete, DoNotTerminate]}
                resource: &resource
                  type: object
                  required: [name, parentResourcePoolID]
                  properties:
                    id: *string
                    name: *string
                    parentResourcePoolID: *string
                    cpuReservation: &integer {type: integer, format: int64}
                    cpuLimit: *integer
                    cpuExpandable: {type: boolean}
                    cpuShareLevel: *string
                    cpuShares: *integer
                    memoryReservation: *integer
                    memoryLimit: *integer
                    memoryExpandable: {type: boolean}
                    memoryShareLevel: *string
                    memoryShares: *integer
                    tags: {type: array, items: *string}
                    customAttributes: {type: object, additionalProperties: *string}
                state: *resource
            status:
              type: object
              properties:
                observedGeneration: *integer
                phase: *string
                conditions:
                  type: array
                  items:
                    type: object
                    required: [lastTransitionTime, message, reason, status, type]
                    properties:
                      type: *string
                      status: *string
                      reason: *string
                      message: *string
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: *integer
