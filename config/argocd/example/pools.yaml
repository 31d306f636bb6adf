# A budget and two pools inside it. They wait for the Secret `vcenter`, which
# stays out of Git. Argo CD starts each wave once the one before is Healthy,
# and prunes in the opposite order.
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: shop
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  providerRef: {name: vcenter}
  parentPath: /DC0/host/DC0_C0
  resource:
    name: shop
    cpuReservation: 4000
    cpuExpandable: false
    memoryReservation: 8192
    memoryExpandable: false
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: web
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  providerRef: {name: vcenter}
  parentRef: {name: shop}
  resource:
    name: web
    cpuReservation: 2000
    memoryLimit: 4096
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: batch
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  providerRef: {name: vcenter}
  parentRef: {name: shop}
  resource:
    name: batch
    cpuShareLevel: low
