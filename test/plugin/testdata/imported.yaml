---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: shop # /DC0/host/DC0_C0/Resources/Shop
  namespace: NAMESPACE
spec:
  providerRef:
    name: vcenter
  parentPath: /DC0/host/DC0_C0
  takeoverPolicy: ByName
  terminationPolicy: Orphan
  resource:
    name: Shop
    cpuReservation: 4000
    cpuExpandable: false
    scaleDescendantsShares: scaleCpuAndMemoryShares
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: web-api # /DC0/host/DC0_C0/Resources/Shop/Web%2fAPI
  namespace: NAMESPACE
spec:
  providerRef:
    name: vcenter
  parentRef:
    name: shop
  takeoverPolicy: ByName
  terminationPolicy: Orphan
  resource:
    name: Web/API
    cpuShareLevel: custom
    cpuShares: 3000
    tags:
      - env/prod
    customAttributes:
      team: shop # taken over: delete this line if another tool writes it
  permissions:
    - principal: CORP\shop-devs
      group: true
      role: PoolUser
      propagate: true
