package connect

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/poolwright/poolwright/internal/proptest"
	"github.com/poolwright/poolwright/providers"
)

func TestMain(m *testing.M) { proptest.Main(m, 500) }

var errRejected = &providers.Error{Fault: providers.LoginFailed, Err: errors.New("rejected")}

// account is a brake before a vCenter, with a clock that the test moves.
type account struct {
	*brake
	t     *testing.T
	clock time.Time
	right byte
	// tagsDown makes the tagging service reject every password.
	tagsDown bool
}

func newAccount(t *testing.T) *account {
	a := &account{t: t, clock: time.Unix(0, 0), right: 1}
	a.brake = newBrake(func() time.Time { return a.clock })
	return a
}

// sends says whether a login with that password reached vCenter.
func (a *account) sends(p byte) bool { return a.sendsTo(mainService, p) }

func (a *account) sendsTo(to service, p byte) (sent bool) {
	_ = a.guard(a.t.Context(), password{p}, to, func() error {
		sent = true
		if a.rejects(to, p) {
			return errRejected
		}
		return nil
	})
	return sent
}

func (a *account) rejects(to service, p byte) bool {
	return p != a.right || to == tagService && a.tagsDown
}

func TestATaggingServiceThatRejectsAGoodPasswordHoldsUpOtherLoginsForFiveMinutesAtMost(t *testing.T) {
	g, a := NewWithT(t), newAccount(t)
	g.Expect(a.sends(1)).To(BeTrue())
	a.tagsDown = true
	for _, minutes := range []int{5, 10, 20, 40, 80, 160, 320, 480} {
		g.Expect(a.sendsTo(tagService, 1)).To(BeTrue())
		a.clock = a.clock.Add(time.Duration(minutes)*time.Minute - time.Second)
		g.Expect(a.sendsTo(tagService, 1)).To(BeFalse())
		a.clock = a.clock.Add(time.Second)
	}
	g.Expect(a.sendsTo(tagService, 1)).To(BeTrue())
	g.Expect(a.sends(1)).To(BeFalse(), "the password may really have changed")
	a.clock = a.clock.Add(5 * time.Minute)
	g.Expect(a.sends(1)).To(BeTrue())
}

func TestAWrongPasswordIsNotSentMoreOftenForHavingTwoServices(t *testing.T) {
	a, sent := newAccount(t), 0
	for range 24 * 60 {
		for _, to := range []service{tagService, mainService} {
			if a.sendsTo(to, 2) {
				sent++
			}
		}
		a.clock = a.clock.Add(time.Minute)
	}
	// One service alone gets 9 tries on the first day.
	NewWithT(t).Expect(sent).To(BeNumerically("<=", 9+5))
}

func TestARejectedPasswordWaitsTwiceAsLongEachTime(t *testing.T) {
	g, a := NewWithT(t), newAccount(t)
	g.Expect(a.sends(2)).To(BeTrue())
	waitsFor := func(minutes int) {
		a.clock = a.clock.Add(time.Duration(minutes)*time.Minute - time.Second)
		g.Expect(a.idle()).To(BeFalse())
		g.Expect(a.sends(2)).To(BeFalse())
		a.clock = a.clock.Add(time.Second)
		g.Expect(a.sends(2)).To(BeTrue())
		g.Expect(a.sends(2)).To(BeFalse())
	}
	for _, minutes := range []int{5, 10, 20, 40, 80, 160, 320, 480, 480} {
		waitsFor(minutes)
	}
	a.favor(password{2})
	waitsFor(5)
}

func TestTheRightPasswordIsSentAtOnceAfterThreeWrongOnes(t *testing.T) {
	a := newAccount(t)
	a.favor(password{1})
	NewWithT(t).Expect([]bool{a.sends(2), a.sends(3), a.sends(4), a.sends(1)}).To(HaveEach(true))
}

func TestWrongPasswordsDoNotHoldUpTheOneThatWorks(t *testing.T) {
	g, a := NewWithT(t), newAccount(t)
	g.Expect(a.sends(1)).To(BeTrue())
	for p := range byte(20) {
		a.sends(2 + p)
	}
	g.Expect(a.sends(1)).To(BeTrue())
}

func TestOneAccountHasOneBrakeHoweverItIsSpelled(t *testing.T) {
	NewWithT(t).Expect(accountOf(`VSPHERE.LOCAL\Ann`)).To(Equal(accountOf("ann@vsphere.local")))
}

func TestNoSequenceOfLoginsLocksTheAccount(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		a := newAccount(t)
		var failures []time.Time
		passwords := rapid.ByteRange(1, 9)
		r.Repeat(map[string]func(*rapid.T){
			"wait": func(r *rapid.T) {
				a.clock = a.clock.Add(time.Duration(rapid.IntRange(0, 200).Draw(r, "seconds")) * time.Second)
			},
			"favor":  func(r *rapid.T) { a.favor(password{passwords.Draw(r, "favored")}) },
			"rotate": func(r *rapid.T) { a.right = passwords.Draw(r, "right") },
			"break":  func(r *rapid.T) { a.tagsDown = rapid.Bool().Draw(r, "tags down") },
			"log in": func(r *rapid.T) {
				for _, p := range rapid.SliceOfN(passwords, 1, 6).Draw(r, "passwords") {
					to := rapid.SampledFrom([]service{mainService, tagService}).Draw(r, "service")
					if a.sendsTo(to, p) && a.rejects(to, p) {
						failures = append(failures, a.clock)
					}
					if n := len(failures); n >= 5 && failures[n-1].Sub(failures[n-5]) <= 3*time.Minute {
						r.Fatalf("five failures within three minutes: %v", failures[n-5:])
					}
				}
			},
		})
	})
}
