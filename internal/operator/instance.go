package operator

import (
	"context"
	"fmt"
	"time"

	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

const publishRetry = 10 * time.Second

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=poolwright,verbs=create;patch,namespace=poolwright-system

// setupInstance gives the name in this cluster's owner marks, and has the leader publish it, with the version, for the plugin.
func setupInstance(ctx context.Context, mgr ctrl.Manager, o *Options) (string, error) {
	instance := o.Instance
	if instance == "" {
		var system core.Namespace
		if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
			return "", fmt.Errorf("read the namespace whose UID is the default of --instance: %w", err)
		}
		instance = string(system.UID)
	}
	return instance, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for {
			next := o.Resync
			published := coreapply.ConfigMap(api.InstanceConfigMap, o.Namespace).
				WithData(map[string]string{api.InstanceKey: instance, api.VersionKey: o.Version})
			err := mgr.GetClient().Apply(ctx, published, client.FieldOwner("poolwright"), client.ForceOwnership)
			// Only the plugin reads this ConfigMap, so a failure is retried and does not stop the operator.
			if err != nil && ctx.Err() == nil {
				o.Log.Error(err, "Could not publish the instance, which kubectl pool needs", "namespace", o.Namespace)
				next = publishRetry
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(next):
			}
		}
	}))
}
