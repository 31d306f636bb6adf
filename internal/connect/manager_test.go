package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/providers"
)

// These tests are about order and time, so they run on a virtual clock against stand-ins.
// The end-to-end suites put the same Manager between a real API server and the simulator.

// world is the Secrets and the vCenters around a Manager. Passwords that start with "ok" are accepted.
type world struct {
	client.Reader
	*WithT
	manager *Manager

	mu                 sync.Mutex
	secrets            map[string]core.Secret
	version, reads     int
	dials, sent, woken int
	unreachable        bool
	sessions           []*session
}

type session struct {
	providers.Session
	world    *world
	options  providers.Options
	password string
	health   error
	closed   bool
}

func (s *session) Server() providers.Server { return providers.Server{} }

func (s *session) Health() error {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	return s.health
}

func (s *session) Close(context.Context) error {
	s.world.with(func() { s.closed = true })
	return nil
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{WithT: NewWithT(t), secrets: map[string]core.Secret{}}
		w.manager = NewManager(Config{Open: w.open, Cache: w, API: w, Concurrency: 2, Log: logr.Discard()})
		w.manager.OnWake("Pool", func(types.NamespacedName) { w.with(func() { w.woken++ }) })
		defer func() {
			w.manager.Close(context.Background())
			w.Expect(w.loggedIn()).To(BeEmpty())
		}()
		test(w)
	})
}

func (w *world) with(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) count(n *int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return *n
}

func (w *world) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	secret, ok := w.secrets[key.Name]
	if full, isFull := obj.(*core.Secret); isFull {
		w.reads++
		*full = secret
	}
	if !ok {
		return apierrors.NewNotFound(core.Resource("secrets"), key.Name)
	}
	obj.SetResourceVersion(secret.ResourceVersion)
	return nil
}

// open takes a second to log in, and for ever at the server "hung".
func (w *world) open(ctx context.Context, c providers.Credentials, o providers.Options) (providers.Session, error) {
	var unreachable bool
	w.with(func() { w.dials, unreachable = w.dials+1, w.unreachable })
	if unreachable {
		return nil, &providers.Error{Fault: providers.Unreachable, Err: errors.New("no route")}
	}
	err := o.GuardLogin(ctx, func() error {
		if c.Server == "hung:443" {
			<-ctx.Done()
			return ctx.Err()
		}
		time.Sleep(time.Second)
		w.with(func() { w.sent++ })
		if c.Password[:2] != "ok" {
			return errRejected
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s := &session{world: w, options: o, password: c.Password}
	w.with(func() { w.sessions = append(w.sessions, s) })
	return s, nil
}

func (w *world) loggedIn() (passwords []string) {
	w.with(func() {
		for _, s := range w.sessions {
			if !s.closed {
				passwords = append(passwords, s.password)
			}
		}
	})
	return passwords
}

func (w *world) write(name string, pairs ...string) {
	w.with(func() {
		w.version++
		w.secrets[name] = core.Secret{ObjectMeta: metav1.ObjectMeta{ResourceVersion: fmt.Sprint(w.version)}, Data: flatWith(pairs...)}
	})
	w.manager.SecretChanged(types.NamespacedName{Name: name}, false)
	synctest.Wait()
}

func userOf(pool int) User {
	return User{Kind: "Pool", NamespacedName: types.NamespacedName{Name: fmt.Sprint(pool)}}
}

// get gives the password of the session that the Pool gets, or the reason that it gets none.
func (w *world) get(pool int, secret string) string {
	conn, err := w.manager.Get(context.Background(), userOf(pool), types.NamespacedName{Name: secret})
	if err != nil {
		return string(problem.From(err).Reason)
	}
	return conn.Session.(*session).password
}

func (w *world) connect(pool int, secret string) *session {
	w.get(pool, secret)
	pass(5 * time.Second)
	w.Expect(w.get(pool, secret)).To(HavePrefix("ok"))
	return w.manager.Peek(userOf(pool)).Session.(*session)
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestEqualCredentialsShareOneLoginUntilTheLastUserLeaves(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok")
		w.write("b", "password", "ok\n", "server", "https://VC.example/sdk")
		for pool := range 200 {
			w.Expect(w.get(pool, []string{"a", "b"}[pool%2])).To(BeEquivalentTo(api.ReasonConnecting))
		}
		pass(time.Minute)
		w.Expect([]int{w.count(&w.reads), w.count(&w.sent), w.count(&w.woken)}).To(Equal([]int{2, 1, 200}))

		w.write("a", "password", "ok", "unrelated", "key")
		w.Expect(w.count(&w.woken)).To(Equal(200), "the same credentials wake nobody")

		for pool := range 199 {
			w.manager.Release(userOf(pool))
		}
		pass(time.Minute)
		w.Expect(w.loggedIn()).To(ConsistOf("ok"))
		w.manager.Release(userOf(199))
		pass(time.Minute)
		w.Expect(w.loggedIn()).To(BeEmpty())
		w.Expect(w.manager.servers).To(BeEmpty())
	})
}

func TestAMissingOrBadSecretHealsWhenWritten(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonSecretNotFound))
		w.write("a", "password", "")
		w.Expect(w.count(&w.woken)).To(Equal(1))
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonInvalidSecret))
		w.write("a", "password", "ok")
		w.connect(0, "a")

		w.with(func() { delete(w.secrets, "a") })
		w.manager.SecretChanged(types.NamespacedName{Name: "a"}, true)
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonSecretNotFound))
		pass(time.Minute)
		w.Expect(w.loggedIn()).To(BeEmpty())
	})
}

