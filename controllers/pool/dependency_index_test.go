package pool

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// woken is a queue that notes each Pool and its delay.
type woken map[string]time.Duration

func (w woken) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, request := range requests {
		w[request.Name] = options.After
	}
}

func webPool(edit func(*providers.Pool)) *providers.Pool {
	pool := &providers.Pool{
		ID: "web", Name: "web", Parent: "root", Cluster: "cluster", Owner: "here/shop/web",
		VMs: []providers.ID{"vm-1"}, Children: []providers.ID{"child"},
	}
	if edit != nil {
		edit(pool)
	}
	return pool
}

// indexWithEachTopic has one Pool for each way to depend on webPool, named for it.
func indexWithEachTopic(conn *connect.Conn) (*dependencyIndex, woken) {
	x, queue := newDependencyIndex(), woken{}
	x.start(queue)
	for name, d := range map[string]dependency{
		"pool": {topicPool, conn, "web", ""}, "ancestor": {topicAncestor, conn, "web", ""}, "name": {topicName, conn, "root", "web"},
		"mark": {topicMark, conn, "", "here/shop/web"}, "tree": {topicTree, conn, "", ""}, "room": {topicRoom, conn, "cluster", ""},
		"another pool": {topicPool, conn, "db", ""}, "another vCenter": {topicPool, &connect.Conn{}, "web", ""},
	} {
		x.subscribe(client.ObjectKey{Name: name}, []dependency{d})
	}
	return x, queue
}

func TestAChangeWakesJustThePoolsThatDependOnIt(t *testing.T) {
	edited := func(edit func(*providers.Pool)) providers.Change {
		return providers.Change{Before: webPool(nil), After: webPool(edit)}
	}
	everyone := woken{"pool": 0, "name": 0, "mark": 0, "ancestor": 0, "tree": debounce, "room": debounce}
	for name, c := range map[string]struct {
		change providers.Change
		want   woken
	}{
		"created": {providers.Change{After: webPool(nil)}, woken{"pool": 0, "name": 0, "mark": 0, "ancestor": 0, "tree": debounce}},
		"removed": {providers.Change{Before: webPool(nil)}, everyone},
		"moved":   {edited(func(p *providers.Pool) { p.Parent = "attic" }), everyone},
		"renamed": {
			edited(func(p *providers.Pool) { p.Name = "api" }), woken{"pool": 0, "name": 0, "mark": 0, "ancestor": 0, "tree": debounce},
		},
		"resized": {
			edited(func(p *providers.Pool) { p.Settings.CPU.Limit = 1 }), woken{"pool": 0, "name": 0, "mark": 0, "room": debounce},
		},
		"paused":   {edited(func(p *providers.Pool) { p.Paused = true }), woken{"pool": 0, "name": 0, "mark": 0, "ancestor": 0}},
		"unmarked": {edited(func(p *providers.Pool) { p.Owner = "" }), woken{"pool": 0, "name": 0, "mark": 0, "ancestor": 0}},
		"tagged":   {edited(nil), woken{"pool": 0, "name": 0, "mark": 0}},
		"VM left":  {edited(func(p *providers.Pool) { p.VMs = nil }), woken{"pool": 0, "name": 0, "mark": 0, "room": debounce}},
		"new child": {
			edited(func(p *providers.Pool) { p.Children = append(p.Children, "second") }), woken{"pool": debounceChildren},
		},
		"emptied of its last child": {
			providers.Change{
				Before: webPool(func(p *providers.Pool) { p.VMs = nil }),
				After:  webPool(func(p *providers.Pool) { p.VMs, p.Children = nil, nil }),
			},
			woken{"pool": 0, "name": 0, "mark": 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			conn := &connect.Conn{}
			x, queue := indexWithEachTopic(conn)
			x.onChange(conn, c.change)
			NewWithT(t).Expect(queue).To(Equal(c.want))
		})
	}
}

