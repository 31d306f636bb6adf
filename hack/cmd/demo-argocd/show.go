package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/poolwright/poolwright/hack/argocd"
)

func await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, time.Second, 3*time.Minute, true, done); err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}

func (d demo) showSettled(ctx context.Context) error {
	head, err := d.app.Head(ctx)
	if err != nil {
		return err
	}
	return d.showOnce(ctx, func(s argocd.Status) bool { return s.Settled(head) })
}

// showOnce prints Argo CD's view and vCenter's pools when the status is as wanted, or never gets so.
func (d demo) showOnce(ctx context.Context, wanted func(argocd.Status) bool) error {
	var status argocd.Status
	err := await(ctx, "Argo CD", func(ctx context.Context) (_ bool, err error) {
		if status, err = d.app.Status(ctx); err != nil || wanted(status) {
			return true, err
		}
		return false, d.app.Refresh(ctx)
	})

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "Application %s\t%s\t%s\t\n", namespace, status.Sync.Status, status.Health.Status)
	for _, r := range status.Resources {
		_, _ = fmt.Fprintf(table, "  %s %s\t%s\t%s\t%s\n", r.Kind, r.Name, r.Status, cmp.Or(r.Health.Status, "Missing"), r.Health.Message)
	}
	_ = table.Flush()
	for _, path := range slices.Sorted(maps.Keys(d.VCenter.Pools())) {
		fmt.Println("In vCenter:", path)
	}
	return err
}
