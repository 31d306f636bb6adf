# One pool, directly in a cluster. Settings that are left out have vSphere's defaults.
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: web
spec:
  providerRef:
    name: vcenter
  parentPath: /DC0/host/DC0_C0
  resource:
    name: web
    cpuReservation: 1500 # MHz
    cpuLimit: 6000 # MHz
    memoryLimit: 12288 # MB
