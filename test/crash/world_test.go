package crash

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// world is a namespace and a vCenter with something of everything that a manifest can name.
type world struct {
	*harness.Env
	tagIDs map[string]string // by category/name
	role   int32
	// unmarked says that the operator lacks the privilege to mark pools.
	unmarked bool
}

const (
	roleName = "PoolUser"
	ann, bob = `CORP\ann`, `CORP\bob`
)

func newWorld() *world {
	GinkgoHelper()
	w := &world{Env: suite.NewEnv(sim.Options{Clusters: 2, NoStandaloneHost: true})}
	env := w.Sim.AddCategory("env", "SINGLE")
	w.tagIDs = map[string]string{"env/dev": w.Sim.AddTag(env, "dev"), "env/prod": w.Sim.AddTag(env, "prod")}
	w.role = w.Sim.AddRole(roleName, "Resource.AssignVMToPool")
	w.Sim.AddPrincipal(ann, false)
	w.Sim.AddPrincipal(bob, false)
	for _, name := range []string{"team", "cost"} {
		harness.Must(w.Sim.DefineAttribute(name, ""))
	}
	return w
}

func (w *world) owner(name string) string { return instance + "/" + w.Namespace + "/" + name }

// handMade makes a pool as an administrator would.
func (w *world) handMade(parent sim.Ref, name string, cpuLimit int64) sim.Ref {
	GinkgoHelper()
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Limit = &cpuLimit
	return harness.Must(w.Sim.CreatePool(parent, name, spec))
}

// pathOf is where a manifest puts its pool, in the form of harness.VCenter.Pools.
func pathOf(pool *api.Pool, parentOf func(name string) *api.Pool) string {
	parent := strings.Replace(strings.TrimPrefix(pool.Spec.ParentPath, "/DC0/host/"), "/Resources", "", 1)
	if ref := pool.Spec.ParentRef; ref != nil {
		parent = pathOf(parentOf(ref.Name), parentOf)
	}
	return path.Join(parent, *pool.Spec.Resource.Name)
}

// expectAsWritten checks that a Pool is Ready, and that vCenter holds at that path just what its manifest says.
// It reads vCenter through govmomi, and the manifest without the operator's help.
func (w *world) expectAsWritten(g Gomega, pool *api.Pool, at string) (id string) {
	GinkgoHelper()
	stored, err := w.Get(pool)()
	g.Expect(stored, err).To(harness.BeReady())
	g.Expect(stored.Finalizers).To(ConsistOf(api.Finalizer))
	g.Expect(stored.Status.Intent).To(BeNil())
	id = stored.Status.ID
	g.Expect(w.VC.Pools()).To(HaveKeyWithValue(at, id))

	want, live := stored.Spec.Resource, w.VC.Pool(id)
	g.Expect(live).NotTo(BeNil())
	attributes := map[string]string{}
	if !w.unmarked {
		attributes[harness.OwnerAttribute] = w.owner(pool.Name)
	}
	maps.Copy(attributes, or(want.CustomAttributes, nil))
	g.Expect(live).To(And(
		HaveField("CPU.Reservation", or(want.CpuReservation, 0)),
		HaveField("CPU.Limit", or(want.CpuLimit, -1)),
		HaveField("CPU.Level", or(want.CpuShareLevel, "normal")),
		HaveField("Memory.Reservation", or(want.MemoryReservation, 0)),
		HaveField("Memory.Limit", or(want.MemoryLimit, -1)),
		HaveField("Attributes", attributes),
	), "the pool of %s", pool.Name)

	var tags, permissions []string
	for _, tag := range want.Tags {
		tags = append(tags, w.tagIDs[tag])
	}
	g.Expect(w.Sim.Tags(sim.PoolRef(id))).To(ConsistOf(tags), "the tags of %s", pool.Name)
	for _, p := range stored.Spec.Permissions {
		permissions = append(permissions, fmt.Sprint(p.Principal, w.role))
	}
	held, err := object.NewAuthorizationManager(w.VC.Client()).RetrieveEntityPermissions(ctx, sim.PoolRef(id), false)
	g.Expect(held, err).To(WithTransform(describePermissions, ConsistOf(permissions)), "the permissions of %s", pool.Name)
	return id
}

func describePermissions(permissions []types.Permission) (lines []string) {
	for _, p := range permissions {
		lines = append(lines, fmt.Sprint(p.Principal, p.RoleId))
	}
	return lines
}

func or[T any](value *T, otherwise T) T { return *cmp.Or(value, &otherwise) }
