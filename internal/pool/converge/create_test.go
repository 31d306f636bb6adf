package converge

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/pool/plan"
)

func TestACreatedIDIsRecalledOnlyForTheCredentialsThatGotIt(t *testing.T) {
	g := NewWithT(t)
	pool, answered := &api.Pool{}, time.Now()
	pool.Status.Intent = &api.Intent{Time: metav1.NewMicroTime(answered)}
	var attempt CreateAttempt
	attempt.intend(pool, pool.Status.Intent)
	attempt.answered, attempt.created = answered, "resgroup-42"

	var known plan.Pass
	attempt.recall(pool, &known)
	g.Expect(known.Created).To(BeEquivalentTo("resgroup-42"))

	pool.Spec.AccountRef = &api.Reference{Name: "main"}
	attempt.recall(pool, &known)
	g.Expect(known.Created).To(BeEmpty())
	g.Expect(known.InFlightUntil).To(Equal(answered))
	g.Expect(pool.Status.Intent).NotTo(BeNil(), "the intent still leads to the pool")
}
