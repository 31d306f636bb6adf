# How the sample Pools reach vCenter. Put in your own address and account.
apiVersion: v1
kind: Secret
metadata:
  name: vcenter
stringData:
  server: vcenter.example.com
  username: poolwright@vsphere.local
  password: replace-me
  # vCenter's certificate is verified. If no public CA signed it, add the key
  # ca.crt (your CA, as PEM) or thumbprint (the certificate's SHA-256).
