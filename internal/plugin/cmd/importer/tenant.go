package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/plugin/cli"
)

// logInForTenant logs in for manifests that name an account, and reads what it grants to the namespace.
// It uses the account's own Secret unless the user gave another.
func (im *Importer) logInForTenant(ctx context.Context, env *cli.Env, secret *client.ObjectKey) error {
	spec := &api.PoolSpec{AccountRef: &api.Reference{Name: im.Account}}
	granted, err := access.Resolve(ctx, env.Objects, env.OperatorNamespace, im.Namespace, spec)
	grantsKnown := err == nil
	switch {
	case apierrors.IsForbidden(err) && secret == nil:
		return fmt.Errorf("you may not read VSphereAccount %s; ask its owner to run this import, or give a login of your own with --secret",
			im.Account)
	case apierrors.IsForbidden(err):
		im.Warnf("you may not read VSphereAccount %s, so the manifests may name what it does not grant", im.Account)
	case err != nil:
		return err
	case secret == nil:
		secret = &granted.Secret
	}
	im.Secret = secret.Name
	im.Session, err = env.Session(ctx, *secret)
	if err != nil || !grantsKnown {
		return err
	}
	scope, err := granted.Scope(ctx, env.Objects, im.Session)
	im.Scope = &scope
	return err
}

// dropUngranted takes out of a manifest the tags, attributes and roles for which the operator would refuse it.
// They stay on the pool, as a Pool leaves alone what it does not list.
func (im *Importer) dropUngranted(ctx context.Context, pool candidatePool, spec *api.PoolSpec) {
	if im.Scope == nil {
		return
	}
	allowed := im.Scope.AllowanceUnder(pool.Parent)
	ungranted := func(kind, name string, granted bool) bool {
		if !granted {
			im.Warnf("%s: the %s %q is left out, as VSphereAccount %s does not grant it", pool.path, kind, name, im.Account)
		}
		return !granted
	}
	spec.Resource.Tags = slices.DeleteFunc(spec.Resource.Tags, func(ref string) bool {
		tag, err := im.Session.Tag(ctx, ref)
		return ungranted("tag", ref, err == nil && slices.Contains(allowed.TagCategories, tag.Category))
	})
	spec.Permissions = slices.DeleteFunc(spec.Permissions, func(p api.Permission) bool {
		return ungranted("role", p.Role, slices.Contains(allowed.Roles, p.Role))
	})
	attributes := spec.Resource.Attributes()
	for _, ref := range slices.Sorted(maps.Keys(attributes)) {
		definition, _ := im.Session.Inventory().Attribute(ref)
		if ungranted("attribute", ref, slices.Contains(allowed.Attributes, definition.Name)) {
			delete(attributes, ref)
		}
	}
	if len(attributes) == 0 {
		spec.Resource.CustomAttributes = nil
	}
}
