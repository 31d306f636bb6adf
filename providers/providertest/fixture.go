// Package providertest is the contract of package providers in executable form. A provider runs
// it from its own Ginkgo suite:
//
//	var _ = providertest.Describe(open, newFixture)
package providertest

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/poolwright/poolwright/providers"
)

// Fixture is a fresh vCenter, and an administrator who works on it without the provider under test.
type Fixture interface {
	Credentials() providers.Credentials
	// Clusters gives the paths of two clusters with DRS on. Each can reserve more than 10,000
	// and less than 1,000,000 MHz and MB.
	Clusters() (first, second string)
	// Pool gives the name, parent and settings that the server holds.
	Pool(providers.ID) (providers.Pool, bool)
	Attribute(id providers.ID, name string) string
	TagIDs(providers.ID) []string
	Principals(providers.ID) []string
	// Logins counts those that are open.
	Logins() int
	// Writes counts the requests of the provider that could change something.
	Writes() int

	CreatePool(parent providers.ID, name string) providers.ID
	Configure(id providers.ID, name string, s providers.Settings)
	Move(id, parent providers.ID)
	Destroy(providers.ID)
	AddVM(pool providers.ID, name string) providers.ID
	AddVApp(pool providers.ID, name string) providers.ID
	SetAttribute(id providers.ID, name, value string)
	AddTag(category, name string, single bool) (id string)
	AttachTag(id providers.ID, tagID string)
	// AddRole and AddUser make them known to the server.
	AddRole(name string, privileges ...string)
	AddUser(name string)
	Grant(id providers.ID, user, role string)
	ExpireLogins()
}

// Patience bounds each wait. It is long for the sake of a loaded machine.
const Patience = time.Minute

// Describe declares the contract's specs. NewFixture is called once for each.
func Describe(open providers.Opener, newFixture func() Fixture) bool {
	return ginkgo.Describe("the provider contract", func() {
		c := &contract{open: open}
		ginkgo.BeforeEach(func(ctx context.Context) {
			c.Fixture, c.changes = newFixture(), &Changes{}
			c.session = c.connect(ctx, providers.Options{OnChange: c.changes.Record, Poll: 50 * time.Millisecond})
			c.inventory = c.session.Inventory()
			c.cluster, _ = c.Clusters()
			root, found := c.inventory.Resolve(c.cluster)
			Expect(found).To(BeTrue())
			c.root = root.ID
		})
		ginkgo.Describe("sessions", c.sessions)
		ginkgo.Describe("pools", c.pools)
		ginkgo.Describe("the inventory", c.watching)
		ginkgo.Describe("custom attributes", c.attributes)
		ginkgo.Describe("tags", c.tags)
		ginkgo.Describe("permissions", c.permissions)
	})
}

type contract struct {
	Fixture
	open      providers.Opener
	session   providers.Session
	inventory providers.Inventory
	changes   *Changes
	cluster   string
	root      providers.ID
}

func (c *contract) connect(ctx context.Context, options providers.Options) providers.Session {
	ginkgo.GinkgoHelper()
	options.Dial = new(net.Dialer).DialContext
	session, err := c.open(ctx, c.Credentials(), options)
	Expect(err).NotTo(HaveOccurred())
	ginkgo.DeferCleanup(func(ctx context.Context) error { return session.Close(ctx) })
	return session
}

func (c *contract) create(ctx context.Context, parent providers.ID, name string) providers.ID {
	ginkgo.GinkgoHelper()
	id, err := c.session.Create(ctx, parent, name, Defaults())
	Expect(err).NotTo(HaveOccurred())
	return id
}

// shown gives the zero Pool for one that the inventory lacks.
func (c *contract) shown(id providers.ID) providers.Pool {
	pool, _ := c.inventory.Pool(id)
	return pool
}

func (c *contract) held(id providers.ID) providers.Pool {
	pool, _ := c.Pool(id)
	return pool
}

func (c *contract) eventuallyShown(id providers.ID) types.AsyncAssertion {
	return Eventually(c.shown, Patience).WithArguments(id)
}

// Defaults are the settings of a pool that sets nothing.
func Defaults() providers.Settings {
	a := providers.Allocation{Limit: providers.Unlimited, Expandable: true, Level: providers.SharesNormal}
	return providers.Settings{CPU: a, Memory: a}
}

// Limited gives the Defaults with a CPU limit.
func Limited(limitMHz int64) providers.Settings {
	s := Defaults()
	s.CPU.Limit = limitMHz
	return s
}

// FailWith matches an *Error of that Fault whose outcome is known.
func FailWith(fault providers.Fault) types.GomegaMatcher {
	return And(BeAssignableToTypeOf(&providers.Error{}), HaveField("Fault", fault), HaveField("OutcomeUnknown", false))
}

// ErrorOf lets a matcher see the error of a call that returns a value too.
func ErrorOf[T any](_ T, err error) error { return err }

// Changes records what a Session reports.
type Changes struct {
	mu  sync.Mutex
	all []providers.Change
}

// Record is for Options.OnChange.
func (c *Changes) Record(change providers.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = append(c.all, change)
}

// All gives every change so far.
func (c *Changes) All() []providers.Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.all)
}

// Of gives the changes to one pool.
func (c *Changes) Of(id providers.ID) []providers.Change {
	return slices.DeleteFunc(c.All(), func(change providers.Change) bool {
		return (change.Before == nil || change.Before.ID != id) && (change.After == nil || change.After.ID != id)
	})
}
