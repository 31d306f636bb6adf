# One of each kind beside Pool, all in use. They need the Secret `vcenter` in
# their namespace, and `account` in the operator's.
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: VSphereAccount
metadata: {name: main}
spec:
  secretRef: {name: account}
  grants:
    - namespaceSelector: {}
      under: [{path: /DC0/host/DC0_C1}]
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: PlacementPolicy
metadata: {name: spread}
spec:
  plugins: [{name: LeastAllocated}]
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata: {name: placed}
spec:
  accountRef: {name: main}
  placement: {policyRef: {name: spread}}
  resource: {name: placed}
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: PoolSet
metadata: {name: everywhere}
spec:
  selector: {matchLabels: {app: everywhere}}
  clusterAffinity: {}
  template:
    metadata: {labels: {app: everywhere}}
    spec:
      providerRef: {name: vcenter}
      resource: {name: everywhere}
