apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - role.yaml
  - bindings.yaml
  - instance_reader.yaml
  - metrics_reader.yaml
  - tenant_roles.yaml
