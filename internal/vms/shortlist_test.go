package vms_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

func TestAShortlistChangesNoCandidate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, shortlist := newScene(), []providers.ID{}
		s.me.Selectors[0].Name = rapid.StringMatching(`[ab*]{1,3}`).Draw(t, "pattern")
		for i := range rapid.IntRange(0, 5).Draw(t, "VMs") {
			pool := rapid.SampledFrom([]providers.ID{root, shop, web, cache, lab, faraway}).Draw(t, "pool")
			vm := s.add(providers.ID(fmt.Sprint(i)), pool)
			vm.Name = rapid.StringMatching(`[ab]{1,3}`).Draw(t, "name")
			if strings.HasPrefix(vm.Name, vms.NamePrefix(s.me.Selectors[0])) {
				shortlist = append(shortlist, vm.ID)
			}
		}
		if with, without := s.Candidates(s.me, shortlist), s.Candidates(s.me, nil); !slices.Equal(with, without) {
			t.Fatalf("with the shortlist %v, without it %v", with, without)
		}
	})
}
