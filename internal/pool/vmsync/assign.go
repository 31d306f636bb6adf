package vmsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/compute"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

const (
	assignIsReport = "spec.vms.assign is not Move"
	// longestShortlist is about as many VMs as a large cluster has. Past that it is quicker to look at all of those.
	longestShortlist = 5000
)

// tagIndex has the tags that selectors name, by the manifest's spelling. It lacks those that do not exist.
type tagIndex map[string]taggedVMs

type taggedVMs struct {
	tagID string
	vms   []providers.ID
	// unknown says that another Pool's tag cannot be read, so that any VM may carry it.
	unknown bool
}

func (x tagIndex) has(vm providers.ID, tag string) bool {
	_, found := slices.BinarySearch(x[tag].vms, vm)
	return found || x[tag].unknown
}

// assign finds the outcome of each stray, and moves those in that it may.
func (s *Sync) assign(ctx context.Context) error {
	selectors := s.Pool.Spec.VMSelectors()
	if len(selectors) == 0 || s.target.Pool == "" || s.Pool.DeletionTimestamp != nil {
		s.Selected = true
		return nil
	}
	watch := s.Host.Watch()
	if watch == nil {
		return nil
	}
	s.Selected, s.tags = true, tagIndex{}
	if err := watch.Health(); err != nil {
		return s.cannotSelect(err)
	}
	for _, ref := range tagsOf(selectors) {
		if err := s.loadTag(ctx, watch, ref); err != nil {
			return s.cannotSelect(err)
		}
	}
	s.checkSelectors(watch, selectors)
	if len(s.tags) > 0 {
		s.HasTag = s.tags.has
	}

	seen := vms.World{Tree: s.tree, VM: watch.VM, HasTag: s.tags.has}
	candidates := seen.Candidates(vms.Claimant{Pool: s.target.Pool, Selectors: selectors}, s.shortlist(watch, selectors))
	if s.Pool.Spec.RestoresVMs() {
		// The rules for a restore decide on these.
		displaced := map[providers.ID]bool{}
		for _, outcome := range s.Displaced {
			displaced[outcome.VM.ID] = true
		}
		candidates = slices.DeleteFunc(candidates, func(vm providers.VM) bool { return displaced[vm.ID] })
	}
	if len(candidates) == 0 {
		return nil
	}
	s.NeedsOthers = true
	if err := s.survey(ctx); err != nil {
		return err
	}
	if err := s.findRivals(ctx); err != nil {
		return err
	}
	for _, rival := range s.world.Rivals {
		for _, ref := range tagsOf(rival.Selectors) {
			if _, loaded := s.tags[ref]; !loaded && s.loadTag(ctx, watch, ref) != nil {
				s.tags[ref] = taggedVMs{unknown: true}
			}
		}
	}
	s.world.VM, s.world.HasTag = watch.VM, s.tags.has
	return s.assignEach(ctx, s.world.JudgeStrays(s.me, candidates))
}

// shortlist gives every VM that a selector could match, and perhaps others. It gives nil if they are too many to be a help,
// as for a selector whose only field is a name that begins with *.
func (s *Sync) shortlist(watch providers.VMWatch, selectors []api.VMSelector) []providers.ID {
	all := []providers.ID{}
	for _, selector := range selectors {
		var lists [][]providers.ID
		if prefix := vms.NamePrefix(selector); prefix != "" || selector.Folder != "" {
			lists = append(lists, watch.Shortlist(selector.Folder, prefix))
		}
		for _, tag := range selector.Tags {
			lists = append(lists, s.tags[tag].vms)
		}
		if len(lists) == 0 {
			return nil
		}
		shortest := slices.MinFunc(lists, func(a, b []providers.ID) int { return len(a) - len(b) })
		if len(all)+len(shortest) > longestShortlist {
			return nil
		}
		all = append(all, shortest...)
	}
	return all
}

