package vsphere_test

import (
	"context"
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("the least role", func() {
	// exercise uses every feature under an account that holds just these privileges, and gives the first failure.
	exercise := func(ctx context.Context, privileges []providers.Privilege, features ...providers.Feature) error {
		v := startVCenter(sim.Options{})
		var ids []string
		for _, privilege := range privileges {
			ids = append(ids, privilege.ID)
		}
		v.sim.AddAccount("least", "secret", ids...)
		v.AddUser("ann")
		v.AddRole("Visitor")
		tag, parent := v.AddTag("env", "prod", true), v.CreatePool(v.root(), "shop")
		creds := v.Credentials()
		creds.User, creds.Password = "least", "secret"
		s := open(ctx, creds, providers.Options{})
		Expect(s.MissingPrivileges(ctx, v.root(), append(ids, "Resource.ColdMigrate"))).To(ConsistOf("Resource.ColdMigrate"))

		id, err := s.Create(ctx, v.root(), "web", defaults())
		if err != nil {
			return err
		}
		errs := []error{
			s.Configure(ctx, id, "renamed", limited(500), ""), s.Move(ctx, id, parent),
			errorOf(s.Read(ctx, id)), errorOf(s.Usage(ctx, []providers.ID{id})),
		}
		if slices.Contains(features, providers.FeatureMarks) {
			errs = append(errs, s.Mark(ctx, id, "me"))
		}
		if slices.Contains(features, providers.FeatureTags) {
			errs = append(errs, errorOf(s.Tag(ctx, "env/prod")), s.AttachTag(ctx, id, tag), s.DetachTag(ctx, id, tag))
		}
		if slices.Contains(features, providers.FeaturePermissions) {
			ann := providers.Permission{Principal: "ann", Role: must(s.Role(ctx, "Visitor"))}
			errs = append(errs, s.SetPermission(ctx, id, ann), s.RemovePermission(ctx, id, "ann", false))
		}
		if vms, ok := s.(providers.VMs); ok && slices.Contains(features, providers.FeatureVMs) {
			errs = append(errs, vms.MoveVM(ctx, providers.VM{ID: v.AddVM(v.root(), "a"), Pool: v.root()}, parent))
		}
		if folders, ok := s.(providers.Folders); ok && slices.Contains(features, providers.FeatureFolders) {
			errs = append(errs, errorOf(folders.EnsureFolder(ctx, v.FolderAt("/DC0/vm"), "shop")))
		}
		errs = slices.DeleteFunc(append(errs, s.Destroy(ctx, id)), func(err error) bool { return err == nil })
		return append(errs, nil)[0]
	}
	needs := func(feature providers.Feature) []providers.Privilege {
		return slices.DeleteFunc(providers.LeastRole(), func(p providers.Privilege) bool {
			return p.Feature != feature && p.Feature != providers.FeatureBase
		})
	}

	for _, feature := range []providers.Feature{
		providers.FeatureBase, providers.FeatureMarks, providers.FeatureTags, providers.FeaturePermissions, providers.FeatureVMs,
		providers.FeatureFolders,
	} {
		It("is enough for "+string(feature), func(ctx context.Context) {
			Expect(exercise(ctx, needs(feature), feature)).To(Succeed())
		})
	}

	for _, privilege := range providers.LeastRole() {
		It("needs "+privilege.ID+", which the failure and the manual name", func(ctx context.Context) {
			others := slices.DeleteFunc(providers.LeastRole(), func(p providers.Privilege) bool { return p == privilege })
			Expect(exercise(ctx, others, privilege.Feature)).
				To(And(failWith(providers.PermissionDenied), MatchError(ContainSubstring(privilege.ID))))
			Expect(os.ReadFile("../../docs/vcenter.md")).To(ContainSubstring("| `%s` | %s |", privilege.ID, privilege.Feature))
		})
	}
})
