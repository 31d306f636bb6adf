package vms_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

var anyPool = rapid.SampledFrom([]providers.ID{root, root, root, shop, shop, web, cache, db, lab, faraway})

func anyScene(t *rapid.T) *scene {
	s := newScene()
	rarely := func(label string) bool { return rapid.IntRange(0, 7).Draw(t, label) == 7 }
	if rapid.Bool().Draw(t, "tenant") {
		s.asTenant(rapid.SampledFrom([]providers.ID{root, shop}).Draw(t, "granted"), "/DC0/vm/shop")
	}
	for _, id := range []providers.ID{shop, db, lab, cache} {
		if namespace := rapid.SampledFrom([]string{"", "team", "other"}).Draw(t, "holder"); namespace != "" {
			s.Holders[id] = vms.Holder{Namespace: namespace, Name: "secret-name", Observes: rarely("observes"), Paused: rarely("paused")}
		}
		if rarely("rival") {
			s.Rivals = append(s.Rivals, claimant("other", id))
		}
	}
	for _, id := range []providers.ID{shop, web} {
		s.pools[id].Settings.Memory.Limit = rapid.SampledFrom([]int64{providers.Unlimited, 1024, 3000}).Draw(t, "limit")
	}
	for i := range rapid.IntRange(1, 6).Draw(t, "VMs") {
		v := s.add(providers.ID(fmt.Sprint("vm-", i)), anyPool.Draw(t, "pool"))
		v.Folder = rapid.SampledFrom([]string{"/DC0/vm/shop", "/DC0/vm/shopping", ""}).Draw(t, "folder")
		v.Paused, v.Running = rarely("VM paused"), !rarely("stopped")
		if rarely("special") {
			v.Special = providers.SpecialManaged
		}
		if rarely("other name") {
			v.Name = "db"
		}
		if rarely("lost") {
			s.Losers[v.ID] = []vms.Claimant{claimant("other", lab)}
		}
	}
	return s
}

// broken lists the rules whose condition holds. The conditions are written out for this one tree, and share no code with the decision.
func broken(rules map[string]bool) (names []string) {
	for name, holds := range rules {
		if holds {
			names = append(names, name)
		}
	}
	return names
}

func (s *scene) brokenByAnyMove(v vm) []string {
	return broken(map[string]bool{
		"only from above":        v.Pool != root && v.Pool != shop,
		"no special VM":          v.Special != "",
		"no paused VM":           v.Paused,
		"not from a paused Pool": s.Holders[v.Pool].Paused,
		"none lost by another":   len(s.Losers[v.ID]) > 0,
	})
}

func (s *scene) ownOrGranted(pool providers.ID) bool {
	own := s.Holders[pool].Namespace == "team" && !s.Holders[pool].Observes
	if s.me.Unconfined {
		return own
	}
	granted := s.me.Grant.Pools[0]
	return pool == granted || own && strings.HasPrefix(string(pool), string(granted)+"/")
}

func (s *scene) hidden(v vm) bool {
	if v.Pool == root {
		return !s.me.Unconfined && v.Folder != "/DC0/vm/shop"
	}
	return !s.me.Unconfined && !s.ownOrGranted(v.Pool)
}

func (s *scene) overLimit(pool providers.ID) bool {
	var sum int64
	for _, v := range s.vms {
		if v.Running && strings.HasPrefix(string(v.Pool), string(pool)) {
			sum += v.MemoryMB
		}
	}
	limit := s.pools[pool].Settings.Memory.Limit
	return limit != providers.Unlimited && sum > limit
}

func TestNoSelectorMovesOrNamesAForbiddenVM(t *testing.T) {
	moved := 0
	rapid.Check(t, func(t *rapid.T) {
		s := anyScene(t)
		for _, verdict := range s.strays() {
			v := *s.vms[verdict.VM.ID]
			if s.hidden(v) || !s.me.Unconfined && strings.Contains(verdict.Obstacle, "other/") {
				t.Fatalf("a tenant learns %+v", verdict)
			}
			if verdict.Obstacle != "" {
				continue
			}
			s.vms[v.ID].Pool = web
			moved++
			faults := append(s.brokenByAnyMove(v), broken(map[string]bool{
				"only a match":             v.Name == "db",
				"only from a pool of ours": v.Pool != root && !s.ownOrGranted(v.Pool),
				"not if a sibling matches": slices.ContainsFunc(s.Rivals,
					func(c vms.Claimant) bool { return c.Pool == db || c.Pool == lab }),
				"within the pool's limit":   v.Running && s.overLimit(web),
				"within the parent's limit": v.Running && v.Pool == root && s.overLimit(shop),
			})...)
			if len(faults) > 0 {
				t.Fatalf("moving %+v breaks %q", v, faults)
			}
		}
	})
	if moved < 100 {
		t.Errorf("only %d VMs moved, which proves little", moved)
	}
}

func TestNoRestoreMovesAForbiddenVM(t *testing.T) {
	moved := 0
	rapid.Check(t, func(t *rapid.T) {
		s := anyScene(t)
		v := *s.vms["vm-0"]
		entry := api.DisplacedVM{
			ID:           "vm-0",
			InstanceUUID: rapid.SampledFrom([]string{v.InstanceUUID, v.InstanceUUID, "other", ""}).Draw(t, "uuid"),
			FellTo:       string(rapid.SampledFrom([]providers.ID{v.Pool, v.Pool, root, ""}).Draw(t, "fell to")),
		}
		if s.JudgeDisplaced(s.me, entry, v).Obstacle != "" {
			return
		}
		moved++
		faults := append(s.brokenByAnyMove(v), broken(map[string]bool{
			"only the same VM":   entry.InstanceUUID != v.InstanceUUID,
			"only where it fell": entry.FellTo != string(v.Pool),
		})...)
		if len(faults) > 0 {
			t.Fatalf("restoring %+v as %+v breaks %q", v, entry, faults)
		}
	})
	if moved < 100 {
		t.Errorf("only %d VMs moved, which proves little", moved)
	}
}
