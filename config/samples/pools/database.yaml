# A protected pool: kubectl delete is refused until terminationPolicy changes.
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: database
spec:
  providerRef:
    name: vcenter
  parentPath: /DC0/host/DC0_C0
  terminationPolicy: DoNotTerminate
  resource:
    name: database
    cpuShareLevel: high
    memoryReservation: 16384
