package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	authentication "k8s.io/api/authentication/v1"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubernetes "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
)

// Rights are what a user may do.
type Rights struct {
	// Namespace is where the rights hold. Leave it out for the whole cluster.
	Namespace string
	// ClusterRole names a role that exists, such as edit. Set this or Rules.
	ClusterRole string
	Rules       []rbac.PolicyRule
}

// NewUser makes a ServiceAccount that holds just these rights, and whose kubectl works in namespace.
func (s *Sandbox) NewUser(ctx context.Context, namespace string, rights ...Rights) (*User, error) {
	account := &core.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "user-"}}
	if err := s.Client.Create(ctx, account); err != nil {
		return nil, err
	}
	for _, r := range rights {
		if err := s.grant(ctx, account, r); err != nil {
			return nil, fmt.Errorf("grant rights: %w", err)
		}
	}
	return s.logIn(ctx, s.Config.Host, client.ObjectKeyFromObject(account))
}

func (s *Sandbox) grant(ctx context.Context, account *core.ServiceAccount, r Rights) error {
	meta := metav1.ObjectMeta{GenerateName: account.Name + "-"}
	if r.ClusterRole == "" {
		role := &rbac.ClusterRole{ObjectMeta: meta, Rules: r.Rules}
		if err := s.Client.Create(ctx, role); err != nil {
			return err
		}
		r.ClusterRole = role.Name
	}
	role := rbac.RoleRef{APIGroup: rbac.GroupName, Kind: "ClusterRole", Name: r.ClusterRole}
	subjects := []rbac.Subject{{Kind: rbac.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
	if meta.Namespace = r.Namespace; meta.Namespace == "" {
		return s.Client.Create(ctx, &rbac.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects})
	}
	return s.Client.Create(ctx, &rbac.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects})
}

// ServiceAccount logs in as one that exists.
func (s *Sandbox) ServiceAccount(ctx context.Context, namespace, name string) (*User, error) {
	return s.logIn(ctx, s.Config.Host, client.ObjectKey{Namespace: namespace, Name: name})
}

func (s *Sandbox) logIn(ctx context.Context, server string, key client.ObjectKey) (*User, error) {
	const year = int64(365 * 24 * 60 * 60)
	account := &core.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	request := &authentication.TokenRequest{Spec: authentication.TokenRequestSpec{ExpirationSeconds: new(year)}}
	if err := s.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("get a token for %s: %w", key, err)
	}
	return s.newUser(server, request.Status.Token, key.Namespace)
}

func (s *Sandbox) newUser(server, token, namespace string) (*User, error) {
	const name = "poolwright-sandbox"
	u := &User{
		sandbox:    s,
		Kubeconfig: filepath.Join(s.Dir, "kubeconfig-"+rand.Text()[:8]),
		Config: &rest.Config{
			Host: server, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: s.serving.cert},
			QPS: -1, WarningHandlerWithContext: rest.NoWarnings{},
		},
	}
	err := clientcmd.WriteToFile(kubeconfig.Config{
		Clusters:       map[string]*kubeconfig.Cluster{name: {Server: server, CertificateAuthorityData: s.serving.cert}},
		AuthInfos:      map[string]*kubeconfig.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*kubeconfig.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, u.Kubeconfig)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(kubernetes.AddToScheme, apiextensions.AddToScheme, api.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	u.Client, err = client.NewWithWatch(u.Config, client.Options{Scheme: scheme})
	return u, err
}

// Command prepares any program to run as this user, with kubectl first on its PATH.
func (u *User) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+u.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(u.sandbox.Dir, "kubectl-cache"),
		"KUBERC=off",
		"PATH="+u.sandbox.Programs+string(os.PathListSeparator)+os.Getenv("PATH"),
		raceOptions,
	)
	return cmd
}

// Kubectl runs kubectl with stdin, which may be empty.
func (u *User) Kubectl(ctx context.Context, stdin string, args ...string) (Output, error) {
	return Run(u.Command(ctx, filepath.Join(u.sandbox.Programs, "kubectl"), args...), stdin)
}

// Plugin runs kubectl-pool with stdin, which may be empty.
func (u *User) Plugin(ctx context.Context, stdin string, args ...string) (Output, error) {
	plugin, err := u.sandbox.PluginBinary(ctx)
	if err != nil {
		return Output{ExitCode: -1}, err
	}
	return Run(u.Command(ctx, plugin, args...), stdin)
}

// Output is what a program left behind.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run waits for cmd. Any exit code but 0 is an error, which quotes stderr.
func Run(cmd *exec.Cmd, stdin string) (Output, error) {
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, &stderr)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, err
}
