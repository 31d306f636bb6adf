apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-pools
  namespace: argocd
  finalizers:
    # Deleting the Application deletes its Pools. Remove this to keep them.
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    # Your repository, and the folder that holds a copy of example/.
    repoURL: https://git.example.com/platform/pools.git
    targetRevision: HEAD
    path: shop
  destination:
    name: in-cluster
    namespace: shop
  syncPolicy:
    automated:
      # A pruned Pool destroys its pool only if that is empty.
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
    retry:
      limit: 5
      # Lets the commit that fixes a Degraded Pool replace the one being retried.
      refresh: true
      backoff: {duration: 10s, factor: 2, maxDuration: 3m}
