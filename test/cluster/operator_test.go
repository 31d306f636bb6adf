package cluster

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/poolwright/poolwright/hack/sandbox"
	. "github.com/poolwright/poolwright/test/harness"
)

func pods() []core.Pod {
	GinkgoHelper()
	var list core.PodList
	Expect(cluster.List(ctx, &list, client.InNamespace(sandbox.Namespace))).To(Succeed())
	return list.Items
}

func awaitRollout() {
	GinkgoHelper()
	system("rollout", "status", "deployment/poolwright", "--timeout="+patience.String())
}

// leader is the pod that holds the lease. A holder is its host name, then _ and a suffix.
func leader() string {
	GinkgoHelper()
	pod, _, _ := strings.Cut(system("get", "lease/poolwright", "--ignore-not-found", "-o=jsonpath={.spec.holderIdentity}"), "_")
	return pod
}

// expectCleanFirstStart checks the pods of an install that had no lease and no certificate.
func expectCleanFirstStart() {
	GinkgoHelper()
	Eventually(leader).ShouldNot(BeEmpty())
	Expect(pods()).To(HaveLen(2))
	for _, pod := range pods() {
		Expect(pod.Status.ContainerStatuses).To(ConsistOf(HaveField("RestartCount", BeZero())), pod.Name)
		Expect(system("logs", pod.Name)).To(And(ContainSubstring("Starting Poolwright"), Not(ContainSubstring(`"level":"ERROR"`))))
		for _, condition := range pod.Status.Conditions {
			if condition.Type == core.PodReady {
				started := pod.Status.ContainerStatuses[0].State.Running.StartedAt.Time
				GinkgoWriter.Printf("%s was ready %s after its container started\n", pod.Name, condition.LastTransitionTime.Sub(started))
			}
		}
	}
}

func showOperatorOnFailure() {
	if !CurrentSpecReport().Failed() {
		return
	}
	for _, args := range [][]string{
		{"get", "pods,events"}, {"logs", "--selector=app.kubernetes.io/name=poolwright", "--prefix", "--tail=40"},
	} {
		out, err := run("", "kubectl", append(args, "--namespace", sandbox.Namespace)...)
		GinkgoWriter.Println(out, err)
	}
}

// metricsOf forwards a pod's metrics port to loopback until the spec ends, and gives a function that scrapes it.
func metricsOf(pod string) func(token string) (string, error) {
	GinkgoHelper()
	address := sandbox.FreeAddress()
	_, port, _ := net.SplitHostPort(address)
	forward := command("kubectl", "port-forward", "--namespace", sandbox.Namespace, "--address=127.0.0.1", pod, port+":8443")
	forward.Stderr = GinkgoWriter
	Expect(forward.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = forward.Process.Kill()
		_ = forward.Wait()
	})

	// The operator signs this certificate itself, in memory, so there is nothing to check it against.
	scraper := &http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	return func(token string) (string, error) {
		request := Must(http.NewRequest(http.MethodGet, "https://"+address+"/metrics", nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := scraper.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}
