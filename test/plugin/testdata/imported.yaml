---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: shop
  namespace: NAMESPACE
spec:
  parentPath: /DC0/host/DC0_C0
  providerRef:
    name: vcenter
  resource:
    cpuExpandable: false
    cpuReservation: 4000
    name: Shop
    scaleDescendantsShares: scaleCpuAndMemoryShares
  takeoverPolicy: ByName
  terminationPolicy: Orphan
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: web-api
  namespace: NAMESPACE
spec:
  parentRef:
    name: shop
  permissions:
  - group: true
    principal: CORP\shop-devs
    propagate: true
    role: PoolUser
  providerRef:
    name: vcenter
  resource:
    cpuShareLevel: custom
    cpuShares: 3000
    customAttributes:
      team: shop
    name: Web/API
    tags:
    - env/prod
  takeoverPolicy: ByName
  terminationPolicy: Orphan