func (s *Sync) assignEach(ctx context.Context, verdicts []vms.Verdict) error {
	stays := s.closed()
	if !s.me.Assigns {
		stays = assignIsReport
	}
	if limited := vms.Limited(s.tree, s.target.Pool); len(limited) > 0 {
		s.batch.limited = limited[len(limited)-1].ID
	}
	for _, verdict := range verdicts {
		outcome, err := s.attempt(ctx, verdict, stays, func(fresh providers.VM) (vms.Verdict, bool, error) { return s.rejudge(ctx, fresh) })
		s.Strays = append(s.Strays, outcome)
		if outcome.Obstacle != "" {
			s.RecheckIn(retryObstacle)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rejudge decides on a stray from a fresh read of it and of its tags. It says false if the VM is no stray after all.
func (s *Sync) rejudge(ctx context.Context, vm providers.VM) (vms.Verdict, bool, error) {
	world := *s.world
	if slices.ContainsFunc(slices.Collect(maps.Values(s.tags)), func(t taggedVMs) bool { return !t.unknown }) {
		tagIDs, err := s.api.ReadVMTags(ctx, vm.ID)
		if err != nil {
			return vms.Verdict{}, false, err
		}
		world.HasTag = func(_ providers.ID, tag string) bool {
			return s.tags[tag].unknown || slices.Contains(tagIDs, s.tags[tag].tagID)
		}
	}
	verdicts := world.JudgeStrays(s.me, []providers.VM{vm})
	if len(verdicts) == 0 {
		return vms.Verdict{}, false, nil
	}
	verdict := verdicts[0]
	if verdict.Obstacle == "" && !vm.Running {
		usage, err := s.Session.Usage(ctx, []providers.ID{s.target.Pool})
		if err != nil {
			return verdict, false, err
		}
		verdict.Obstacle = vms.FitsOnceStarted(vm, compute.Unreserved(usage[s.target.Pool]))
	}
	return verdict, true, nil
}

func tagsOf(selectors []api.VMSelector) (refs []string) {
	for _, selector := range selectors {
		refs = append(refs, selector.Tags...)
	}
	return refs
}

func (s *Sync) loadTag(ctx context.Context, watch providers.VMWatch, ref string) error {
	tag, err := s.Session.Tag(ctx, ref)
	// A host has no tags, so that none exists there.
	if fault := providers.FaultOf(err); fault == providers.NotFound || fault == providers.NotSupported {
		return nil
	}
	if err != nil {
		return err
	}
	tagged, err := watch.Tagged(ctx, tag.ID)
	if err == nil {
		s.tags[ref] = taggedVMs{tagID: tag.ID, vms: tagged}
	}
	return err
}

// checkSelectors notes the folders and tags that do not exist. A tenant is not told, or it could probe for those of others.
func (s *Sync) checkSelectors(watch providers.VMWatch, selectors []api.VMSelector) {
	if s.Pool.Spec.AccountRef != nil {
		return
	}
	for i, selector := range selectors {
		missing := func(kind, name string) {
			s.Unresolved = append(s.Unresolved,
				fmt.Sprintf("spec.vms.selectors[%d] matches nothing, as vCenter has no %s %q that the account can see.", i, kind, name))
		}
		if selector.Folder != "" && !watch.HasFolder(selector.Folder) {
			missing("folder", providers.CleanPath(selector.Folder))
		}
		for _, ref := range selector.Tags {
			if _, exists := s.tags[ref]; !exists {
				missing("tag", ref)
			}
		}
	}
}

// cannotSelect moves nothing, and reports why.
func (s *Sync) cannotSelect(err error) error {
	if s.Pool.Spec.AccountRef != nil {
		err = errors.New(string(providers.FaultOf(err))) // Its words may tell a tenant of what it is not granted.
	}
	s.Unresolved = append(s.Unresolved, fmt.Sprintf("The selectors cannot be applied: %v. This is retried.", err))
	s.RecheckIn(retryObstacle)
	return nil
}
