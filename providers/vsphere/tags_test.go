package vsphere_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/providertest"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = providertest.DescribeTagRefresher(vsphere.Open, func() providertest.Fixture {
	v := startVCenter(sim.Options{})
	v.id(v.sim.MustFind(cluster0))
	return v
})

var _ = providertest.DescribeTagCatalog(vsphere.Open, func() providertest.Fixture { return startVCenter(sim.Options{}) })

// taskLog records the failures that Options.OnTask is told of.
type taskLog struct {
	mu       sync.Mutex
	failures map[providers.Task][]error
}

func (l *taskLog) record(task providers.Task, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failures == nil {
		l.failures = map[providers.Task][]error{}
	}
	if err != nil {
		l.failures[task] = append(l.failures[task], err)
	}
}

func (l *taskLog) of(task providers.Task) []error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failures[task]
}

var _ = Describe("what cannot be read never looks absent", func() {
	var (
		v       *vCenter
		s       providers.Session
		tasks   *taskLog
		changes *providertest.Changes
		cluster providers.ID
		tag     string
	)
	BeforeEach(func(ctx context.Context) {
		v, tasks, changes = startVCenter(sim.Options{}), &taskLog{}, &providertest.Changes{}
		cluster, tag = v.id(v.sim.MustFind(cluster0)), v.AddTag("env", "prod", true)
		v.AttachTag(cluster, tag)
		s = v.open(ctx, providers.Options{Poll: 10 * time.Millisecond, OnTask: tasks.record, OnChange: changes.Record})
	})
	// attached fails the spec at once if the tag is ever missing from an answer that has no error.
	attached := func(ctx context.Context) error {
		tags, err := s.AttachedTags(ctx, cluster)
		if err == nil && len(tags) == 0 {
			return StopTrying("the tag looks absent")
		}
		return err
	}
	byName := func(ctx context.Context) error { return errorOf(s.Tag(ctx, "env/prod")) }

	DescribeTable("when a tag that was known", func(ctx context.Context, hide func() (undo func())) {
		Expect(attached(ctx)).To(Succeed())
		Expect(byName(ctx)).To(Succeed())
		undo := hide()
		Eventually(attached).WithArguments(ctx).Should(And(failWith(providers.PermissionDenied), MatchError(ContainSubstring(tag))))
		Eventually(byName).WithArguments(ctx).Should(failWith(providers.PermissionDenied))
		tags, _ := s.AttachedTags(ctx, cluster)
		Expect(tags).To(ConsistOf(providers.Tag{ID: tag}))
		Eventually(changes.All).Should(ContainElement(HaveField("All", true)))

		undo()
		Eventually(attached).WithArguments(ctx).Should(Succeed())
		Eventually(byName).WithArguments(ctx).Should(Succeed())
	},
		Entry("answers 403", func() func() { return v.sim.Inject(sim.Fault{Method: "GetTag", Fail: &types.NoPermission{}}).Release }),
		Entry("has a category that answers 403", func() func() {
			return v.sim.Inject(sim.Fault{Method: "GetCategory", Fail: &types.NoPermission{}}).Release
		}),
		Entry("is left out of every list", func() func() {
			v.sim.HideTags(account, tag)
			return func() { v.sim.HideTags(account) }
		}),
	)

	It("when a tag answers 403 from the start", func(ctx context.Context) {
		v.sim.Inject(sim.Fault{Method: "GetTag", Fail: &types.NoPermission{}})
		Expect(attached(ctx)).To(failWith(providers.PermissionDenied))
		Expect(byName(ctx)).To(failWith(providers.PermissionDenied))
	})

	It("when a proxy answers 404 for the tagging service", func(ctx context.Context) {
		v.sim.Inject(sim.Fault{Method: "GetTag", Status: http.StatusNotFound})
		Expect(attached(ctx)).To(failWith(providers.Unreachable))
		Expect(byName(ctx)).To(failWith(providers.Unreachable))
	})

	It("but a tag that is taken off is absent", func(ctx context.Context) {
		Expect(attached(ctx)).To(Succeed())
		Expect(v.sim.DetachTag(v.ref(cluster), tag)).To(Succeed())
		Eventually(s.AttachedTags).WithArguments(ctx, cluster).Should(BeEmpty())
	})

	DescribeTable("when a poll keeps failing", func(ctx context.Context, method string, task providers.Task) {
		read := attached
		if task == providers.TaskPermissions {
			read = func(ctx context.Context) error { return errorOf(s.GrantedPermissions(ctx, v.root())) }
		}
		Expect(read(ctx)).To(Succeed())
		outage := v.sim.Inject(sim.Fault{Method: method, Status: http.StatusServiceUnavailable})
		Eventually(read).WithArguments(ctx).Should(And(failWith(providers.Unreachable), MatchError(ContainSubstring("503"))))
		Eventually(tasks.of).WithArguments(task).Should(ContainElement(MatchError(ContainSubstring("503"))))
		Eventually(changes.All).Should(HaveLen(1))
		outage.Release()
		Eventually(read).WithArguments(ctx).Should(Succeed())
		Eventually(changes.All).Should(And(HaveLen(2), HaveEach(HaveField("All", true))))
	},
		Entry("of attached tags", "ListAttachedTagsOnObjects", providers.TaskTags),
		Entry("of the tags' names", "GetTag", providers.TaskTags),
		Entry("of permissions", "RetrieveAllPermissions", providers.TaskPermissions),
	)
})

