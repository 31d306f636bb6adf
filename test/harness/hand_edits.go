package harness

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
)

// Setting changes part of a pool's configuration.
type Setting func(*types.ResourceConfigSpec)

func CPULimit(mhz int64) Setting {
	return func(s *types.ResourceConfigSpec) { s.CpuAllocation.Limit = &mhz }
}

func CPUReservation(mhz int64) Setting {
	return func(s *types.ResourceConfigSpec) { s.CpuAllocation.Reservation = &mhz }
}

func MemoryLimit(mb int64) Setting {
	return func(s *types.ResourceConfigSpec) { s.MemoryAllocation.Limit = &mb }
}

func MemoryReservation(mb int64) Setting {
	return func(s *types.ResourceConfigSpec) { s.MemoryAllocation.Reservation = &mb }
}

func Scaling(mode string) Setting {
	return func(s *types.ResourceConfigSpec) { s.ScaleDescendantsShares = mode }
}

func apply(spec types.ResourceConfigSpec, settings []Setting) types.ResourceConfigSpec {
	for _, setting := range settings {
		setting(&spec)
	}
	return spec
}

func (v *VCenter) handle(id string) *object.ResourcePool {
	return object.NewResourcePool(v.Client(), poolRef(id))
}

// CreatePool makes a pool, with vSphere's defaults but for the settings, and gives its id.
func (v *VCenter) CreatePool(parentID, name string, settings ...Setting) string {
	GinkgoHelper()
	return Must(v.handle(parentID).Create(context.Background(), name, apply(types.DefaultResourceConfigSpec(), settings))).Reference().Value
}

// Configure changes the settings, and no others.
func (v *VCenter) Configure(id string, settings ...Setting) {
	GinkgoHelper()
	Expect(v.handle(id).UpdateConfig(context.Background(), "", new(apply(types.ResourceConfigSpec{}, settings)))).To(Succeed())
}

func (v *VCenter) Rename(id, name string) {
	GinkgoHelper()
	Expect(v.handle(id).UpdateConfig(context.Background(), name, nil)).To(Succeed())
}

func (v *VCenter) Move(id, parentID string) {
	GinkgoHelper()
	v.MoveInto(parentID, poolRef(id))
}

// MoveInto moves VMs, vApps or pools into a pool.
func (v *VCenter) MoveInto(id string, refs ...types.ManagedObjectReference) {
	GinkgoHelper()
	Must(methods.MoveIntoResourcePool(context.Background(), v.Client(), &types.MoveIntoResourcePool{This: poolRef(id), List: refs}))
}

// Destroy removes a pool and those below it. Their VMs pass to its parent.
func (v *VCenter) Destroy(id string) {
	GinkgoHelper()
	ctx := context.Background()
	Expect(Must(v.handle(id).Destroy(ctx)).Wait(ctx)).To(Succeed())
}

// DefineAttribute gives the key of a custom attribute, which it adds if need be.
func (v *VCenter) DefineAttribute(name string) int32 {
	GinkgoHelper()
	ctx, fields := context.Background(), object.NewCustomFieldsManager(v.Client())
	key, err := fields.FindKey(ctx, name)
	if errors.Is(err, object.ErrKeyNameNotFound) {
		return Must(fields.Add(ctx, name, "ResourcePool", nil, nil)).Key
	}
	return Must(key, err)
}

// SetAttribute defines the attribute if need be. An empty value clears it.
func (v *VCenter) SetAttribute(id, name, value string) {
	GinkgoHelper()
	Expect(object.NewCustomFieldsManager(v.Client()).Set(context.Background(), poolRef(id), v.DefineAttribute(name), value)).To(Succeed())
}

func (v *VCenter) AttachTag(id, tagID string) {
	GinkgoHelper()
	Expect(v.tagging().AttachTag(context.Background(), tagID, poolRef(id))).To(Succeed())
}

func (v *VCenter) DetachTag(id, tagID string) {
	GinkgoHelper()
	Expect(v.tagging().DetachTag(context.Background(), tagID, poolRef(id))).To(Succeed())
}
