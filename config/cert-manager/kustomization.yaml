# config/default, with the webhook's certificate issued by cert-manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
  - certificate.yaml
patches:
  - target: {kind: Deployment, name: poolwright}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --webhook-cert=external
  - patch: |-
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: poolwright
        annotations:
          cert-manager.io/inject-ca-from: poolwright-system/poolwright-webhook
  - patch: |-
      $patch: delete
      apiVersion: v1
      kind: Secret
      metadata:
        name: poolwright-webhook-cert
        namespace: poolwright-system
