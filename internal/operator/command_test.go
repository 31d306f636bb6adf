package operator

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/poolwright/poolwright/internal/controllerenv"
)

func TestAWrongFlagIsRefusedByName(t *testing.T) {
	for _, arg := range []string{
		"--no-such-flag", "--namespace=Shop", "--namespaces=a,,b", "--instance=a/b", "--read-only=maybe",
		"--settle=0", "--settle=2", "--resync=-1s", "--tag-poll=0s", "--usage-poll=-1m",
		"--vcenter-concurrency=0", "--vcenter-concurrency=1000", "--allowed-endpoints=10.0.0.0/33", "--shard-selector=a in b",
		"--webhook-address=9443", "--webhook-address=:0", "--webhook-cert=mine", "--webhook-cert-dir=",
		"--metrics-address=:99999", "--health-address=", "--pprof-address=localhost", "--log-level=loud",
	} {
		_, err := parse([]string{arg}, io.Discard)
		name, _, _ := strings.Cut(arg, "=")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(name)), arg)
	}
}

func TestABooleanWithItsValueApartIsRefused(t *testing.T) {
	_, err := parse([]string{"--read-only", "false"}, io.Discard)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`unexpected argument "false"`)))
}

func TestListsMayHaveSpaces(t *testing.T) {
	NewWithT(t).Expect(parse([]string{"--namespaces=a, b", "--namespaces=c"}, io.Discard)).
		To(HaveField("Namespaces", []string{"a", "b", "c"}))
}

func TestEachSelectorHasOneLease(t *testing.T) {
	g := NewWithT(t)
	lease := func(selector string) string {
		shard, err := labels.Parse(selector)
		g.Expect(err).NotTo(HaveOccurred())
		return leaseName(shard)
	}
	g.Expect(lease("")).To(Equal("poolwright"))
	g.Expect(lease("x=1,shard in (a,b)")).To(Equal(lease("shard in (b, a), x = 1")))
	g.Expect(lease("shard=a")).NotTo(Equal(lease("shard=b")))
}

func TestTheCacheKeepsNothingThatCouldHoldASecretsData(t *testing.T) {
	secret := controllerenv.SecretMetadata()
	secret.ObjectMeta = metav1.ObjectMeta{Name: "a", Namespace: "b", UID: "c", ResourceVersion: "1", Finalizers: []string{"f"}}
	want := secret.DeepCopy()
	secret.Annotations = map[string]string{core.LastAppliedConfigAnnotation: "password"}
	secret.Labels = map[string]string{"a": "b"}
	secret.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}
	NewWithT(t).Expect(stripSecret(secret)).To(Equal(want))
}
