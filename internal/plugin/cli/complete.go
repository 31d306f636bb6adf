package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// CompletePools completes the names of Pools.
func CompletePools(e *Env) cobra.CompletionFunc {
	return CompleteNames(e, api.SchemeGroupVersion.String(), "PoolList")
}

// CompleteNames completes the names of objects in the current namespace. It reads only their metadata.
func CompleteNames(e *Env, apiVersion, listKind string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: listKind}}
		namespace, _, _ := e.Namespace()
		c, err := e.Client()
		if err != nil || c.List(cmd.Context(), &list, client.InNamespace(namespace)) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var names []string
		for _, item := range list.Items {
			if strings.HasPrefix(item.Name, typed) && !slices.Contains(args, item.Name) {
				names = append(names, item.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