var _ = It("logs in again after the tagging service has rejected the password", func(ctx context.Context) {
	v := startVCenter(sim.Options{})
	s := v.open(ctx, providers.Options{})
	v.sim.Inject(sim.Fault{Method: "RESTLogin", Fail: &types.InvalidLogin{}})
	Expect(errorOf(s.Tag(ctx, "env/prod"))).To(failWith(providers.LoginFailed))
	v.sim.Inject(sim.Fault{Method: "CreateResourcePool", Times: 1, Fail: &types.NotAuthenticated{}})
	Expect(errorOf(s.Create(ctx, v.root(), "web", defaults()))).To(Succeed())
})

var _ = Describe("a batch of attached tags that vCenter refuses", func() {
	const method = "ListAttachedTagsOnObjects"
	var (
		v       *vCenter
		s       providers.Session
		changes *providertest.Changes
		pools   []providers.ID
	)
	BeforeEach(func(ctx context.Context) {
		v, changes, pools = startVCenter(sim.Options{}), &providertest.Changes{}, nil
		tag := v.AddTag("env", "prod", true)
		for i := range 16 {
			pools = append(pools, v.CreatePool(v.root(), fmt.Sprint("pool", i)))
			v.AttachTag(pools[i], tag)
		}
		s = v.open(ctx, providers.Options{OnChange: changes.Record})
	})
	refresh := func(ctx context.Context) error { return s.(providers.TagRefresher).RefreshTags(ctx, pools) }

	DescribeTable("because of one pool costs only that pool", func(ctx context.Context, fail types.BaseMethodFault, fault providers.Fault) {
		bad := pools[5]
		outage := v.sim.Inject(sim.Fault{Method: method, Fail: fail, Match: func(call sim.Call) bool {
			return slices.ContainsFunc(call.Body.(*sim.RESTBody).ObjectIDs, func(o sim.RESTObject) bool { return o.ID == string(bad) })
		}})
		for _, id := range pools {
			if id != bad {
				Expect(s.AttachedTags(ctx, id)).To(ConsistOf(HaveField("Name", "prod")))
			}
		}
		Expect(errorOf(s.AttachedTags(ctx, bad))).To(And(failWith(fault), MatchError(ContainSubstring(string(bad)))))

		searched := outage.Hits()
		Expect(refresh(ctx)).To(Succeed())
		Expect(outage.Hits()).To(Equal(searched+1), "it is not searched for again")
		Expect(errorOf(s.AttachedTags(ctx, bad))).To(failWith(fault))

		outage.Release()
		Expect(refresh(ctx)).To(Succeed())
		Expect(s.AttachedTags(ctx, bad)).To(ConsistOf(HaveField("Name", "prod")))
		Expect(changes.Of(bad)).NotTo(BeEmpty())
	},
		Entry("with 403", &types.NoPermission{}, providers.PermissionDenied),
		Entry("with 404", &types.NotFound{}, providers.Unreachable),
		Entry("with 500", &types.SystemError{}, providers.Unreachable),
	)

	DescribeTable("whatever is in it is not searched", func(ctx context.Context, fault sim.Fault, requests int) {
		outage := v.sim.Inject(fault)
		Expect(refresh(ctx)).To(failWith(providers.Unreachable))
		Expect(outage.Hits()).To(Equal(requests))
	},
		Entry("by the service", sim.Fault{Method: method, Fail: &types.SystemError{}}, 3),
		Entry("by a proxy", sim.Fault{Method: method, Status: http.StatusServiceUnavailable}, 1),
	)
})
