package vsphere_test

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"golang.org/x/sync/errgroup"

	"github.com/poolwright/poolwright/providers"
	"github.com/poolwright/poolwright/providers/vsphere"
	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("what it asks of vCenter", func() {
	type counts = map[string]int
	var v *vCenter
	BeforeEach(func() { v = startVCenter(sim.Options{}) })

	addPools := func(n int) (ids []providers.ID) {
		for i := range n {
			ids = append(ids, v.CreatePool(v.root(), fmt.Sprint("pool", i)))
		}
		return ids
	}

	It("opens on 1,000 pools in at most 20 requests, and reports each by its name", func(ctx context.Context) {
		addPools(1000)
		var mu sync.Mutex
		reported := counts{}
		s := v.open(ctx, providers.Options{OnRequest: func(method string, _ time.Duration, _ error) {
			mu.Lock()
			defer mu.Unlock()
			reported[method]++
		}})
		Expect(shown(s, v.root())().Children).To(HaveLen(1000))
		Expect(v.sim.Stats().Total()).To(BeNumerically("<=", 20))
		mu.Lock()
		defer mu.Unlock()
		delete(reported, "WaitForUpdatesEx")
		Expect(reported).
			To(Equal(counts{
				"RetrieveServiceContent": 1, "Login": 1, "CreateContainerView": 1, "CreatePropertyCollector": 1, "CreateFilter": 1,
			}))
	})

	It("spends one request a call, and at most two on a destroy", func(ctx context.Context) {
		parent := addPools(50)[0]
		s := v.open(ctx, providers.Options{})
		Expect(s.Mark(ctx, parent, "first")).To(Succeed())
		v.requests()

		id := must(s.Create(ctx, v.root(), "web", defaults()))
		Expect(s.Mark(ctx, id, "me")).To(Succeed())
		Expect(s.Configure(ctx, id, "shop", limited(500), "")).To(Succeed())
		Expect(s.Read(ctx, id)).NotTo(BeZero())
		found, _, err := s.Find(ctx, v.root(), "shop")
		Expect(found.ID, err).To(Equal(id))
		Expect(s.Move(ctx, id, parent)).To(Succeed())
		Expect(v.requests()).
			To(Equal(counts{
				"CreateResourcePool": 1, "SetField": 1, "UpdateConfig": 1, "MoveIntoResourcePool": 1, "RetrievePropertiesEx": 2,
			}))

		Expect(s.Destroy(ctx, id)).To(Succeed())
		Expect(v.requests()).To(Or(Equal(counts{"Destroy_Task": 1}), Equal(counts{"Destroy_Task": 1, "RetrievePropertiesEx": 1})))
	})

	It("reads every page of a long answer", func(ctx context.Context) {
		ids := addPools(250)
		s := v.open(ctx, providers.Options{})
		last, _, err := s.Find(ctx, v.root(), "pool249")
		Expect(last.ID, err).To(Equal(ids[249]))
		Expect(s.Usage(ctx, ids)).To(HaveLen(250))
	})

	It("defines its attributes once for many marks at a time", func(ctx context.Context) {
		ids := addPools(16)
		s := v.open(ctx, providers.Options{})
		v.requests()
		var marks errgroup.Group
		for _, id := range ids {
			marks.Go(func() error { return s.Mark(ctx, id, string(id)) })
		}
		Expect(marks.Wait()).To(Succeed())
		Expect(v.requests()).To(Equal(counts{"AddCustomFieldDef": 2, "SetField": 16}))
	})

	It("comes to rest in one long poll, with no tag or permission poll before their first use", func(ctx context.Context) {
		s := v.open(ctx, providers.Options{Poll: 10 * time.Millisecond})
		must(s.Create(ctx, v.root(), "web", defaults()))
		v.requests()
		Eventually(func() int {
			before := v.sim.Stats().Total()
			time.Sleep(1200 * time.Millisecond)
			return v.sim.Stats().Total() - before
		}).Should(BeZero())
		Expect(v.requests()).To(BeEmpty())
	})

	It("keeps its login alive", func(ctx context.Context) {
		DeferCleanup(vsphere.SetKeepAlive(10 * time.Millisecond))
		v.open(ctx, providers.Options{})
		Eventually(v.sim.Stats).Should(HaveField("Requests", HaveKeyWithValue("CurrentTime", BeNumerically(">", 1))))
	})

	It("notices in time that a tag was renamed", func(ctx context.Context) {
		s, id := v.open(ctx, providers.Options{Poll: 10 * time.Millisecond}), v.AddTag("env", "prod", true)
		Expect(s.Tag(ctx, "env/prod")).To(HaveField("ID", id))
		admin := rest.NewClient(v.admin().Client)
		Expect(admin.Login(ctx, url.UserPassword("admin", "secret"))).To(Succeed())
		Expect(tags.NewManager(admin).UpdateTag(ctx, &tags.Tag{ID: id, Name: "live"})).To(Succeed())
		Eventually(func() error { return errorOf(s.Tag(ctx, "env/prod")) }).Should(failWith(providers.NotFound))
		Expect(s.Tag(ctx, "env/live")).To(HaveField("ID", id))
	})

	It("reads the tags and permissions of all pools in one batch", func(ctx context.Context) {
		ids, tag := addPools(50), v.AddTag("env", "prod", true)
		for _, id := range ids {
			v.AttachTag(id, tag)
		}
		s := v.open(ctx, providers.Options{})
		v.requests()
		for _, id := range ids {
			Expect(s.AttachedTags(ctx, id)).To(HaveLen(1))
			Expect(s.GrantedPermissions(ctx, id)).To(BeEmpty())
			Expect(s.Tag(ctx, "env/prod")).To(HaveField("ID", tag))
		}
		Expect(v.requests()).
			To(Equal(counts{"RESTLogin": 1, "ListAttachedTagsOnObjects": 1, "GetTag": 1, "GetCategory": 1, "RetrieveAllPermissions": 1}))
	})

	It("reads neither for a pool that it has just created", func(ctx context.Context) {
		s := v.open(ctx, providers.Options{})
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		v.requests()
		Expect(s.AttachedTags(ctx, id)).To(BeEmpty())
		Expect(s.GrantedPermissions(ctx, id)).To(BeEmpty())
		Expect(v.requests()).To(BeEmpty())
	})

	It("lets no poll that began earlier undo a write", func(ctx context.Context) {
		s, tag := v.open(ctx, providers.Options{Poll: 10 * time.Millisecond}), v.AddTag("env", "prod", true)
		id := must(s.Create(ctx, v.root(), "web", defaults()))
		Expect(s.AttachedTags(ctx, id)).To(BeEmpty())
		attached := make(chan error)
		v.sim.Inject(sim.Fault{Method: "ListAttachedTagsOnObjects", Times: 1, After: func(sim.Call) {
			attached <- s.AttachTag(context.Background(), id, tag)
		}})
		next := v.sim.Inject(sim.Fault{Method: "ListAttachedTagsOnObjects", Hang: true})
		defer next.Release()
		Expect(<-attached).To(Succeed())
		Eventually(next.Hits).ShouldNot(BeZero())
		Expect(s.AttachedTags(ctx, id)).To(HaveLen(1))
	})
})