func TestABurstOfMovesOutOfOnePoolWakesItsDisplacedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, x, queue := NewWithT(t), newDependencyIndex(), woken{}
		x.start(queue)
		takeWoken := func() (taken woken) {
			synctest.Wait()
			x.mu.Lock()
			defer x.mu.Unlock()
			defer clear(queue)
			return maps.Clone(queue)
		}
		x.subscribe(client.ObjectKey{Name: "fallen"}, []dependency{{topic: topicFellTo, subject: "web"}})
		for range 2 {
			x.onChange(nil, providers.Change{Before: webPool(nil), After: webPool(nil)})
			time.Sleep(debounceFallen / 2)
			x.onChange(nil, providers.Change{Before: webPool(nil), After: webPool(nil)})
			g.Expect(takeWoken()).To(BeEmpty())
			time.Sleep(debounceFallen / 2)
			g.Expect(takeWoken()).To(HaveKey("fallen"))
			time.Sleep(debounceFallen)
			g.Expect(takeWoken()).To(BeEmpty())
		}
	})
}

func TestAPassIsFollowedByAnotherOnlyForNewsThatItDidNotObserve(t *testing.T) {
	g, conn, name := NewWithT(t), &connect.Conn{}, client.ObjectKey{Name: "pool"}
	x, queue := indexWithEachTopic(conn)
	news := providers.Change{Before: webPool(nil), After: webPool(nil)}

	x.beginRound(name)
	x.onChange(conn, news)
	x.beginRound(name)
	x.endPass(name)
	g.Expect(queue).NotTo(HaveKey("pool"))

	x.beginRound(name)
	x.onChange(conn, news)
	g.Expect(queue).NotTo(HaveKey("pool"))
	x.endPass(name)
	g.Expect(queue).To(HaveKey("pool"))
}

func TestTheIndexKeepsNothingOfAForgottenPool(t *testing.T) {
	g, x, name := NewWithT(t), newDependencyIndex(), client.ObjectKey{Name: "web"}
	x.start(woken{})
	pool, tree := dependency{topic: topicPool, subject: "web"}, dependency{topic: topicTree}
	g.Expect([]bool{
		x.subscribe(name, []dependency{pool}), x.extend(name, []dependency{tree}), x.subscribe(name, []dependency{pool}),
	}).To(Equal([]bool{true, true, false}))
	g.Expect(x.dependents).NotTo(HaveKey(tree))

	x.onChange(nil, providers.Change{Before: webPool(nil)})
	g.Expect([]int32{x.lastVMs(name, "web"), x.lastVMs(name, "db")}).To(Equal([]int32{1, 0}))
	x.forget(name)
	g.Expect(len(x.dependencies) + len(x.dependents) + len(x.names) + len(x.removed)).To(BeZero())
}

func TestAPoolThatReadsOthersToExplainARefusalComesToRest(t *testing.T) {
	r, remembered := &reconciler{index: newDependencyIndex()}, &memory{}
	refusedPass := func() time.Duration {
		p := r.newPass(&api.Pool{}, remembered)
		r.index.subscribe(p.name, p.dependencies())
		p.reads.noted = append(p.reads.noted, dependencyOn(&api.Pool{}, client.ObjectKey{Name: "sibling"}))
		p.loop.Failure, p.loop.ShortOf = problem.New(api.ReasonInsufficientResources, "No room."), "cluster"
		return p.next().RequeueAfter
	}
	NewWithT(t).Expect([]time.Duration{refusedPass(), refusedPass()}).To(Equal([]time.Duration{soon, retryFailed}))
}

func TestTheVMsOfARemovedPoolAreNotCarriedToAnotherServer(t *testing.T) {
	g, conn, name := NewWithT(t), &connect.Conn{}, client.ObjectKey{Name: "pool"}
	x, _ := indexWithEachTopic(conn)
	x.onChange(conn, providers.Change{Before: webPool(nil)})
	g.Expect(x.lastRemoved(name, conn).VMs).To(HaveExactElements(providers.ID("vm-1")))
	g.Expect(x.lastRemoved(name, &connect.Conn{})).To(BeZero())
}
