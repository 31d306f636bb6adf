package pool

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/poolwright/poolwright/internal/connect"
	"github.com/poolwright/poolwright/internal/vms"
	"github.com/poolwright/poolwright/providers"
)

// prover makes the read that lets a Pool forget a member: one for all the Pools of a connection that wait for it.
type prover struct {
	reads singleflight.Group

	mu      sync.Mutex
	waiting map[client.ObjectKey]*awaitedProof
}

type awaitedProof struct {
	conn *connect.Conn
	pool providers.ID
	last vms.Proof
}

func newProver() *prover { return &prover{waiting: map[client.ObjectKey]*awaitedProof{}} }

// expect has the next read include a Pool's pool if a member has left it, and otherwise leave it out.
func (v *prover) expect(name client.ObjectKey, conn *connect.Conn, roster vms.Roster) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch old := v.waiting[name]; {
	case conn == nil || roster.FirstLeft().IsZero():
		delete(v.waiting, name)
	case old == nil || old.conn != conn || old.pool != roster.Pool:
		v.waiting[name] = &awaitedProof{conn: conn, pool: roster.Pool}
	}
}

func (v *prover) forget(name client.ObjectKey) { v.expect(name, nil, vms.Roster{}) }

// prove gives the last read of an expected pool, and first makes a new one unless that began after due.
func (v *prover) prove(ctx context.Context, conn *connect.Conn, pool providers.ID, due time.Time) vms.Proof {
	if v.last(conn, pool).At.Before(due) {
		_, _, _ = v.reads.Do(fmt.Sprintf("%p", conn), func() (any, error) {
			// Another Pool's read may have ended since the first look.
			if v.last(conn, pool).At.Before(due) {
				v.read(ctx, conn)
			}
			return nil, nil
		})
	}
	return v.last(conn, pool)
}

func (v *prover) last(conn *connect.Conn, pool providers.ID) (proof vms.Proof) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, awaited := range v.waiting {
		if awaited.conn == conn && awaited.pool == pool && awaited.last.At.After(proof.At) {
			proof = awaited.last
		}
	}
	return proof
}

// read counts a failure as a read that proves nothing, so that the other Pools do not each try again.
func (v *prover) read(ctx context.Context, conn *connect.Conn) {
	source, offered := providers.As[providers.VMs](conn)
	if !offered {
		return
	}
	var asked []*awaitedProof
	var pools []providers.ID
	v.mu.Lock()
	for _, awaited := range v.waiting {
		if awaited.conn == conn {
			asked, pools = append(asked, awaited), append(pools, awaited.pool)
		}
	}
	v.mu.Unlock()
	slices.Sort(pools)

	began := time.Now()
	members, err := source.ReadMembers(ctx, slices.Compact(pools))
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not read the members of pools, so none is forgotten yet")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, awaited := range asked {
		awaited.last = vms.Proof{Members: members[awaited.pool], At: began}
	}
}
