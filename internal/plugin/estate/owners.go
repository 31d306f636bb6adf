package estate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/audit"
	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/plugin/lookup"
)

func (e *Estate) readOwners(ctx context.Context, env *cli.Env) (*lookup.Owners, error) {
	owners, err := lookup.ReadOwners(ctx, env)
	switch {
	case lookup.CannotList(err):
		e.WhyNoKubernetes = fmt.Sprintf("Kubernetes refused a read (%v)", err)
		return &lookup.Owners{}, nil // The marks in vCenter still name the Pools.
	case err != nil:
		return nil, err
	case env.Govc:
		e.WhyNoKubernetes = "--govc reads no Pools"
	case !owners.ListedAll():
		e.WhyNoKubernetes = "you may not list the Pools of all namespaces"
	default:
		e.Kubernetes = &audit.Kubernetes{StaleMarks: map[*capacity.Pool]string{}}
		if !owners.KnowsInstance() {
			e.whyNoInstance = fmt.Sprintf("no operator has run in namespace %s (see --operator-namespace)", env.OperatorNamespace)
		}
	}
	return owners, nil
}

// own gives a pool its manifest. Where the Pool itself cannot be read, its mark still says what it is called.
func (e *Estate) own(env *cli.Env, pool *capacity.Pool, owners *lookup.Owners, owner lookup.Owner) {
	switch object := owners.Pool(owner); {
	case owner.Name == "":
	case owner.Ownership == lookup.Abandoned:
		if e.Kubernetes != nil {
			e.Kubernetes.StaleMarks[pool] = owner.Namespace + "/" + owner.Name
		}
	case object != nil:
		pool.Manifest = new(manifestOf(object))
		pool.Manifest.Decides = pool.Manifest.Decides && owner.Ownership == lookup.Managed
	default:
		pool.Manifest = &capacity.Manifest{Namespace: owner.Namespace, Name: owner.Name, Decides: true}
		if !env.Govc {
			pool.Manifest.Instance = owner.Instance
		}
	}
}

func manifestOf(object *api.Pool) capacity.Manifest {
	return capacity.Manifest{
		Namespace: object.Namespace, Name: object.Name, Labels: object.Labels,
		Decides: metav1.GetControllerOf(object) == nil && object.Spec.ManagementPolicy != api.ManagementPolicyObserve,
	}
}

// addDisplaced goes by the Pools and not by the pools, because one whose pool is lost may not have another yet.
func (e *Estate) addDisplaced(v view, owners *lookup.Owners, trees []*capacity.Pool, narrowed bool) {
	if e.Kubernetes == nil {
		return
	}
	added := map[string]bool{}
	for _, known := range e.Kubernetes.Displaced {
		added[known.Manifest.String()] = true
	}
	for _, object := range owners.All() {
		status, manifest := object.Status, manifestOf(object)
		vms := int(status.DisplacedVMs)
		if vms == 0 || status.VCenterUUID != v.Server().UUID || added[manifest.String()] {
			continue
		}
		holdsIt := func(tree *capacity.Pool) bool { return strings.HasPrefix(status.Path+"/", tree.Path+"/") }
		if !narrowed || status.Path == "" || slices.ContainsFunc(trees, holdsIt) {
			e.Kubernetes.Displaced = append(e.Kubernetes.Displaced, audit.Displaced{
				Server: v.Address, Path: status.Path, Manifest: manifest, VMs: vms, Restores: object.Spec.RestoresVMs(),
			})
		}
	}
}
