// Package cli is what the commands of kubectl pool share: flags, streams, the cluster and logins to vCenter.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/pflag"
	core "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/plugin/objects"
	"github.com/poolwright/poolwright/internal/plugin/term"
	"github.com/poolwright/poolwright/providers"
)

// Env is one run of the plugin.
type Env struct {
	In io.Reader
	// Out takes the result. Err takes progress, warnings and notes.
	Out, Err *term.Printer
	// OperatorNamespace holds the operator's instance and the Secrets of VSphereAccounts.
	OperatorNamespace string
	// Govc says that the credentials come from govc's variables, and that there is no Kubernetes cluster to ask.
	Govc bool
	// Client connects to the cluster when it is first called.
	Client func() (client.Client, error)
	// Objects reads the cluster, and the files that a command has loaded into it.
	Objects *objects.Reader

	kube   *genericclioptions.ConfigFlags
	open   providers.Opener
	logins map[providers.Credentials]login
}

// NewEnv adds kubectl's flags, and ours, to flags.
func NewEnv(in io.Reader, out, errOut io.Writer, open providers.Opener, flags *pflag.FlagSet) *Env {
	e := &Env{
		In: in, Out: term.NewPrinter(out), Err: term.NewPrinter(errOut),
		kube: genericclioptions.NewConfigFlags(true), open: open, logins: map[providers.Credentials]login{},
	}
	e.Client = sync.OnceValues(e.connect)
	e.Objects = objects.New(e.Client)
	e.kube.AddFlags(flags)
	flags.StringVar(&e.OperatorNamespace, "operator-namespace", "poolwright-system", "The namespace that Poolwright runs in")
	return e
}

// Namespace is that of -n, which makes it explicit, or else that of the kubeconfig's context.
func (e *Env) Namespace() (name string, explicit bool, err error) {
	name, explicit, err = e.kube.ToRawKubeConfigLoader().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return core.NamespaceDefault, false, nil // some commands can work from files alone
	}
	return name, explicit, err
}

// Instance is the name under which the operator marks pools. It fails with NotFound before Poolwright first runs.
func (e *Env) Instance(ctx context.Context) (string, error) {
	var published core.ConfigMap
	if err := e.Objects.Get(ctx, client.ObjectKey{Namespace: e.OperatorNamespace, Name: api.InstanceConfigMap}, &published); err != nil {
		return "", fmt.Errorf("read the operator's instance in namespace %s (see --operator-namespace): %w", e.OperatorNamespace, err)
	}
	return published.Data[api.InstanceKey], nil
}

// Warnf tells the user something beside the result.
func (e *Env) Warnf(format string, args ...any) {
	e.Err.Done()
	e.Err.Linef(term.Yellow, "Warning: "+format, args...)
}

func (e *Env) connect() (client.Client, error) {
	if e.Govc {
		return nil, errors.New("this needs a Kubernetes cluster, which --govc leaves out")
	}
	config, err := e.kube.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("find the cluster: %w", err)
	}
	config.QPS = -1 // the API server's priority and fairness paces us
	config.UserAgent = "kubectl-pool"
	config.WarningHandlerWithContext = warningSink{}
	return client.New(config, client.Options{Scheme: objects.Scheme})
}

type warningsKey struct{}

// CollectWarnings gives a context whose requests add the API server's warnings to into.
func CollectWarnings(ctx context.Context, into *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, into)
}

type warningSink struct{}

func (warningSink) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if into, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*into = append(*into, text)
	}
}
