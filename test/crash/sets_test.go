package crash

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
	"github.com/poolwright/poolwright/test/harness"
)

// The clusters and the PoolSets of a run. A set's pools have its name.
const (
	cluster0, cluster1 = "DC0_C0", "DC0_C1"
	byName, byTag      = "named", "tagged"
)

var (
	clusterNames = []string{cluster0, cluster1}
	setNames     = []string{byName, byTag}
)

// setManifest is what the model varies in a PoolSet.
type setManifest struct {
	name string
	// listed are the clusters that the manifest names, or does not exclude. prefix makes paths of those names.
	listed []string
	prefix string
	// leaveAfter is 0, under which any detached tag is a lasting change, or longer than a run, under which none is.
	leaveAfter time.Duration
	limit      int64
	divided    bool
}

func (m *model) build(s *setManifest) *api.PoolSet {
	labels := map[string]string{"set": s.name}
	set := &api.PoolSet{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: s.name}, Spec: api.PoolSetSpec{
		Selector: metav1.LabelSelector{MatchLabels: labels}, ClusterAffinity: &api.ClusterAffinity{},
		LeaveAfter: &metav1.Duration{Duration: s.leaveAfter},
		Template: api.PoolTemplate{
			Metadata: api.TemplateMetadata{Labels: labels},
			Spec:     m.Pool(s.name).NoParent().OnUpdate(api.UpdatePolicyDestroy).CPULimit(s.limit).Build().Spec,
		},
	}}
	if s.divided {
		set.Spec.Division = api.DivisionDivided
	}
	affinity := set.Spec.ClusterAffinity
	for _, name := range clusterNames {
		switch listed := slices.Contains(s.listed, name); {
		case s.name == byName && listed:
			affinity.ClusterNames = append(affinity.ClusterNames, s.prefix+name)
		case s.name == byTag && !listed:
			affinity.Exclude = append(affinity.Exclude, s.prefix+name)
		}
	}
	if s.name == byTag {
		affinity.LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold", api.DatacenterLabel: "DC0"}}
	}
	return set
}

// mayLeave says that a manifest, or a lasting change of selection, asks a set to have no pool in a cluster.
func (m *model) mayLeave(set, cluster string) bool {
	s := m.sets[set]
	if s == nil || !slices.Contains(s.listed, cluster) {
		return true
	}
	return set == byTag && !m.gold[cluster] && s.leaveAfter == 0
}

// changeSelection carries out a change that the model has already noted, and tells the watchdog what it asks for.
func (m *model) changeSelection(carryOut func()) {
	var wanted []slot
	for _, set := range setNames {
		for _, cluster := range clusterNames {
			s := slot{set, m.clusters[cluster]}
			if m.mayLeave(set, cluster) {
				m.watchdog.permit(s)
			} else {
				wanted = append(wanted, s)
			}
		}
	}
	stored := m.stored()
	carryOut()
	for _, s := range wanted {
		// A member that was leaving may be deleted yet, and with it the pool that it is just creating.
		mayBeCreating := slices.ContainsFunc(stored, func(pool api.Pool) bool {
			_, hasPool := m.Sim.Pool(sim.PoolRef(pool.Status.ID))
			return pool.Labels["set"] == s.name && !hasPool
		})
		m.watchdog.protect(s, mayBeCreating)
	}
}

func (m *model) applySet(d dice) string {
	s := &setManifest{
		name: pick(d, setNames...), listed: pick(d, clusterNames, clusterNames, clusterNames, []string{cluster0}, []string{cluster1}),
		prefix: pick(d, "", "/DC0/host/"), leaveAfter: pick(d, 0, 0, time.Hour), limit: pick[int64](d, 2000, 3000), divided: d.IntN(3) == 0,
	}
	isNew := m.sets[s.name] == nil
	if isNew && slices.ContainsFunc(m.storedSets(), func(set api.PoolSet) bool { return set.Name == s.name }) {
		return "" // Its forerunner is still being deleted.
	}
	m.store(s, isNew)
	return fmt.Sprintf("apply the set %+v", *s)
}

func (m *model) store(s *setManifest, isNew bool) {
	m.collectGarbage()
	m.sets[s.name] = s
	m.changeSelection(func() {
		set := m.build(s)
		if isNew {
			m.CreateObject(set)
		} else {
			harness.Edit(m.Client, set, func(stored *api.PoolSet) { stored.Spec = set.Spec })
		}
	})
}

func (m *model) deleteSet(d dice) string {
	s := m.sets[pick(d, setNames...)]
	if s == nil {
		return ""
	}
	delete(m.sets, s.name)
	m.garbage = true
	m.changeSelection(func() { m.Delete(m.build(s)) })
	return "delete the set " + s.name
}

