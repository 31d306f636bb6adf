package operator

import (
	"crypto/sha256"
	"crypto/tls"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	authentication "k8s.io/api/authentication/v1"
	authorization "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// guardMetrics admits the bearers of tokens that may get the path. controller-runtime's filter does the same, but links
// the API server's libraries, CEL and gRPC into the binary, which adds 13 MiB of resident memory before any work is done.
func guardMetrics(config *rest.Config, httpClient *http.Client) (metrics.Filter, error) {
	cluster, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	gate := newMetricsGate(func(r *http.Request, token string) (int, error) { return review(cluster, r, token) })
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status, err := gate.status(r)
			if err != nil {
				log.Error(err, "Could not check who asks for metrics")
			}
			if status != http.StatusOK {
				http.Error(w, http.StatusText(status), status)
				return
			}
			next.ServeHTTP(w, r)
		}), nil
	}, nil
}

// How long an answer is used again. A withdrawn right lasts for the first, and a new one waits for the second.
const (
	rememberAllowed = time.Minute
	rememberRefused = 5 * time.Second
	maxRemembered   = 1024
)

// metricsGate remembers the API server's answers, so that a scrape does not cost it two requests each time.
type metricsGate struct {
	review  func(r *http.Request, token string) (int, error)
	answers *cache.LRUExpireCache
}

func newMetricsGate(review func(r *http.Request, token string) (int, error)) metricsGate {
	return metricsGate{review: review, answers: cache.NewLRUExpireCache(maxRemembered)}
}

// status gives the HTTP status that the request's token earns.
func (g metricsGate) status(r *http.Request) (int, error) {
	words := strings.Fields(r.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	// The key is a hash, so that no token stays in memory.
	key := sha256.Sum256([]byte(words[1] + " " + r.URL.Path))
	if status, ok := g.answers.Get(key); ok {
		return status.(int), nil
	}
	status, err := g.review(r, words[1])
	switch {
	case err != nil:
	case status == http.StatusOK:
		g.answers.Add(key, status, rememberAllowed)
	default:
		g.answers.Add(key, status, rememberRefused)
	}
	return status, err
}

// review asks the API server whose token it is, and whether they may get the request's path.
func review(cluster kubernetes.Interface, r *http.Request, token string) (int, error) {
	identity, err := cluster.AuthenticationV1().TokenReviews().Create(r.Context(),
		&authentication.TokenReview{Spec: authentication.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}

	user := identity.Status.User
	question := authorization.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorization.ExtraValue{},
		NonResourceAttributes: &authorization.NonResourceAttributes{Verb: "get", Path: r.URL.Path},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorization.ExtraValue(values)
	}
	access, err := cluster.AuthorizationV1().SubjectAccessReviews().Create(r.Context(),
		&authorization.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, err
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}

// metricsStarted fails until the server listens, which it does only after making its certificate.
func metricsStarted(address string) healthz.Checker {
	var started atomic.Bool
	return func(r *http.Request) error {
		if started.Load() {
			return nil
		}
		dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}} // It is our own port, and nothing is sent.
		conn, err := dialer.DialContext(r.Context(), "tcp", address)
		if err != nil {
			return err
		}
		started.Store(true)
		return conn.Close()
	}
}
