package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Secret is the flag --secret.
type Secret struct{ name string }

// AddSecret adds --secret.
func AddSecret(cmd *cobra.Command, e *Env, usage string) *Secret {
	s := &Secret{}
	cmd.Flags().StringVar(&s.name, "secret", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("secret", CompleteNames(e, "v1", "SecretList")))
	return s
}

// Key is the Secret in the current namespace, and nil without the flag.
func (s *Secret) Key(e *Env) (*client.ObjectKey, error) {
	if s.name == "" {
		return nil, nil
	}
	if strings.Contains(s.name, "/") {
		return nil, fmt.Errorf("--secret takes a name; give the namespace of %q with -n", s.name)
	}
	namespace, _, err := e.Namespace()
	return &client.ObjectKey{Namespace: namespace, Name: s.name}, err
}
