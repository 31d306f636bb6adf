package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Selection is the flags -A and -l, which with names choose Pools.
type Selection struct {
	*Scope
	selector string
}

// AddSelection adds -A and -l, and completes the arguments as names of Pools.
func AddSelection(cmd *cobra.Command, e *Env) *Selection {
	s := &Selection{Scope: AddScope(cmd)}
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Only objects with these labels, such as team=shop")
	cmd.ValidArgsFunction = CompletePools(e)
	return s
}

// Labels is the selector of -l.
func (s *Selection) Labels() (labels.Selector, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, fmt.Errorf("-l: %w", err)
	}
	return selector, nil
}

// Narrows says that -A or -l is set.
func (s *Selection) Narrows() bool { return s.All || s.selector != "" }

// Pools gives the Pools with these names, or with none all that the flags choose.
func (s *Selection) Pools(ctx context.Context, e *Env, names []string) ([]api.Pool, error) {
	if len(names) > 0 && s.Narrows() {
		return nil, fmt.Errorf("give names, or -A and -l, but not both")
	}
	namespace, err := s.Namespace(e)
	if err != nil {
		return nil, err
	}
	selector, err := s.Labels()
	if err != nil {
		return nil, err
	}
	var list api.PoolList
	if len(names) == 0 {
		err := e.Objects.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
		return list.Items, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var pool api.Pool
		if err := e.Objects.Get(ctx, client.ObjectKey{Namespace: namespace, Name: strings.TrimPrefix(name, "pool/")}, &pool); err != nil {
			return nil, fmt.Errorf("in namespace %s: %w", namespace, err)
		}
		list.Items = append(list.Items, pool)
	}
	return list.Items, nil
}
