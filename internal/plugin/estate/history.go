package estate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/poolwright/poolwright/internal/capacity"
	"github.com/poolwright/poolwright/internal/plugin/cli"
	"github.com/poolwright/poolwright/internal/usage"
	"github.com/poolwright/poolwright/providers"
)

func (e *Estate) readHistory(ctx context.Context, env *cli.Env, v view, trees []*capacity.Pool, period time.Duration) error {
	reader, ok := providers.As[providers.Performance](v.Session)
	if !ok {
		return errors.New("the provider cannot read the history of use")
	}
	var pools []*capacity.Pool
	var ids []providers.ID
	for _, tree := range trees {
		for pool := range tree.All() {
			if usage.HasHistory(pool) {
				pools, ids = append(pools, pool), append(ids, pool.ID)
			}
		}
	}
	progress := func(done int) {
		env.Err.Progress("Reading the history of %s: %d of %d pools", v.Address, done, len(ids))
	}
	progress(0)
	history, err := reader.UsageHistory(ctx, ids, period, progress)
	if fault := providers.FaultOf(err); fault == providers.NotSupported || fault == providers.PermissionDenied {
		e.leaveOut("Past use on %s: %v.", v.Address, err)
		return nil
	} else if err != nil {
		return fmt.Errorf("read the history of %s: %w", v.Address, err)
	}
	e.History.Add(pools, history)
	if kept := history.End.Sub(history.Start); kept+history.Interval <= period {
		e.leaveOut("Use before %s: %s keeps only %s of history.", history.Start.Format(time.DateOnly), v.Address, new(cli.Period(kept)))
	}
	var refused []string
	for _, id := range history.Refused {
		refused = append(refused, v.Inventory().Path(id))
	}
	if len(refused) > 0 {
		e.leaveOut("The history of %s, which is too large for vCenter's setting config.vpxd.stats.maxQueryMetrics.", some(refused))
	}
	return nil
}
