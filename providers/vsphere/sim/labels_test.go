package sim_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/poolwright/poolwright/providers/vsphere/sim"
)

var _ = Describe("custom attributes", func() {
	var (
		l      *lab
		a      *object.ResourcePool
		fields *object.CustomFieldsManager
		key    int32
	)
	BeforeEach(func() {
		l = start(sim.Options{})
		a, fields = create(l.root, "a"), must(object.GetCustomFieldsManager(l.client.Client))
		key = must(fields.Add(ctx, "team", "ResourcePool", nil, nil)).Key
	})

	It("hold one value a key, until the definition is removed", func() {
		Expect(fields.Set(ctx, a.Reference(), key, "old")).To(Succeed())
		Expect(a.SetCustomValue(ctx, "team", "shop")).To(Succeed())
		Expect(l.read(a, "customValue").CustomValue).To(ConsistOf(HaveField("Value", "shop")))
		Expect(l.Attribute(a.Reference(), "team")).To(Equal("shop"))
		Expect(fields.Remove(ctx, key)).To(Succeed())
		Expect(l.read(a, "customValue").CustomValue).To(BeEmpty())
	})

	It("refuse a second definition, a missing object and an object of another type", func() {
		Expect(fields.Add(ctx, "team", "", nil, nil)).Error().To(failWith(&types.DuplicateName{}))
		Expect(fields.Set(ctx, sim.PoolRef("resgroup-0"), key, "x")).To(failWith(&types.ManagedObjectNotFound{}))
		Expect(fields.Set(ctx, l.MustFind(cluster0), key, "x")).To(failWith(&types.InvalidArgument{}))
	})

	It("need a privilege to set and another to define", func() {
		l.Deny(sim.DefaultUser, "Global.SetCustomField")
		Expect(fields.Set(ctx, a.Reference(), key, "x")).To(lacks("Global.SetCustomField", a.Reference()))
		l.Deny(sim.DefaultUser, "Global.ManageCustomFields")
		Expect(fields.Add(ctx, "other", "", nil, nil)).Error().To(lacks("Global.ManageCustomFields", l.MustFind("/")))
	})
})

var _ = Describe("tags", func() {
	var (
		l         *lab
		a         *object.ResourcePool
		manager   *tags.Manager
		prod, dev string
	)
	BeforeEach(func() {
		l = start(sim.Options{})
		a, manager = create(l.root, "a"), tags.NewManager(rest.NewClient(l.client.Client))
		Expect(manager.Login(ctx, l.URL().User)).To(Succeed())
		env := must(manager.CreateCategory(ctx, &tags.Category{Name: "env", Cardinality: "SINGLE"}))
		prod, dev = must(manager.CreateTag(ctx, &tags.Tag{Name: "prod", CategoryID: env})), l.AddTag(env, "dev")
	})

	It("are found by name, and names are unique", func() {
		Expect(manager.GetTagForCategory(ctx, "prod", "env")).To(HaveField("ID", prod))
		Expect(manager.CreateCategory(ctx, &tags.Category{Name: "env", Cardinality: "SINGLE"})).Error().
			To(MatchError(ContainSubstring("already_exists")))
	})

	It("obey their category's cardinality and types", func() {
		Expect(manager.AttachTag(ctx, prod, a)).To(Succeed())
		Expect(manager.AttachTag(ctx, prod, a)).To(Succeed())
		Expect(manager.AttachTag(ctx, dev, a)).To(MatchError(ContainSubstring("invalid_argument")))
		forVMs := l.AddTag(l.AddCategory("os", "MULTIPLE", "VirtualMachine"), "linux")
		Expect(manager.AttachTag(ctx, forVMs, a)).To(MatchError(ContainSubstring("invalid_argument")))
		Expect(manager.ListAttachedTags(ctx, a)).To(ConsistOf(prod))
	})

	It("are attached in batches as far as they can be, and detached from every listing", func() {
		err := manager.AttachMultipleTagsToObject(ctx, []string{"urn:vmomi:InventoryServiceTag:none:GLOBAL", prod, dev}, a)
		Expect(err).To(And(BeAssignableToTypeOf(tags.BatchErrors{}), HaveLen(2)))
		Expect(manager.ListAttachedTagsOnObjects(ctx, []mo.Reference{a, l.root})).To(ConsistOf(HaveField("TagIDs", ConsistOf(prod))))
		Expect(manager.ListAttachedObjectsOnTags(ctx, []string{prod, dev})).To(ConsistOf(HaveField("TagID", prod)))
		Expect(manager.DetachMultipleTagsFromObject(ctx, []string{prod}, a)).To(Succeed())
		Expect(manager.ListAttachedObjects(ctx, prod)).To(BeEmpty())
	})

	It("go with their pool, which can then not be tagged", func() {
		Expect(l.AttachTag(a.Reference(), prod)).To(Succeed())
		Expect(l.Destroy(a.Reference())).To(Succeed())
		Expect(manager.ListAttachedObjects(ctx, prod)).To(BeEmpty())
		Expect(manager.AttachMultipleTagsToObject(ctx, []string{prod}, a)).To(MatchError(ContainSubstring("403")))
	})

	It("need a privilege and a live login, and are counted", func() {
		l.Deny(sim.DefaultUser, "InventoryService.Tagging.ObjectAttachable", a.Reference())
		Expect(manager.AttachTag(ctx, prod, a)).To(MatchError(ContainSubstring("403")))
		Expect(l.Stats()).
			To(And(HaveField("RESTLogins", 1), HaveField("RESTSessions", 1), HaveField("Requests", HaveKeyWithValue("AttachTag", 1))))
		Expect(manager.Session(ctx)).To(HaveField("User", sim.DefaultUser))
		l.ExpireSessions()
		Expect(manager.ListTags(ctx)).Error().To(MatchError(ContainSubstring("401")))
	})
})