func TestRotationLeavesNoGapAndCutsNoReconcileShort(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok1")
		w.connect(0, "a")
		w.write("a", "password", "ok2")
		w.Expect(w.get(0, "a")).To(Equal("ok1"))
		pass(time.Minute)
		w.Expect(w.get(1, "a")).To(Equal("ok2"))
		w.Expect(w.loggedIn()).To(ConsistOf("ok1", "ok2"), "Pool 0 may still be at work")
		w.Expect(w.get(0, "a")).To(Equal("ok2"))
		pass(time.Minute)
		w.Expect(w.loggedIn()).To(ConsistOf("ok2"))
	})
}

func TestTheOldLoginStandsInForNothingButARotation(t *testing.T) {
	for name, change := range map[string]func(*world) string{
		"another server": func(w *world) string { w.write("a", "password", "ok", "server", "other"); return "a" },
		"another user":   func(w *world) string { w.write("a", "password", "ok", "username", "bob"); return "a" },
		"another Secret": func(w *world) string { w.write("b", "password", "guess"); return "b" },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.write("a", "password", "ok")
				w.connect(0, "a")
				w.Expect(w.get(0, change(w))).To(BeEquivalentTo(api.ReasonConnecting))
			})
		})
	}
}

func TestRotationToAWrongPasswordIsReported(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok")
		w.connect(0, "a")
		w.write("a", "password", "typo")
		pass(time.Minute)
		_, err := w.manager.Get(context.Background(), userOf(0), types.NamespacedName{Name: "a"})
		w.Expect(err).To(MatchError(HavePrefix(`Cannot connect to vc.example:443 with Secret "a"`)))
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonLoginFailed))
	})
}

func TestAWrongPasswordIsSentOnceInFiveMinutesWhateverElseChanges(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "wrong")
		w.write("b", "password", "wrong", "insecure", "false")
		w.get(0, "a")
		w.get(1, "b")
		pass(time.Minute)
		w.manager.Release(userOf(0))
		w.manager.Release(userOf(1))
		pass(time.Minute)
		w.get(0, "a")
		pass(2 * time.Minute)
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonLoginFailed))
		w.Expect(w.count(&w.sent)).To(Equal(1))
		pass(2 * time.Minute)
		w.Expect(w.count(&w.sent)).To(Equal(2))

		w.write("a", "password", "ok")
		w.connect(0, "a")
	})
}

