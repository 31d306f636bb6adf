package sim

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// vcsim's models share package variables, so only one is made at a time.
var creating sync.Mutex

// createModel starts vcsim with next to nothing in it: its own inventory takes seconds to build.
func (v *VCenter) createModel(recorded *dump) error {
	creating.Lock()
	defer creating.Unlock()
	if v.model = simulator.ESX(); !v.options.ESXi {
		v.model = simulator.VPX()
		v.model.ServiceContent.About.InstanceUuid = v.options.InstanceUUID
	}
	about := &v.model.ServiceContent.About
	about.Version, about.ApiVersion = "8.0.3", "8.0.3.0"
	about.FullName = about.Name + " 8.0.3 (simulated)"
	if recorded != nil {
		*about = recorded.content.About
		v.model.ServiceContent.RootFolder, v.model.RootFolder.Self = recorded.content.RootFolder, recorded.content.RootFolder
	}
	v.model.Datacenter, v.model.Datastore, v.model.Machine = 0, 0, 0
	if err := v.model.Create(); err != nil {
		return err
	}
	v.content, v.objects = v.model.ServiceContent, v.model.Map()
	for _, licenser := range v.objects.AllReference("LicenseAssignmentManager") {
		// It would read, for each new host, a package variable that the next model writes.
		v.objects.RemoveHandler(licenser.(simulator.RegisterObject))
	}
	v.observer = &observer{running: map[Ref]bool{}}
	v.objects.AddHandler(v.observer)
	return nil
}

func (v *VCenter) vcsimContext(s *simulator.Session) *simulator.Context {
	ctx := *v.model.Service.Context
	if ctx.Session = s; s == nil {
		ctx.Session = v.vcsimSession("administrator")
	}
	return &ctx
}

// vcsimCall hands a call to vcsim, waits for any task it starts, and passes on what it changed.
func (v *VCenter) vcsimCall(s *simulator.Session, method *simulator.Method) (response, types.BaseMethodFault) {
	ctx := v.vcsimContext(s)
	ctx.Caller = &method.This
	receiver := ctx.Session.Get(method.This)
	if receiver == nil {
		return nil, &types.ManagedObjectNotFound{Obj: method.This}
	}
	if vm, ok := receiver.(*simulator.VirtualMachine); ok && isRecorded(vm) {
		return v.recordedVMCall(ctx, vm, method)
	}
	name := strings.Replace(strings.ToUpper(method.Name[:1])+method.Name[1:], "_Task", "Task", 1)
	function := reflect.ValueOf(receiver).MethodByName(name)
	if !function.IsValid() {
		return nil, &types.MethodNotFound{Receiver: method.This, Method: method.Name}
	}
	arguments := []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(method.Body)}
	body := function.Call(arguments[2-function.Type().NumIn():])[0].Interface().(soap.HasFault)
	v.catchUp()
	if fault := body.Fault(); fault != nil {
		return nil, fault.Detail.Fault.(types.BaseMethodFault)
	}
	return reflect.ValueOf(body).Elem().FieldByName("Res").Interface(), nil
}

// vcsimTask runs one of vcsim's tasks to its end, and returns the object that it made, if any.
func (v *VCenter) vcsimTask(this Ref, body types.AnyType) (Ref, types.BaseMethodFault) {
	res, fault := v.vcsimCall(nil, &simulator.Method{Name: reflect.TypeOf(body).Elem().Name(), This: this, Body: body})
	if fault != nil {
		return Ref{}, fault
	}
	info := v.objects.Get(reflect.ValueOf(res).Elem().FieldByName("Returnval").Interface().(Ref)).(*simulator.Task).Info
	if info.Error != nil {
		return Ref{}, info.Error.Fault
	}
	made, _ := info.Result.(Ref)
	return made, nil
}

// observer gathers what vcsim does to its objects, which it does from goroutines of its own.
type observer struct {
	tasks sync.WaitGroup

	mu      sync.Mutex
	running map[Ref]bool
	changes []observed
}

type observed struct {
	ref        Ref
	properties []string // none for an object that came or went
}

func (*observer) Reference() Ref { return Ref{Type: "Observer", Value: "sim"} }

func (o *observer) PutObject(_ *simulator.Context, object mo.Reference) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch object := object.(type) {
	case *simulator.Task:
		if object.Execute != nil {
			o.running[object.Self] = true
			o.tasks.Add(1)
		}
	case *simulator.ResourcePool, *simulator.VirtualApp: // These are ours to report.
	case mo.Entity:
		o.changes = append(o.changes, observed{ref: object.Reference()})
	}
}

func (o *observer) RemoveObject(_ *simulator.Context, ref Ref) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !isA(ref.Type, "ResourcePool") {
		o.changes = append(o.changes, observed{ref: ref})
	}
}

func (o *observer) UpdateObject(_ *simulator.Context, object mo.Reference, changes []types.PropertyChange) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ref := object.Reference()
	for _, change := range changes {
		top, _, _ := strings.Cut(topOf(change.Name), "[")
		o.changes = append(o.changes, observed{ref, []string{top}})
		if change.Name == "info.completeTime" && o.running[ref] {
			delete(o.running, ref)
			o.tasks.Done()
		}
	}
}

// discard forgets what has been gathered, for a caller that has told the filters of it by itself.
func (o *observer) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.changes = nil
}

// catchUp waits until vcsim is at rest, and tells the filters what it did.
func (v *VCenter) catchUp() {
	o := v.observer
	o.tasks.Wait()
	o.mu.Lock()
	changes := o.changes
	o.changes = nil
	o.mu.Unlock()

	var reshaped bool
	for _, c := range changes {
		if task, ok := v.objects.Get(c.ref).(*simulator.Task); ok {
			// The task's goroutine holds this lock until its last handler has returned.
			v.objects.WithLock(&simulator.Context{}, task, func() {})
		}
		if c.ref.Type == "VirtualMachine" {
			v.fileVM(c.ref)
		}
		if compute := v.compute(c.ref); compute != nil && v.pools[*compute.ResourcePool] == nil {
			v.adoptRoot(compute, v.options.CPUMHz, v.options.MemoryMB)
		}
		v.changed(c.ref, c.properties...)
		if len(c.properties) == 0 || slices.Contains(c.properties, "parent") {
			v.relocated(c.ref)
			reshaped = true
		}
	}
	if reshaped { // vcsim edits its folders silently.
		for _, folder := range v.objects.All("Folder") {
			v.changed(folder.Reference(), "childEntity")
		}
	}
}
