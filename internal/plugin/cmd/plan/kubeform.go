package plan

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

// kubeformWebhook is the configuration that Kubeform's controller makes for itself, and does not remove.
const kubeformWebhook = "resource-vsphere-kubeform-com"

// warnOfKubeform points out what Kubeform has left that people do not expect.
func (p *preview) warnOfKubeform(ctx context.Context) error {
	c, err := p.env.Client()
	if err != nil {
		return err
	}
	webhook := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
	}
	err = c.Get(ctx, client.ObjectKey{Name: kubeformWebhook}, webhook)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return err
	}
	if err == nil {
		p.report.Warnings = append(p.report.Warnings,
			"Kubeform's webhook is still registered. With Kubeform stopped it blocks every update and deletion of a Pool. "+
				"Stop Kubeform, then run: kubectl delete validatingwebhookconfiguration "+kubeformWebhook)
	}

	for _, s := range p.subjects {
		stored := s.before
		// Under Poolwright's CRD every Pool has a phase, and under its operator a Ready condition.
		unseen := !s.item.New && api.FindCondition(stored.Status.Conditions, api.ConditionReady) == nil
		switch {
		case !unseen:
		case s.item.Action == Create && plan.NamedID(&stored.Spec) == "":
			s.item.Warnings = append(s.item.Warnings,
				"No controller has made a pool for this stored Pool (Kubeform skipped some namespaces). "+
					"Delete the Pool first if it is not wanted.")
		case s.item.Action == Destroy && slices.Contains(stored.Finalizers, api.KubeformFinalizer):
			s.item.Warnings = append(s.item.Warnings,
				"This Pool was deleted under Kubeform, and that will now finish. "+
					"To keep the pool, set spec.terminationPolicy to Orphan once Poolwright's CRD is in.")
		}
	}
	return nil
}
