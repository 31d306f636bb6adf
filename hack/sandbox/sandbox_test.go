package sandbox_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	rbac "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
)

// With this set, the test binary runs a sandbox until it is killed.
const holdVariable = "SANDBOX_TEST_HOLD"

func TestNothingOutlivesAKilledParent(t *testing.T) {
	g := NewWithT(t)
	if os.Getenv(holdVariable) != "" {
		s, err := sandbox.Start(t.Context(), sandbox.Options{NoInstall: true, NoVCenter: true, NoControllerManager: true})
		g.Expect(err).NotTo(HaveOccurred())
		fmt.Println(s.Dir, s.Config.Host)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), holdVariable+"=1")
	_, err := parent.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	stdout, err := parent.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(parent.Start()).To(Succeed())
	var dir, host string
	g.Expect(fmt.Fscan(bufio.NewReader(stdout), &dir, &host)).To(Equal(2))
	server, err := url.Parse(host)
	g.Expect(err).NotTo(HaveOccurred())
	dial := func() error {
		conn, err := net.Dial("tcp", server.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	g.Expect(dir).To(BeADirectory())
	g.Expect(dial()).To(Succeed())

	g.Expect(parent.Process.Kill()).To(Succeed())
	g.Expect(parent.Wait()).To(MatchError("signal: killed"))
	g.Eventually(dial, time.Minute).ShouldNot(Succeed())
	g.Expect(dir).NotTo(BeADirectory())
}

func TestCluster(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	s, err := sandbox.Start(ctx, sandbox.Options{NoOperator: true, NoVCenter: true})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(s.Stop()).To(Succeed()) }()

	t.Run("a user has only the rights given", func(t *testing.T) { testRights(t, s) })
	t.Run("a watch starts though other kinds were written since", func(t *testing.T) {
		g := NewWithT(t)
		watch, err := s.Client.Watch(ctx, &core.SecretList{}, client.InNamespace(sandbox.Namespace))
		g.Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()
		g.Eventually(watch.ResultChan(), time.Minute).Should(Receive(HaveField("Type", BeEquivalentTo("ADDED"))))
	})
}

func testRights(t *testing.T, s *sandbox.Sandbox) {
	g, ctx := NewWithT(t), t.Context()
	user, err := s.NewUser(ctx, "default", sandbox.Rights{Namespace: "default", Rules: []rbac.PolicyRule{
		{APIGroups: []string{"resource.vsphere.kubeform.com"}, Resources: []string{"pools"}, Verbs: []string{"list"}},
	}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(user.Kubectl, time.Minute).WithArguments(ctx, "", "get", "pools").Should(HaveField("ExitCode", 0))
	_, err = user.Kubectl(ctx, "", "get", "secrets")
	g.Expect(err).To(MatchError(ContainSubstring("forbidden")))
}

func TestMissingProgramsAreNamed(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	_, err := sandbox.Start(t.Context(), sandbox.Options{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("KUBEBUILDER_ASSETS has no etcd")))
}