// collectGarbage stands in for Kubernetes' garbage collector, which this suite does not run.
func (m *model) collectGarbage() {
	if !m.garbage {
		return
	}
	// The sets are listed first and last. The first list says whether more garbage can come, and the last shows the
	// owner of every object that is listed between them.
	m.garbage = slices.ContainsFunc(m.storedSets(), func(set api.PoolSet) bool { return set.DeletionTimestamp != nil })
	var owned []client.Object
	for _, pool := range m.stored() {
		owned = append(owned, &pool)
	}
	var configMaps core.ConfigMapList
	Expect(m.Client.List(ctx, &configMaps, client.InNamespace(m.Namespace))).To(Succeed())
	for _, configMap := range configMaps.Items {
		owned = append(owned, &configMap)
	}
	sets := m.storedSets()
	for _, obj := range owned {
		owner := metav1.GetControllerOf(obj)
		if owner == nil || slices.ContainsFunc(sets, func(set api.PoolSet) bool { return set.UID == owner.UID }) {
			continue
		}
		err := m.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())})
		if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			Expect(err).NotTo(HaveOccurred())
		}
	}
}

func (m *model) toggleClusterTag(d dice) string {
	cluster := pick(d, clusterNames...)
	m.gold[cluster] = !m.gold[cluster]
	m.changeSelection(func() { m.setGold(cluster, m.gold[cluster]) })
	return fmt.Sprintf("tag tier/gold on %s: %t", cluster, m.gold[cluster])
}

func (m *model) setGold(cluster string, on bool) {
	m.gold[cluster] = on
	change := m.Sim.DetachTag
	if on {
		change = m.Sim.AttachTag
	}
	Expect(change(m.clusters[cluster], m.goldTag)).To(Succeed())
}

// touchMember does to a member's pool what other actions do to the pools of plain Pools.
func (m *model) touchMember(d dice) string {
	members := slices.DeleteFunc(m.stored(), func(pool api.Pool) bool {
		_, hasPool := m.Sim.Pool(sim.PoolRef(pool.Status.ID))
		return pool.Labels["set"] == "" || !hasPool || pool.Status.Binding == nil || !pool.Status.Binding.Marked
	})
	if len(members) == 0 {
		return ""
	}
	member := pick(d, members...)
	ref := sim.PoolRef(member.Status.ID)
	live, _ := m.Sim.Pool(ref)
	what := pick(d, "limit", "destroy", "add a VM", "add a VM")
	var err error
	switch {
	case what == "limit":
		err = m.limitByHand(ref)
	case what == "destroy":
		err = m.Sim.Destroy(ref)
		m.findVMs()
	case live.Owner == m.clusters[cluster0] && m.watchdog.isProtected(ref):
		m.moveVM(m.pickVM(d), ref)
	default:
		return ""
	}
	return fmt.Sprintf("by hand: %s, in the member %s (%s): %v", what, member.Name, ref.Value, err)
}

// stopWaitingToLeave makes each tag that is still detached a lasting change. The set that selects by name has no cause to
// wait, unless an edit of it met a rename: it then cannot tell which of the two deselected a cluster.
func (m *model) stopWaitingToLeave() {
	for _, name := range setNames {
		if s := m.sets[name]; s != nil && s.leaveAfter > 0 {
			s.leaveAfter = 0
			m.store(s, false)
		}
	}
}

// expectSetsAsWritten checks that each set has one member, as written, in each cluster that it selects.
func (m *model) expectSetsAsWritten(g Gomega) (members, ids []string) {
	stored, sets := m.stored(), m.storedSets()
	g.Expect(sets).To(HaveLen(len(m.sets)))
	for _, set := range sets {
		s := m.sets[set.Name]
		g.Expect(s).NotTo(BeNil())
		selected := slices.DeleteFunc(slices.Clone(clusterNames), func(cluster string) bool { return m.mayLeave(s.name, cluster) })
		if len(selected) == 0 {
			g.Expect(&set).To(harness.HaveReason(api.ReasonNotEnoughClusters))
			continue
		}
		g.Expect(&set).To(harness.BeReady())
		limit := s.limit
		if s.divided {
			limit /= int64(len(selected))
		}
		for _, cluster := range selected {
			i := slices.IndexFunc(stored, func(pool api.Pool) bool {
				return metav1.IsControlledBy(&pool, &set) && strings.HasSuffix(pool.Spec.ParentPath, cluster)
			})
			g.Expect(i).NotTo(Equal(-1), "the member of %s in %s", s.name, cluster)
			g.Expect(stored[i].Spec.Resource.CpuLimit).To(HaveValue(Equal(limit)))
			g.Expect(stored[i].LeavingSet()).To(BeFalse())
			members, ids = append(members, stored[i].Name), append(ids, m.expectAsWritten(g, &stored[i], path.Join(cluster, s.name)))
		}
	}
	return members, ids
}

func (m *model) storedSets() []api.PoolSet {
	var sets api.PoolSetList
	Expect(m.Client.List(ctx, &sets, client.InNamespace(m.Namespace))).To(Succeed())
	return sets.Items
}

// removeSets clears up after a run that failed, without the operator.
func (m *model) removeSets() {
	for _, set := range m.storedSets() {
		letGo := client.RawPatch(apitypes.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		Expect(client.IgnoreNotFound(m.Client.Patch(ctx, &set, letGo))).To(Succeed())
		Expect(client.IgnoreNotFound(m.Client.Delete(ctx, &set))).To(Succeed())
	}
}
