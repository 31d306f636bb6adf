package vsphere

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"

	"github.com/poolwright/poolwright/providers"
)

func TestReadsThatWaitTogetherShareARequestAndNoneJoinsOneThatWasSent(t *testing.T) {
	for name, first := range map[string]time.Duration{"after a quick read": 5 * time.Millisecond, "beside one that hangs": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, start := gomega.NewWithT(t), time.Now()
				var reads sharedReads
				var readers sync.WaitGroup
				requests := make(chan []providers.ID, 4)
				send := func(ids []providers.ID) (map[providers.ID]providers.VM, error) {
					requests <- slices.Sorted(slices.Values(ids))
					if len(ids) == 1 {
						time.Sleep(first)
					}
					return map[providers.ID]providers.VM{"a": {ID: "a"}, "b": {ID: "b"}}, nil
				}
				read := func(id providers.ID, want map[providers.ID]providers.VM) {
					readers.Go(func() { g.Expect(reads.read(t.Context(), id, send)).To(gomega.Equal(want)) })
					synctest.Wait()
				}
				read("a", map[providers.ID]providers.VM{"a": {ID: "a"}})
				read("a", map[providers.ID]providers.VM{"a": {ID: "a"}})
				read("b", map[providers.ID]providers.VM{"b": {ID: "b"}})
				read("gone", map[providers.ID]providers.VM{})

				g.Expect(<-requests).To(gomega.Equal([]providers.ID{"a"}))
				g.Expect(<-requests).To(gomega.Equal([]providers.ID{"a", "b", "gone"}))
				g.Expect(time.Since(start)).To(gomega.Equal(min(first, longestShareWait)))
				readers.Wait()
			})
		})
	}
}
