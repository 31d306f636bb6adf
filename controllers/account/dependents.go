package account

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/internal/access"
	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/providers"
)

// waitPerGrant makes a change that concerns many PoolGrants wait for more changes. However busy a budget that
// 1,000 namespaces share, it then costs at most 50 writes a second.
const waitPerGrant = 20 * time.Millisecond

// dependency is one thing whose change could alter a PoolGrant.
type dependency struct {
	topic  topic
	object client.ObjectKey
	conn   *connect.Conn
	pool   providers.ID
}

type topic uint8

const (
	// topicLogin is the connection of the account named by object.
	topicLogin topic = iota
	// topicPoolObject is the Pool named by object, which a poolRef grants.
	topicPoolObject
	// topicBudget is the settings of a pool, or of any below it.
	topicBudget
	// topicPaths is any pool or cluster that moves or is renamed.
	topicPaths
	// topicNewPool is any pool that appears.
	topicNewPool
)

func dependenciesOf(account string, conn *connect.Conn, scope access.Scope) []dependency {
	list := []dependency{{topic: topicLogin, object: client.ObjectKey{Name: account}}}
	if conn == nil {
		return list
	}
	list = append(list, dependency{topic: topicPaths, conn: conn})
	for _, entry := range scope.Entries() {
		if entry.Under.PoolRef != nil {
			list = append(list, dependency{topic: topicPoolObject, object: keyOf(entry.Under.PoolRef)})
		}
		if entry.ID == "" {
			list = append(list, dependency{topic: topicNewPool, conn: conn})
		} else {
			list = append(list, dependency{topic: topicBudget, conn: conn, pool: entry.ID})
		}
	}
	return list
}

// dependents turns a change into passes for just the PoolGrants that it can alter.
type dependents struct {
	mu           sync.Mutex
	queue        queue
	dependencies map[client.ObjectKey][]dependency
	subscribers  map[dependency]sets.Set[client.ObjectKey]
}

func newDependents() *dependents {
	return &dependents{dependencies: map[client.ObjectKey][]dependency{}, subscribers: map[dependency]sets.Set[client.ObjectKey]{}}
}

// start comes before the first pass, and so before any subscription.
func (d *dependents) start(q queue) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.queue = q
}

// subscribe replaces a PoolGrant's dependencies, and says whether any is new.
func (d *dependents) subscribe(grant client.ObjectKey, dependencies []dependency) (gained bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, old := range d.dependencies[grant] {
		if !slices.Contains(dependencies, old) && d.subscribers[old].Delete(grant).Len() == 0 {
			delete(d.subscribers, old)
		}
	}
	for _, on := range dependencies {
		if d.subscribers[on] == nil {
			d.subscribers[on] = sets.New[client.ObjectKey]()
		}
		gained = gained || !d.subscribers[on].Has(grant)
		d.subscribers[on].Insert(grant)
	}
	d.dependencies[grant] = dependencies
	if len(dependencies) == 0 {
		delete(d.dependencies, grant)
	}
	return gained
}

func (d *dependents) forget(grant client.ObjectKey) { d.subscribe(grant, nil) }

func (d *dependents) wake(on dependency) {
	d.mu.Lock()
	defer d.mu.Unlock()
	wait := batchFor
	if on.topic == topicBudget {
		wait = max(wait, time.Duration(len(d.subscribers[on]))*waitPerGrant)
	}
	for grant := range d.subscribers[on] {
		d.queue.AddAfter(ctrl.Request{NamespacedName: grant}, wait)
	}
}

func (d *dependents) onChange(conn *connect.Conn, change providers.Change) {
	was, is := change.Before, change.After
	both := was != nil && is != nil
	if change.All || both && (was.Name != is.Name || was.Parent != is.Parent) {
		d.wake(dependency{topic: topicPaths, conn: conn})
		return
	}
	if was == nil && is == nil || both && was.Settings == is.Settings && was.Owner == is.Owner {
		return
	}
	pool := was
	if was == nil {
		pool = is
		d.wake(dependency{topic: topicNewPool, conn: conn})
	}
	for _, above := range append(access.Lineage(conn.Inventory(), pool.Parent), *pool) {
		d.wake(dependency{topic: topicBudget, conn: conn, pool: above.ID})
	}
}
