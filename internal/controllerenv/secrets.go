package controllerenv

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SecretMetadata is an empty Secret in the only form that the cache holds: no data, labels or annotations.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: core.SchemeGroupVersion.String(), Kind: "Secret"}}
}
