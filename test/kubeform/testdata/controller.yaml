# Kubeform's controller, which never runs here, and the webhook that outlives it.
apiVersion: v1
kind: Namespace
metadata: {name: kubeform}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kubeform-provider-vsphere, namespace: kubeform}
spec:
  selector: {matchLabels: {app: kubeform}}
  template:
    metadata: {labels: {app: kubeform}}
    spec:
      containers: [{name: controller, image: example.com/kubeform}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: resource-vsphere-kubeform-com
  labels:
    app.kubernetes.io/instance: vsphere.kubeform.com
    app.kubernetes.io/part-of: kubeform.com
webhooks:
  - name: pool.resource.vsphere.kubeform.com
    admissionReviewVersions: [v1beta1]
    failurePolicy: Fail
    sideEffects: None
    clientConfig:
      service: {name: kubeform-provider-vsphere, namespace: kubeform, path: /validate-resource-vsphere-kubeform-com-v1alpha1-pool}
    rules:
      - apiGroups: [resource.vsphere.kubeform.com]
        apiVersions: [v1alpha1]
        resources: [pools]
        operations: [UPDATE, DELETE]
