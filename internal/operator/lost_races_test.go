package operator

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestOnlyALostRaceIsNoError(t *testing.T) {
	secrets := core.Resource("secrets")
	conflict := apierrors.NewConflict(secrets, "a", errors.New("modified"))
	for _, c := range []struct {
		logger string
		err    error
		level  string
	}{
		{"leaderelection", apierrors.NewAlreadyExists(secrets, "a"), "DEBUG"},
		{"leaderelection", conflict, "DEBUG"},
		{"cert-rotation", conflict, "DEBUG"},
		{"cert-rotation", apierrors.NewForbidden(secrets, "a", errors.New("no role")), "ERROR"},
		{"cert-rotation", errors.New("Cert secret is not well-formed, missing ca.crt"), "DEBUG"},
		{"cert-rotation", nil, "ERROR"},
		{"connect", conflict, "ERROR"},
	} {
		var out strings.Builder
		sink := logr.FromSlogHandler(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug})).GetSink()
		logr.New(lostRaces{LogSink: sink}).WithName(c.logger).WithValues("key", "value").Error(c.err, "Failed")
		NewWithT(t).Expect(out.String()).To(ContainSubstring("level="+c.level), "%s: %v", c.logger, c.err)
	}
}