func TestThePasswordThatLastWorkedGoesFirstAndNoUntriedOneIsCalledWrong(t *testing.T) {
	inWorld(t, func(w *world) {
		w.manager.config.LastWorked = func(context.Context) (map[types.NamespacedName]bool, error) {
			return map[types.NamespacedName]bool{{Name: "right"}: true}, nil
		}
		w.write("right", "password", "ok")
		for i := range 12 {
			w.write(fmt.Sprint(i), "password", fmt.Sprint("stale", i))
			w.get(i, fmt.Sprint(i))
		}
		pass(5 * time.Second)
		w.get(12, "right")
		pass(time.Second)
		w.Expect(w.get(12, "right")).To(Equal("ok"))
		w.Expect(w.count(&w.sent)).To(Equal(1))

		pass(time.Minute)
		reasons := map[api.Reason]int{}
		for i := range 12 {
			reasons[api.Reason(w.get(i, fmt.Sprint(i)))]++
		}
		w.Expect(reasons).To(Equal(map[api.Reason]int{api.ReasonLoginFailed: 3, api.ReasonUnreachable: 9}))
	})
}

func TestACorrectedSecretIsTriedAtOnceAmongStaleOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.manager.config.LastWorked = func(context.Context) (map[types.NamespacedName]bool, error) {
			return map[types.NamespacedName]bool{{Name: "never asked for"}: true}, nil
		}
		for i := range 12 {
			w.write(fmt.Sprint(i), "password", fmt.Sprint("stale", i))
			w.get(i, fmt.Sprint(i))
		}
		pass(time.Minute)
		w.Expect(w.count(&w.sent)).To(Equal(3))
		w.write("0", "password", "ok")
		w.connect(0, "0")
	})
}

func TestFailedOpensBackOffAndWakeOnlyWithNews(t *testing.T) {
	inWorld(t, func(w *world) {
		w.with(func() { w.unreachable = true })
		w.write("a", "password", "ok")
		w.get(0, "a")
		pass(5 * time.Minute)
		w.Expect(w.get(0, "a")).To(BeEquivalentTo(api.ReasonUnreachable))
		w.Expect(w.count(&w.dials)).To(BeNumerically("~", 15, 2))
		w.Expect(w.count(&w.woken)).To(Equal(1))
		w.with(func() { w.unreachable = false })
		pass(40 * time.Second)
		w.Expect(w.get(0, "a")).To(Equal("ok"))
	})
}

func TestABrokenWatchFailsGetUntilItMends(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok")
		s := w.connect(0, "a")
		for _, step := range []struct {
			health error
			want   string
		}{{errors.New("reset"), "Unreachable"}, {errRejected, "LoginFailed"}, {nil, "ok"}} {
			woken := w.count(&w.woken)
			w.with(func() { s.health = step.health })
			s.options.OnChange(providers.Change{All: true})
			w.Expect(w.count(&w.woken)).To(Equal(woken + 1))
			w.Expect(w.get(0, "a")).To(Equal(step.want))
		}
	})
}

func TestLogoutWaitsForARequestInFlight(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok")
		limiter := w.connect(0, "a").options.Limiter
		w.Expect(limiter.Acquire(context.Background(), 1)).To(Succeed())
		w.manager.Release(userOf(0))
		pass(30 * time.Second)
		w.Expect(w.loggedIn()).To(ConsistOf("ok"))
		limiter.Release(1)
		pass(time.Second)
		w.Expect(w.loggedIn()).To(BeEmpty())
	})
}

func TestTheRequestCapIsForEachServer(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok")
		w.write("b", "password", "ok", "username", "bob")
		w.write("c", "password", "ok", "server", "other")
		a, b, c := w.connect(0, "a").options.Limiter, w.connect(1, "b").options.Limiter, w.connect(2, "c").options.Limiter
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		w.Expect(a.Acquire(ctx, 2)).To(Succeed())
		defer a.Release(2)
		w.Expect(c.Acquire(ctx, 2)).To(Succeed())
		defer c.Release(2)
		w.Expect(b.Acquire(ctx, 1)).To(MatchError(context.DeadlineExceeded))
	})
}

func TestAHungServerHoldsUpNeitherOthersNorShutdown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.write("a", "password", "ok", "server", "hung")
		w.write("b", "password", "ok")
		w.get(0, "a")
		w.connect(1, "b")
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		w.manager.Close(ctx)
	})
}
