# Manifests written for Kubeform work as they are: the Secret holds the
# Terraform provider's settings as JSON, and the parent is given by its id.
apiVersion: v1
kind: Secret
metadata:
  name: vsphere-provider
stringData:
  provider: |
    {
      "vsphere_server": "vcenter.example.com",
      "user": "poolwright@vsphere.local",
      "password": "replace-me",
      "allow_unverified_ssl": true,
      "persist_session": false,
      "api_timeout": 5
    }
---
apiVersion: resource.vsphere.kubeform.com/v1alpha1
kind: Pool
metadata:
  name: reports
spec:
  providerRef:
    name: vsphere-provider
  terminationPolicy: DoNotTerminate
  updatePolicy: DoNotDestroy
  resource:
    name: nightly-reports
    parentResourcePoolID: resgroup-8
    cpuReservation: 0
    cpuExpandable: false
    cpuShareLevel: custom
    cpuShares: 2500
    memoryLimit: 24576
    memoryShareLevel: low
