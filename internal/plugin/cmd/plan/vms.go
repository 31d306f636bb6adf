package plan

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/poolwright/poolwright/internal/plugin/cmd/plan/rehearsal"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/internal/plugin/vmhost"
	"github.com/poolwright/poolwright/internal/pool/observe"
	"github.com/poolwright/poolwright/internal/pool/vmsync"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// VM is a displaced VM or a stray, and what would become of it.
type VM struct {
	ID   providers.ID `json:"id"`
	Name string       `json:"name,omitempty"`
	// Displaced says that it was in the pool before. Otherwise a selector matches it.
	Displaced bool `json:"displaced,omitempty"`
	// From is the path of the pool that it is in.
	From  string `json:"from,omitempty"`
	Moves bool   `json:"moves"`
	// Cause is why it would stay.
	Cause string `json:"cause,omitempty"`
}

// vmRehearsal is what the Pools of a preview share for their VMs.
type vmRehearsal struct {
	*vmhost.Shared
	sessions map[*rehearsal.Session]*rehearsal.VMSession
}

func (p *preview) vmSync(ctx context.Context, s *subject) *vmsync.Sync {
	if p.vms.Shared == nil {
		p.vms = vmRehearsal{vmhost.New(p.env), map[*rehearsal.Session]*rehearsal.VMSession{}}
	}
	var session providers.Session = s.session
	if known := p.vms.sessions[s.session]; known != nil {
		session = known
	} else if withVMs, offered := s.session.WithVMs(); offered {
		session, p.vms.sessions[s.session] = withVMs, withVMs
	}
	return p.vms.Sync(ctx, s.pool, s.loop.Access, session, s.loop.Observer.Instance)
}

// rehearseWithVMs lets every pool settle before any VM moves, so that each Pool knows of all the others' claims.
// The moves may then make room for the pools, and those for further moves.
func (p *preview) rehearseWithVMs(ctx context.Context, observer observe.Observer) error {
	for moved := true; moved; {
		if err := p.rehearse(ctx, observer); err != nil {
			return err
		}
		moved = false
		if p.vms.Shared != nil {
			p.vms.Refresh()
		}
		for _, s := range p.subjects {
			moves, err := p.moveVMs(ctx, s)
			if err != nil {
				return fmt.Errorf("plan the VMs of Pool %s/%s: %w", s.pool.Namespace, s.pool.Name, err)
			}
			moved = moved || moves > 0
		}
	}
	return nil
}

func (p *preview) moveVMs(ctx context.Context, s *subject) (moves int, err error) {
	concernsVMs := s.pool.Spec.VMs != nil || s.pool.Status.VMRecord != nil
	if s.offline || s.released || s.loop == nil || !concernsVMs {
		return 0, nil
	}
	target, reached := vmsync.TargetOf(s.loop)
	if !reached {
		return 0, nil
	}
	sync := p.vmSync(ctx, s)
	err = sync.Run(ctx, target)
	if apierrors.IsForbidden(err) {
		addOnce(&s.item.Warnings, "Its VMs are left out, as you may not read the grant of another Pool that selects VMs here.")
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	failure, err := sync.Reword(ctx, s.loop)
	// A pool that is still growing when the rehearsal ends will not finish, so its refusal stands as it is.
	if failure != nil && failure.Reason == s.loop.Failure.Reason {
		s.refuse(failure)
	}
	for _, fault := range sync.Unresolved {
		addOnce(&s.item.Warnings, fault)
	}
	s.item.VMs = slices.DeleteFunc(s.item.VMs, func(vm VM) bool { return !vm.Moves })
	listed := map[providers.ID]bool{}
	// A displaced VM may be a stray too. That it moves as one counts for more than that it stays as the other.
	for _, moved := range []bool{true, false} {
		for _, o := range slices.Concat(sync.Displaced, sync.Strays) {
			if o.Moved == moved && !listed[o.VM.ID] {
				listed[o.VM.ID], s.item.VMs = true, append(s.item.VMs, VM{
					ID: o.VM.ID, Name: o.VM.Name, Displaced: o.Displaced, From: s.session.Inventory().Path(o.VM.Pool),
					Moves: o.Moved, Cause: o.Stays,
				})
			}
		}
	}
	return sync.Moves(), err
}

func (i *Item) movesVMs() bool {
	return slices.ContainsFunc(i.VMs, func(vm VM) bool { return vm.Moves })
}

func (i *Item) printVMs(out *term.Printer) {
	for _, vm := range i.VMs {
		label := vms.Label(providers.VM{ID: vm.ID, Name: vm.Name})
		switch {
		case vm.Moves && vm.Displaced:
			out.Linef(term.Plain, indent+"move the displaced VM %s back from %s", label, vm.From)
		case vm.Moves:
			out.Linef(term.Plain, indent+"move the VM %s in from %s", label, vm.From)
		case vm.Displaced:
			out.Linef(term.Yellow, indent+"the displaced VM %s stays, as %s", label, vm.Cause)
		default:
			out.Linef(term.Faint, indent+"the VM %s matches and stays, as %s", label, vm.Cause)
		}
	}
}
