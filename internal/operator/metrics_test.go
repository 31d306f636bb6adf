package operator

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestEachTokenIsReviewedOnceAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		reviews, answers := 0, map[string]int{"good /metrics": http.StatusOK, "good /other": http.StatusForbidden}
		gate := newMetricsGate(func(r *http.Request, token string) (int, error) {
			reviews++
			if status, ok := answers[token+" "+r.URL.Path]; ok {
				return status, nil
			}
			return http.StatusInternalServerError, errors.New("the API server is down")
		})
		ask := func(authorization, path string) int {
			request := httptest.NewRequest(http.MethodGet, path, nil)
			request.Header.Set("Authorization", authorization)
			status, _ := gate.status(request)
			return status
		}

		for range 3 {
			g.Expect(ask("Bearer good", "/metrics")).To(Equal(http.StatusOK))
			g.Expect(ask("Bearer good", "/other")).To(Equal(http.StatusForbidden))
			g.Expect(ask("Basic good", "/metrics")).To(Equal(http.StatusUnauthorized))
		}
		g.Expect(reviews).To(Equal(2))

		g.Expect(ask("Bearer new", "/metrics")).To(Equal(http.StatusInternalServerError))
		answers["new /metrics"] = http.StatusOK
		g.Expect(ask("Bearer new", "/metrics")).To(Equal(http.StatusOK), "a failed review is not remembered")

		answers["good /metrics"] = http.StatusForbidden
		time.Sleep(rememberAllowed + time.Second)
		g.Expect(ask("Bearer good", "/metrics")).To(Equal(http.StatusForbidden))
	})
}
