package vsphere

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/sync/errgroup"

	"github.com/poolwright/poolwright/providers"
)

type reference = types.ManagedObjectReference

const (
	poolType    = "ResourcePool"
	vAppType    = "VirtualApp"
	vmType      = "VirtualMachine"
	clusterType = "ClusterComputeResource"
	computeType = "ComputeResource"

	retrieveMethod = "RetrievePropertiesEx"
	// batchSize is the most objects that one request names.
	batchSize     = 1000
	batchesAtOnce = 4
	// pageSize holds all the children that a pool can have.
	pageSize = 2000
)

// typesByPrefix is how vCenter builds its ids. The first match wins.
var typesByPrefix = []struct{ prefix, kind string }{
	{"resgroup-v", vAppType}, {"vm-", vmType}, {"domain-c", clusterType}, {"domain-s", computeType},
	{"host-", "HostSystem"}, {"datacenter-", "Datacenter"}, {"datastore-", "Datastore"},
	{"group-p", "StoragePod"}, {"group-", "Folder"}, {"network-", "Network"},
	{"dvportgroup-", "DistributedVirtualPortgroup"},
}

// referenceTo gives an id the type that a request must name with it.
func (s *session) referenceTo(id providers.ID) reference {
	ref := reference{Type: s.inventory.typeOf(id), Value: string(id)}
	if ref.Type != "" {
		return ref
	}
	ref.Type = poolType
	if _, err := strconv.Atoi(ref.Value); err == nil {
		ref.Type = vmType // as ESXi numbers them
	}
	for _, known := range typesByPrefix {
		if strings.HasPrefix(ref.Value, known.prefix) {
			ref.Type = known.kind
			break
		}
	}
	return ref
}

func poolReference(id providers.ID) reference { return reference{Type: poolType, Value: string(id)} }

func idOf(ref reference) providers.ID { return providers.ID(ref.Value) }

func isPool(ref reference) bool { return ref.Type == poolType || ref.Type == vAppType }

// query asks for properties of objects, any of which may be gone.
func query(kind string, properties []string, objects ...reference) types.PropertyFilterSpec {
	spec := types.PropertyFilterSpec{
		PropSet:                       []types.PropertySpec{{Type: kind, PathSet: properties}},
		ReportMissingObjectsInResults: new(true),
	}
	for _, ref := range objects {
		spec.ObjectSet = append(spec.ObjectSet, types.ObjectSpec{Obj: ref})
	}
	return spec
}

func follow(kind, path string) types.BaseSelectionSpec {
	return &types.TraversalSpec{Type: kind, Path: path, Skip: new(false)}
}

func (l *login) retrieve(ctx context.Context, spec types.PropertyFilterSpec) (types.RetrieveResult, error) {
	res, err := methods.RetrievePropertiesEx(ctx, l.soap, &types.RetrievePropertiesEx{
		This:    l.content.PropertyCollector,
		SpecSet: []types.PropertyFilterSpec{spec},
		Options: types.RetrieveOptions{MaxObjects: pageSize},
	})
	if err != nil || res.Returnval == nil {
		return types.RetrieveResult{}, err
	}
	return *res.Returnval, checkLogin(res.Returnval.Objects)
}

// checkLogin finds an expired login, which fails no read but leaves every property missing.
func checkLogin(objects []types.ObjectContent) error {
	for _, object := range objects {
		if err := unreadable(object.MissingSet); errors.Is(err, errExpired) {
			return err
		}
	}
	return nil
}

// unreadable says why properties are missing, and is nil if none is.
func unreadable(missing []types.MissingProperty) error {
	if len(missing) == 0 {
		return nil
	}
	return fromFault(missing[0].Fault.Fault, missing[0].Fault.LocalizedMessage, false)
}

// reportsGone says that properties are missing because this very object is. A fault about anything else says nothing of it.
func reportsGone(ref reference, missing []types.MissingProperty) bool {
	return isGone(unreadable(missing), idOf(ref))
}

// retrieve reads every page of a query, and leaves out objects that are gone.
func (s *session) retrieve(ctx context.Context, spec func(*login) types.PropertyFilterSpec) ([]types.ObjectContent, error) {
	var page types.RetrieveResult
	err := s.call(ctx, retrieveMethod, reads, func(ctx context.Context, l *login) (err error) {
		page, err = l.retrieve(ctx, spec(l))
		return err
	})
	objects := page.Objects
	for err == nil && page.Token != "" {
		err = s.call(ctx, "ContinueRetrievePropertiesEx", reads, func(ctx context.Context, l *login) error {
			res, err := methods.ContinueRetrievePropertiesEx(ctx, l.soap,
				&types.ContinueRetrievePropertiesEx{This: l.content.PropertyCollector, Token: page.Token})
			if err != nil {
				return err
			}
			page = res.Returnval
			return checkLogin(page.Objects)
		})
		objects = append(objects, page.Objects...)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(objects, func(object types.ObjectContent) bool { return reportsGone(object.Obj, object.MissingSet) }), nil
}

// retrieveEach reads objects in batches, and hands over those that the account can see.
func (s *session) retrieveEach(ctx context.Context, ids []providers.ID,
	spec func(...reference) types.PropertyFilterSpec, found func(types.ObjectContent),
) error {
	for batch := range slices.Chunk(ids, batchSize) {
		refs := make([]reference, len(batch))
		for i, id := range batch {
			refs[i] = s.referenceTo(id)
		}
		objects, err := s.retrieve(ctx, func(*login) types.PropertyFilterSpec { return spec(refs...) })
		if err != nil {
			return err
		}
		for _, object := range objects {
			if len(object.PropSet) > 0 {
				found(object)
			}
		}
	}
	return nil
}

// retrieveMany is retrieveEach for a person who waits for tens of thousands of objects. vCenter gives a batch page by page,
// so a few batches are read side by side. It calls found for one object at a time, in no order.
func (s *session) retrieveMany(ctx context.Context, ids []providers.ID,
	spec func(...reference) types.PropertyFilterSpec, found func(types.ObjectContent),
) error {
	var mu sync.Mutex
	batches, ctx := errgroup.WithContext(ctx)
	batches.SetLimit(batchesAtOnce)
	for batch := range slices.Chunk(ids, batchSize) {
		batches.Go(func() error {
			return s.retrieveEach(ctx, batch, spec, func(object types.ObjectContent) {
				mu.Lock()
				defer mu.Unlock()
				found(object)
			})
		})
	}
	return batches.Wait()
}

// valueOf gives a property, or the zero value if it is unset.
func valueOf[T any](object types.ObjectContent, name string) (value T) {
	for _, property := range object.PropSet {
		if property.Name == name {
			value, _ = property.Val.(T)
		}
	}
	return value
}
