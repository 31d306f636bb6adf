package operator

import (
	"io"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

// logLevels maps --log-level to slog, where logr's V(1) is -1.
var logLevels = map[string]slog.Level{"info": slog.LevelInfo, "debug": slog.LevelInfo - 1}

// logToJSON sends the logs of every library in the process to w, one JSON object a line.
func logToJSON(w io.Writer, level slog.Level) logr.Logger {
	handler := slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		l, isLevel := a.Value.Any().(slog.Level)
		if isLevel && l < slog.LevelInfo {
			a.Value = slog.AnyValue(slog.LevelDebug)
		}
		return a
	}})
	logger := logr.New(lostRaces{LogSink: logr.FromSlogHandler(handler).GetSink()})
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	log.SetFlags(0)
	log.SetOutput(slog.NewLogLogger(handler, slog.LevelInfo).Writer())
	return logger
}
