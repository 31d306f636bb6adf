---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: poolwright
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: poolwright-webhook
      namespace: poolwright-system
      path: /validate-resource-vsphere-kubeform-com-v1alpha1-placementpolicy
  failurePolicy: Ignore
  name: placementpolicies.resource.vsphere.kubeform.com
  rules:
  - apiGroups:
    - resource.vsphere.kubeform.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - placementpolicies
  sideEffects: None
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: poolwright-webhook
      namespace: poolwright-system
      path: /validate-resource-vsphere-kubeform-com-v1alpha1-pool
  failurePolicy: Ignore
  matchConditions:
  - expression: 'request.operation == ''CREATE'' || (request.operation == ''UPDATE''
      ? object.metadata.generation != oldObject.metadata.generation : has(oldObject.spec.terminationPolicy)
      && oldObject.spec.terminationPolicy == ''DoNotTerminate'')'
    name: could-be-refused
  name: pools.resource.vsphere.kubeform.com
  rules:
  - apiGroups:
    - resource.vsphere.kubeform.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - pools
  sideEffects: None
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: poolwright-webhook
      namespace: poolwright-system
      path: /validate-resource-vsphere-kubeform-com-v1alpha1-poolset
  failurePolicy: Ignore
  name: poolsets.resource.vsphere.kubeform.com
  rules:
  - apiGroups:
    - resource.vsphere.kubeform.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    - DELETE
    resources:
    - poolsets
  sideEffects: None
  timeoutSeconds: 5
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: poolwright-webhook
      namespace: poolwright-system
      path: /validate-resource-vsphere-kubeform-com-v1alpha1-vsphereaccount
  failurePolicy: Ignore
  name: vsphereaccounts.resource.vsphere.kubeform.com
  rules:
  - apiGroups:
    - resource.vsphere.kubeform.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - vsphereaccounts
  sideEffects: None
  timeoutSeconds: 5
