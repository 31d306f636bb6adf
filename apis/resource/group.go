// Package resource names the API group that Poolwright keeps from Kubeform.
package resource

// GroupName is the API group of every kind that Poolwright serves.
const GroupName = "resource.vsphere.kubeform.com"
