apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
images:
  # A placeholder: set newName and newTag to where `make image IMG=...` pushed.
  - name: localhost/poolwright
    newName: localhost/poolwright
    newTag: dev
