package operator

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// racers name the loggers of the libraries that make every replica try the same write: to take the lease, and to
// make the webhook's certificate. All replicas but one must lose, and each then reads what the winner wrote.
var racers = []string{"leaderelection", "cert-rotation"}

// lostRaces logs such a loss at debug level, where those libraries log it as an error. Any other error stays one.
type lostRaces struct {
	logr.LogSink
	racing bool
}

func (s lostRaces) WithName(name string) logr.LogSink {
	return lostRaces{s.LogSink.WithName(name), s.racing || slices.Contains(racers, name)}
}

func (s lostRaces) WithValues(keysAndValues ...any) logr.LogSink {
	return lostRaces{s.LogSink.WithValues(keysAndValues...), s.racing}
}

func (s lostRaces) Error(err error, message string, keysAndValues ...any) {
	lost := s.racing && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || filledMeanwhile(err))
	switch {
	case !lost:
		s.LogSink.Error(err, message, keysAndValues...)
	case s.Enabled(1):
		s.Info(1, "Another writer was first", "cause", err.Error())
	}
}

// filledMeanwhile matches the rotator's complaint about an empty Secret, which has no type of its own. It complains
// only after it has made sure that the Secret is filled, about its earlier copy, and it is then called again.
func filledMeanwhile(err error) bool {
	return err != nil && strings.HasSuffix(err.Error(), "not well-formed, missing ca.crt")
}
