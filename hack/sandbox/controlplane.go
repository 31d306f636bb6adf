package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Every API that is served costs start-up time, a watch in the garbage
// collector, and a request in each namespace deletion. Name only what Kubernetes 1.30 has too.
var (
	unusedAPIs = []string{
		"autoscaling/v1", "autoscaling/v2", "batch/v1", "certificates.k8s.io/v1",
		"node.k8s.io/v1", "storage.k8s.io/v1",
	}
	unusedAdmission = []string{
		"ServiceAccount", "DefaultStorageClass", "PersistentVolumeClaimResize", "RuntimeClass",
		"ResourceQuota", "LimitRanger", "DefaultIngressClass",
	}
)

type keyPair struct{ cert, key []byte }

func (s *Sandbox) startAPIServer(ctx context.Context, flags []string) (err error) {
	etcd, peer := "http://"+FreeAddress(), "http://"+FreeAddress()
	store, err := s.Spawn("etcd", exec.Command(filepath.Join(s.Programs, "etcd"),
		"--data-dir="+filepath.Join(s.Dir, "etcd"), "--unsafe-no-fsync", "--logger=zap", "--log-level=warn",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	))
	if err != nil {
		return err
	}

	if s.serving.cert, s.serving.key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"}); err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"apiserver.crt": s.serving.cert,
		"apiserver.key": s.serving.key,
		"signing.key":   signingKey,
		"tokens.csv":    []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(s.Dir, name), content, 0o600); err != nil {
			return err
		}
	}
	address := FreeAddress()
	if s.User, err = s.newUser("https://"+address, token, "default"); err != nil {
		return err
	}
	admin, err := rest.HTTPClientFor(s.Config)
	if err != nil {
		return err
	}
	if err := store.WaitFor(ctx, answers(plainHTTP, etcd+"/health")); err != nil {
		return err
	}

	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(filepath.Join(s.Programs, "kube-apiserver"), append([]string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--tls-cert-file=apiserver.crt", "--tls-private-key-file=apiserver.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://" + address,
		"--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--disable-admission-plugins=" + strings.Join(unusedAdmission, ","),
		"--runtime-config=" + strings.Join(unusedAPIs, "=false,") + "=false",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		// With this on, a watch that gives no resource version times out on etcd before 3.4.31.
		"--feature-gates=WatchList=false",
		"--profiling=false", "--etcd-db-metric-poll-interval=0",
	}, flags...)...)
	cmd.Dir, cmd.Env = s.Dir, []string{"GOGC=300"}
	server, err := s.Spawn("kube-apiserver", cmd)
	if err != nil {
		return err
	}
	if err := server.WaitFor(ctx, answers(admin, s.Config.Host+"/readyz")); err != nil {
		return err
	}
	return server.WaitFor(ctx, answers(admin, s.Config.Host+"/api/v1/namespaces/default"))
}

func (s *Sandbox) startControllerManager() error {
	program := filepath.Join(s.Programs, "kube-controller-manager")
	if _, err := os.Stat(program); errors.Is(err, os.ErrNotExist) {
		s.say("No kube-controller-manager here: namespaces and owned objects will not be cleaned up")
		return nil
	}
	cmd := exec.Command(program,
		"--kubeconfig="+s.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	)
	cmd.Env = []string{"GOGC=300"}
	_, err := s.Spawn("kube-controller-manager", cmd)
	s.HasControllerManager = err == nil
	return err
}
