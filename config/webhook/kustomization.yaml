apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - manifests.yaml
  - service.yaml
  - secret.yaml
# Points every generated webhook at the Service, however many kinds there are.
replacements:
  - source: {kind: Service, fieldPath: metadata.name}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.*.clientConfig.service.name]
  - source: {kind: Service, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.*.clientConfig.service.namespace]
